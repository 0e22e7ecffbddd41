#include "util/sched/why.h"

#include "util/sched/step_log.h"

/* A wait's list of blockers is summed once it has grown by this many, and doubled. */
#define UNSUMMED_BLOCKERS 256

/* Sums shares by task. */
struct tally {
	INTERN(const struct task_atoms *) tasks;
	share_list shares;
};

/* Running totals of the time in which at least one CPU was idle, and at least two. */
struct idle_clock {
	u64 at_least_ns[2];
};

/* A chosen task, and the wait that it is in. */
struct waiter {
	struct explanation *explanation;
	struct tally blockers;
	struct tally wakers;
	/* Its blockers are listed as they come, so a task can be there many times. */
	struct wait wait;
	/* How many of them there were when they were last summed. */
	size_t summed_blockers;
	bool is_queued;
	/* Its place in the queue of wait.cpu. */
	u32 position;
	/* How far the wait has been accounted for. */
	u64 settled_ns;
	struct idle_clock settled_idle;
};

struct run_queue {
	const struct task_atoms *holder;
	VEC(struct waiter *) waiters;
};

struct replay {
	struct task_atoms *const *tasks;
	struct waiter **waiter_of_task;
	VEC(struct run_queue) cpus;
	u64 now_ns;
	u32 idle_cpus;
	struct idle_clock idle;
};

static void tally_add(struct tally *tally, struct share share)
{
	struct share *sum = vec_at_grown(&tally->shares, intern(&tally->tasks, share.task));

	*sum = (struct share){ share.task, sum->ns + share.ns, sum->count + share.count };
}

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = left;
	const struct share *b = right;

	return COMPARE(b->ns, a->ns)
		       ?: COMPARE(a->task ? a->task->index : NO_ID,
				  b->task ? b->task->index : NO_ID);
}

static share_list tally_finish(struct tally *tally)
{
	intern_deinit(&tally->tasks);
	vec_sort(&tally->shares, compare_shares);
	return tally->shares;
}

static share_list sum_by_task(const share_list *shares)
{
	struct tally tally = {};

	vec_for_each(share, shares)
		tally_add(&tally, *share);
	return tally_finish(&tally);
}

/* A task whose switch-in is missing waits for the rest of the recording. */
static void add_blocker(struct waiter *waiter, struct share share)
{
	share_list *blockers = &waiter->wait.causes.blockers;

	vec_push(blockers, share);
	if (blockers->count < 2 * waiter->summed_blockers + UNSUMMED_BLOCKERS)
		return;

	AUTO_VEC share_list unsummed = *blockers;

	*blockers = sum_by_task(&unsummed);
	waiter->summed_blockers = blockers->count;
}

static bool holds_idle(const struct run_queue *cpu)
{
	return cpu->holder && task_is_idle(cpu->holder);
}

/* Accounts for a wait up to now. Its CPU has had one holder since the last time. */
static void settle(const struct replay *replay, struct waiter *waiter)
{
	const struct run_queue *cpu = &replay->cpus.items[waiter->wait.cpu];
	struct wait_causes *causes = &waiter->wait.causes;
	u64 length_ns = replay->now_ns - waiter->settled_ns;
	bool own_idle = holds_idle(cpu);

	causes->other_cpu_idle_ns +=
		replay->idle.at_least_ns[own_idle] - waiter->settled_idle.at_least_ns[own_idle];
	if (own_idle)
		causes->own_cpu_idle_ns += length_ns;
	else if (cpu->holder && length_ns)
		add_blocker(waiter, (struct share){ cpu->holder, length_ns, 0 });
	waiter->settled_ns = replay->now_ns;
	waiter->settled_idle = replay->idle;
}

static void leave_queue(struct replay *replay, struct waiter *waiter)
{
	if (!waiter->is_queued)
		return;

	struct run_queue *cpu = &replay->cpus.items[waiter->wait.cpu];
	struct waiter *last = cpu->waiters.items[--cpu->waiters.count];

	settle(replay, waiter);
	cpu->waiters.items[last->position = waiter->position] = last;
	waiter->is_queued = false;
}

static void join_queue(struct replay *replay, struct waiter *waiter, u32 cpu)
{
	struct run_queue *queue = vec_at_grown(&replay->cpus, cpu);

	waiter->is_queued = true;
	waiter->wait.cpu = cpu;
	waiter->position = (u32)queue->waiters.count;
	waiter->settled_ns = replay->now_ns;
	waiter->settled_idle = replay->idle;
	vec_push(&queue->waiters, waiter);
}

static void start_wait(struct replay *replay, struct waiter *waiter, u32 cpu, bool preempted,
		       u32 waker)
{
	leave_queue(replay, waiter);

	share_list blockers = waiter->wait.causes.blockers;

	blockers.count = 0;
	waiter->wait = (struct wait){ .start_ns = replay->now_ns,
				      .preempted = preempted,
				      .waker = waker == NO_ID ? NULL : replay->tasks[waker],
				      .causes.blockers = blockers };
	join_queue(replay, waiter, cpu);
}

static u64 wait_length(const struct wait *wait)
{
	return wait->end_ns - wait->start_ns;
}

