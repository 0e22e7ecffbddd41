#include "util/sched/why.h"

#include "util/base/sort.h"
#include "util/sched/step_log.h"

/* A tally is summed once it has doubled, and grown by this many more. */
#define UNSUMMED_ENTRIES 256

/* Shares by the number of their task, which is 1 more than its index, and 0 for an interrupt. */
struct tally {
	/* A task may be listed many times, so they are summed now and then. */
	VEC(struct tally_entry {
		u32 number;
		u32 count;
		u64 ns;
	}) entries;
	/* How many there were after the last time. */
	size_t summed;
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
	/* Without its blockers. */
	struct wait wait;
	u32 waker_number;
	struct tally wait_blockers;
	/* The blockers of each of the explanation's longest waits. */
	struct tally longest_blockers[LONGEST_WAITS];
	bool is_queued;
	/* Its place in the queue of wait.cpu. */
	u32 position;
	/* How far the wait has been accounted for. */
	u64 settled_ns;
	struct idle_clock settled_idle;
};

struct run_queue {
	/* The number of the task that has the CPU, or 0 if that is not known. */
	u32 holder;
	bool is_idle;
	VEC(struct waiter *) waiters;
};

struct replay {
	struct task_atoms *const *tasks;
	struct waiter **waiter_of_task;
	/* By number, while a tally is summed: 1 more than the place of the task's sum. Otherwise 0.
	 */
	u32 *places;
	VEC(struct run_queue) cpus;
	u64 now_ns;
	u32 idle_cpus;
	struct idle_clock idle;
};

static const struct task_atoms *task_of_number(const struct replay *replay, u32 number)
{
	return number ? replay->tasks[number - 1] : NULL;
}

static void tally_sum(const struct replay *replay, struct tally *tally)
{
	struct tally_entry *sums = tally->entries.items;
	u32 count = 0;

	vec_for_each(entry, &tally->entries) {
		u32 *place = &replay->places[entry->number];

		if (*place) {
			sums[*place - 1].count += entry->count;
			sums[*place - 1].ns += entry->ns;
		} else {
			sums[count] = *entry;
			*place = ++count;
		}
	}
	tally->summed = tally->entries.count = count;
	vec_for_each(sum, &tally->entries)
		replay->places[sum->number] = 0;
}

static ALWAYS_INLINE void tally_add(const struct replay *replay, struct tally *tally,
				    struct tally_entry entry)
{
	vec_push(&tally->entries, entry);
	if (UNLIKELY(tally->entries.count >= 2 * tally->summed + UNSUMMED_ENTRIES))
		tally_sum(replay, tally);
}

/* Largest first, and then by task with an interrupt last. Releases the tally. */
static share_list tally_finish(const struct replay *replay, struct tally *tally)
{
	tally_sum(replay, tally);

	AUTO_VEC typeof(tally->entries) sums = tally->entries;
	AUTO_FREE struct sort_item *order = xcalloc(sums.count, sizeof(*order));
	share_list shares = {};

	for (size_t i = 0; i < sums.count; i++)
		order[i] = (struct sort_item){ (u32)(sums.items[i].number - 1), i };
	sort_by_key(order, sums.count);
	for (size_t i = 0; i < sums.count; i++)
		order[i].key = ~sums.items[order[i].value].ns;
	sort_by_key(order, sums.count);
	vec_reserve(&shares, sums.count);
	for (size_t i = 0; i < sums.count; i++) {
		const struct tally_entry *sum = &sums.items[order[i].value];

		vec_push(&shares, { task_of_number(replay, sum->number), sum->ns, sum->count });
	}
	return shares;
}

/* Accounts for a wait up to now. Its CPU has had one holder since the last time. */
static void settle(const struct replay *replay, struct waiter *waiter)
{
	const struct run_queue *cpu = &replay->cpus.items[waiter->wait.cpu];
	struct wait_causes *causes = &waiter->wait.causes;
	u64 length_ns = replay->now_ns - waiter->settled_ns;
	bool own_idle = cpu->is_idle;

	causes->other_cpu_idle_ns +=
		replay->idle.at_least_ns[own_idle] - waiter->settled_idle.at_least_ns[own_idle];
	if (own_idle)
		causes->own_cpu_idle_ns += length_ns;
	else if (cpu->holder && length_ns)
		tally_add(replay, &waiter->wait_blockers,
			  (struct tally_entry){ cpu->holder, 0, length_ns });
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
	waiter->wait_blockers.entries.count = waiter->wait_blockers.summed = 0;
	waiter->waker_number = waker + 1;
	waiter->wait = (struct wait){ .start_ns = replay->now_ns,
				      .preempted = preempted,
				      .waker = task_of_number(replay, waiter->waker_number) };
	join_queue(replay, waiter, cpu);
}

