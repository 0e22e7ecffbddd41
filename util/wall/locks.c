#include "util/wall/locks.h"

#include "util/base/sort.h"
#include "util/task/data_names.h"
#include "util/wall/wait_stacks.h"

struct lock_key {
	u64 addr;
	u64 process;
};

/* Which threads are idle is known only at the end, so each one's waits are kept apart. */
struct site {
	u32 lock;
	/* For a wakeup, the thread that was woken. */
	u32 thread;
	/* A wait_kind, or STATE_RUNNING for a wakeup. */
	u32 state;
	u32 ticket;
	u32 frame;
};

struct lock_reader {
	struct locks *locks;
	bool keep_idle;
	INTERN(struct lock_key) keys;
	/* A site's id is also the index of its tip. */
	INTERN(struct site) sites;
	VEC(struct wait_sum) sums;
};

static void add_waits(struct wait_sum *sum, struct wait_sum more)
{
	sum->total_ns += more.total_ns;
	sum->longest_ns = MAX(sum->longest_ns, more.longest_ns);
	sum->count += more.count;
}

static u32 find_lock(struct lock_reader *reader, struct session *session,
		     const struct thread *thread, u64 addr)
{
	u32 id = intern(&reader->keys, { addr, thread->leader->index });

	if (id == reader->locks->all.count) {
		struct lock *lock =
			vec_push(&reader->locks->all, { addr, .process = thread->leader });

		lock->name = data_name(session, thread, addr, &lock->object);
	}
	return id;
}

static void add_span(struct lock_reader *reader, struct sample_counter *counter,
		     const struct record *sample, const struct span *span)
{
	const struct filter *filter = counter->profile->options.filter;
	u64 kept_ns = filter_kept_ns(filter, span->start_ns, span->end_ns, span->cpu);
	u64 whole_ns = filter_kept_ns(filter, span->since_ns, span->end_ns, span->cpu);

	if (!kept_ns)
		return;

	struct tip tip = locate_in_user_code(counter, sample);
	u32 lock = find_lock(reader, counter->profile->session, span->thread,
			     sample->sample.extras.addr);
	u32 id = intern(&reader->sites,
			{ lock, span->thread->index, span->state, tip.ticket, tip.frame });

	if (id == reader->sums.count)
		counter_keep(counter, tip);
	add_waits(vec_at_grown(&reader->sums, id),
		  (struct wait_sum){ kept_ns, whole_ns, whole_ns == kept_ns });
}

static void follow(struct lock_reader *reader, struct sample_counter *counter,
		   struct activity *activity, const struct record *record)
{
	struct tasks *tasks = &activity->session->tasks;
	const struct filter *filter = counter->profile->options.filter;
	const struct sample *sample = &record->sample;
	struct span span;

	if (activity_follow(activity, record, &span) && span.state != STATE_RUNNING) {
		if (sample->extras.addr && span.state != WAIT_CPU)
			add_span(reader, counter, record, &span);
		else if (sample->ip == CHAIN_UNCAUGHT && span.state == WAIT_OTHER &&
			 filter_keeps_task(filter, &tasks->identities.items[span.thread->identity]))
			reader->locks->uncaught_ns +=
				filter_kept_ns(filter, span.start_ns, span.end_ns, span.cpu);
	} else if (record->type == PERF_RECORD_SAMPLE && event_role(record->event) == ROLE_WAKER) {
		u64 start_ns = record->id.time_ns - MIN(sample->period, record->id.time_ns);

		reader->locks->has_wakers = true;
		span = (struct span){ tasks_thread(tasks, -1, (s32)sample->extras.weight),
				      STATE_RUNNING,
				      record->id.cpu,
				      start_ns,
				      record->id.time_ns,
				      false,
				      start_ns };
		add_span(reader, counter, record, &span);
	}
}

static struct error *read_sites(void *context, struct sample_counter *counter)
{
	struct lock_reader *reader = context;
	struct session *session = counter->profile->session;
	CLEANUP(activity_deinit) struct activity activity = { .session = session };

	TRY(activity_require(session->recording, "--locks", true));
	for (;;) {
		const struct record *record;

		TRY(session_next(session, &record));
		if (!record)
			break;
		follow(reader, counter, &activity, record);
	}
	reader->locks->idle =
		idle_threads_find(&activity, counter->profile->options.filter, reader->keep_idle);
	return NULL;
}