static void keep_if_long(struct explanation *explanation, struct wait wait)
{
	size_t at = explanation->longest.count;

	if (at == LONGEST_WAITS) {
		if (wait_length(&wait) <= wait_length(vec_last(&explanation->longest)))
			return;
		at--;
		vec_deinit(&explanation->longest.items[at].causes.blockers);
	}
	wait.causes.blockers = sum_by_task(&wait.causes.blockers);
	vec_at_grown(&explanation->longest, at);
	for (; at && wait_length(&explanation->longest.items[at - 1]) < wait_length(&wait); at--)
		explanation->longest.items[at] = explanation->longest.items[at - 1];
	explanation->longest.items[at] = wait;
}

static void count_wait(struct waiter *waiter)
{
	const struct wait *wait = &waiter->wait;
	struct explanation *explanation = waiter->explanation;

	vec_for_each(share, &wait->causes.blockers)
		tally_add(&waiter->blockers, *share);
	explanation->causes.own_cpu_idle_ns += wait->causes.own_cpu_idle_ns;
	explanation->causes.other_cpu_idle_ns += wait->causes.other_cpu_idle_ns;
	if (!wait->preempted)
		tally_add(&waiter->wakers, (struct share){ wait->waker, wait_length(wait), 1 });
	keep_if_long(explanation, *wait);
}

static void replay_switch(struct replay *replay, const struct logged_step *step)
{
	struct run_queue *cpu = vec_at_grown(&replay->cpus, step->cpu);
	struct waiter *incoming = replay->waiter_of_task[step->task];
	struct waiter *outgoing = replay->waiter_of_task[step->other];

	if (incoming && incoming->is_queued) {
		leave_queue(replay, incoming);
		incoming->wait.end_ns = replay->now_ns;
		incoming->wait.cpu = step->cpu;
		if (step->kind == LOGGED_SWITCH_AFTER_WAIT)
			count_wait(incoming);
	}
	vec_for_each(waiter, &cpu->waiters)
		settle(replay, *waiter);
	replay->idle_cpus -= holds_idle(cpu);
	cpu->holder = replay->tasks[step->task];
	replay->idle_cpus += holds_idle(cpu);
	if (outgoing && step->preempts)
		start_wait(replay, outgoing, step->cpu, true, NO_ID);
	else if (outgoing)
		leave_queue(replay, outgoing);
}

static void replay_step(void *context, const struct logged_step *step)
{
	struct replay *replay = context;
	struct waiter *waiter = replay->waiter_of_task[step->task];

	for (u32 i = 0; i < ARRAY_SIZE(replay->idle.at_least_ns); i++)
		replay->idle.at_least_ns[i] +=
			replay->idle_cpus > i ? step->time_ns - replay->now_ns : 0;
	replay->now_ns = step->time_ns;
	if (step->kind <= LOGGED_SWITCH_AFTER_WAIT) {
		replay_switch(replay, step);
	} else if (waiter && step->kind == LOGGED_WAKEUP) {
		start_wait(replay, waiter, step->cpu, false, step->other);
	} else if (waiter && waiter->is_queued) {
		leave_queue(replay, waiter);
		join_queue(replay, waiter, step->cpu);
	}
}

static struct error *explain(struct why *why, const struct sched *sched, struct step_log *log)
{
	AUTO_FREE struct waiter *waiters = xcalloc(why->explanations.count, sizeof(*waiters));
	AUTO_FREE struct waiter **waiter_of_task =
		xcalloc(sched->tasks.all.count, sizeof(struct waiter *));
	struct replay replay = { .tasks = sched->tasks.all.items,
				 .waiter_of_task = waiter_of_task };

	for (size_t i = 0; i < why->explanations.count; i++) {
		waiters[i].explanation = &why->explanations.items[i];
		waiter_of_task[waiters[i].explanation->row->task->index] = &waiters[i];
	}
	vec_for_each(cpu, &sched->tasks.cpus)
		replay.idle_cpus += holds_idle(vec_push(&replay.cpus, { .holder = cpu->first }));

	struct error *error = step_log_replay(log, replay_step, &replay);

	for (struct waiter *waiter = waiters; waiter < waiters + why->explanations.count;
	     waiter++) {
		waiter->explanation->causes.blockers = tally_finish(&waiter->blockers);
		waiter->explanation->wakers = tally_finish(&waiter->wakers);
		vec_deinit(&waiter->wait.causes.blockers);
	}
	vec_for_each(cpu, &replay.cpus)
		vec_deinit(&cpu->waiters);
	vec_deinit(&replay.cpus);
	return error;
}

static void cleanup_step_log(struct step_log **log)
{
	step_log_destroy(*log);
}

struct error *why_read(struct why *why, struct sched *sched, size_t limit)
{
	CLEANUP(cleanup_step_log) struct step_log *log = NULL;
	AUTO_VEC latency_key_list worst_first = {};

	TRY(step_log_create(&log));
	for (;;) {
		const struct sched_step *step;

		TRY(sched_next(sched, &step));
		if (!step)
			break;
		step_log_add(log, step);
	}
	TRY(latency_keys_parse(&worst_first, "total"));
	why->rows = latency_rows_create(sched, true, &worst_first);
	vec_for_each(row, &why->rows)
		if (row->delays.count && why->explanations.count < limit)
			vec_push(&why->explanations, { .row = row });
	return explain(why, sched, log);
}

void why_deinit(struct why *why)
{
	vec_for_each(explanation, &why->explanations) {
		vec_deinit(&explanation->causes.blockers);
		vec_deinit(&explanation->wakers);
		vec_for_each(wait, &explanation->longest)
			vec_deinit(&wait->causes.blockers);
		vec_deinit(&explanation->longest);
	}
	vec_deinit(&why->explanations);
	latency_rows_destroy(&why->rows);
}