static u64 wait_length(const struct wait *wait)
{
	return wait->end_ns - wait->start_ns;
}

/* A wait that is kept gives its tally for that of the one it displaces. */
static void keep_if_long(struct waiter *waiter)
{
	typeof(waiter->explanation->longest) *longest = &waiter->explanation->longest;
	struct tally *tallies = waiter->longest_blockers;
	u64 length_ns = wait_length(&waiter->wait);

	if (longest->count == LONGEST_WAITS && length_ns <= wait_length(vec_last(longest)))
		return;

	size_t at = MIN(longest->count, LONGEST_WAITS - 1);
	struct tally displaced = tallies[at];

	vec_at_grown(longest, at);
	for (; at && wait_length(&longest->items[at - 1]) < length_ns; at--) {
		longest->items[at] = longest->items[at - 1];
		tallies[at] = tallies[at - 1];
	}
	longest->items[at] = waiter->wait;
	tallies[at] = waiter->wait_blockers;
	waiter->wait_blockers = displaced;
}

static void count_wait(const struct replay *replay, struct waiter *waiter)
{
	const struct wait *wait = &waiter->wait;
	struct explanation *explanation = waiter->explanation;

	vec_for_each(entry, &waiter->wait_blockers.entries)
		tally_add(replay, &waiter->blockers, *entry);
	explanation->causes.own_cpu_idle_ns += wait->causes.own_cpu_idle_ns;
	explanation->causes.other_cpu_idle_ns += wait->causes.other_cpu_idle_ns;
	if (!wait->preempted)
		tally_add(replay, &waiter->wakers,
			  (struct tally_entry){ waiter->waker_number, 1, wait_length(wait) });
	keep_if_long(waiter);
}

static void give_cpu(struct replay *replay, struct run_queue *cpu, const struct task_atoms *task)
{
	replay->idle_cpus -= cpu->is_idle;
	cpu->holder = task ? task->index + 1 : 0;
	cpu->is_idle = task && task_is_idle(task);
	replay->idle_cpus += cpu->is_idle;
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
			count_wait(replay, incoming);
	}
	vec_for_each(waiter, &cpu->waiters)
		settle(replay, *waiter);
	give_cpu(replay, cpu, replay->tasks[step->task]);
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

static void finish_waiter(const struct replay *replay, struct waiter *waiter)
{
	struct explanation *explanation = waiter->explanation;

	explanation->causes.blockers = tally_finish(replay, &waiter->blockers);
	explanation->wakers = tally_finish(replay, &waiter->wakers);
	for (size_t i = 0; i < explanation->longest.count; i++)
		explanation->longest.items[i].causes.blockers =
			tally_finish(replay, &waiter->longest_blockers[i]);
	vec_deinit(&waiter->wait_blockers.entries);
}

static struct error *explain(struct why *why, const struct sched *sched, struct step_log *log)
{
	AUTO_FREE struct waiter *waiters = xcalloc(why->explanations.count, sizeof(*waiters));
	AUTO_FREE struct waiter **waiter_of_task =
		xcalloc(sched->tasks.all.count, sizeof(struct waiter *));
	AUTO_FREE u32 *places = xcalloc(sched->tasks.all.count + 1, sizeof(*places));
	struct replay replay = { .tasks = sched->tasks.all.items,
				 .waiter_of_task = waiter_of_task,
				 .places = places };

	for (size_t i = 0; i < why->explanations.count; i++) {
		waiters[i].explanation = &why->explanations.items[i];
		waiter_of_task[waiters[i].explanation->row->task->index] = &waiters[i];
	}
	vec_for_each(cpu, &sched->tasks.cpus)
		give_cpu(&replay, vec_push(&replay.cpus, {}), cpu->first);

	struct error *error = step_log_replay(log, replay_step, &replay);

	for (size_t i = 0; i < why->explanations.count; i++)
		finish_waiter(&replay, &waiters[i]);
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