/* Gives each lock the sites that the filters keep, as one entry for each stack. */
static void gather_sites(const struct lock_reader *reader)
{
	struct locks *locks = reader->locks;
	AUTO_FREE u64(*kind_ns)[WAIT_KINDS] = xcalloc(locks->all.count, sizeof(*kind_ns));
	INTERN(u64) threads = {};
	INTERN(u64) stacks = {};
	AUTO_VEC VEC(u32) places = {};

	for (u32 id = 0; id < reader->sites.count; id++) {
		const struct site *site = &reader->sites.items[id];
		struct lock *lock = &locks->all.items[site->lock];
		bool is_wakeup = site->state == STATE_RUNNING;
		lock_stack_list *list = is_wakeup ? &lock->wakers : &lock->waiters;
		/* --symbols and --dsos choose the waits, whoever ended them. */
		u32 node = is_wakeup ? locks->profile->node_of_tip.items[id]
				     : kept_node(locks->profile, id);

		if (node == NO_ID ||
		    (locks->idle.is_idle[site->thread] && site->state != WAIT_LOCK))
			continue;

		/*
		 * 1 + the stack's index in its list. A waiter's and a waker's are in different
		 * trees.
		 */
		u32 *place = vec_at_grown(&places, intern(&stacks, (u64)site->lock << 32 | node));

		*place = *place ?: (u32)list->count + 1;

		struct lock_stack *stack = vec_at_grown(list, *place - 1);

		stack->node = node;
		add_waits(&stack->waits, reader->sums.items[id]);
		if (is_wakeup)
			continue;

		size_t known = threads.count;

		lock->thread_count +=
			intern(&threads, (u64)site->lock << 32 | site->thread) == known;
		add_waits(&lock->waits, reader->sums.items[id]);
		kind_ns[site->lock][site->state] += reader->sums.items[id].total_ns;
		if (kind_ns[site->lock][site->state] >= kind_ns[site->lock][lock->kind])
			lock->kind = site->state;
	}
	intern_deinit(&threads);
	intern_deinit(&stacks);
}

static int compare_stacks(const void *a, const void *b)
{
	const struct lock_stack *first = a;
	const struct lock_stack *second = b;

	return COMPARE(second->waits.total_ns, first->waits.total_ns)
		       ?: COMPARE(first->node, second->node);
}

static int compare_locks(const void *a, const void *b)
{
	const struct lock *first = a;
	const struct lock *second = b;

	return COMPARE(!first->waits.total_ns, !second->waits.total_ns) ?: COMPARE(first->kind != WAIT_LOCK, second->kind != WAIT_LOCK) ?: COMPARE(second->waits.total_ns, first->waits.total_ns) ?: COMPARE(first->process->index, second->process->index) ?: COMPARE(first->addr, second->addr);
}

static void lock_deinit(struct lock *lock)
{
	vec_deinit(&lock->waiters);
	vec_deinit(&lock->wakers);
}

static void rank(struct locks *locks)
{
	vec_sort(&locks->all, compare_locks);
	for (; locks->all.count && !vec_last(&locks->all)->waits.total_ns; locks->all.count--)
		lock_deinit(vec_last(&locks->all));
	vec_for_each(lock, &locks->all) {
		vec_sort(&lock->waiters, compare_stacks);
		vec_sort(&lock->wakers, compare_stacks);
	}
}

struct error *locks_read(struct locks *locks, struct input *input, bool keep_idle)
{
	struct lock_reader reader = { locks, .keep_idle = keep_idle };
	struct error *error =
		input_count(input, (struct profile_options){ .detail = WAIT_DETAIL,
							     .read = read_sites,
							     .read_context = &reader });

	locks->profile = &input->profile;
	if (!error) {
		gather_sites(&reader);
		rank(locks);
	}
	intern_deinit(&reader.keys);
	intern_deinit(&reader.sites);
	vec_deinit(&reader.sums);
	return error;
}

void locks_deinit(struct locks *locks)
{
	vec_for_each(lock, &locks->all)
		lock_deinit(lock);
	vec_deinit(&locks->all);
	idle_threads_deinit(&locks->idle);
}
