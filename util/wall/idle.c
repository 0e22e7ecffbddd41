#include "util/wall/idle.h"

/* A thread may work for this share of its life, or else for a start-up of the second length. */
#define WORK_SHARE 100
#define START_UP_NS (3 * NSEC_PER_MSEC)
#define START_UP_SHARE 10

enum habit {
	HABIT_NONE,
	HABIT_WORKS,
	HABIT_WAITS,
	HABIT_JOINS,
};

static u64 life_ns(const struct thread_activity *thread)
{
	u64 sum_ns = 0;

	for (u32 state = 0; state < STATE_COUNT; state++)
		sum_ns += thread->state_ns[state];
	return sum_ns;
}

static bool is_negligible(u64 part_ns, u64 whole_ns)
{
	return part_ns <= whole_ns / WORK_SHARE ||
	       (part_ns <= START_UP_NS && part_ns <= whole_ns / START_UP_SHARE);
}

/* Waiting for a CPU says nothing of a thread, only of the machine. */
static enum habit find_habit(const struct thread_activity *thread)
{
	u64 whole_ns = life_ns(thread) - thread->state_ns[WAIT_CPU];
	u64 work_ns = whole_ns;

	for (u32 state = 0; state < STATE_COUNT; state++)
		work_ns -= state_can_be_idle(state) ? thread->state_ns[state] : 0;
	if (!whole_ns)
		return HABIT_NONE;
	if (is_negligible(whole_ns - thread->state_ns[WAIT_JOIN], whole_ns))
		return HABIT_JOINS;
	return is_negligible(work_ns, whole_ns) ? HABIT_WAITS : HABIT_WORKS;
}

/* Where a whole process only waits, as sleep(1) does, that wait is what someone is waiting for. */
struct idle_threads idle_threads_find(const struct activity *activity, const struct filter *filter,
				      bool show_all)
{
	const struct tasks *tasks = &activity->session->tasks;
	struct idle_threads idle = { .is_idle = xcalloc(tasks->threads.count, sizeof(bool)),
				     .is_timer = xcalloc(tasks->threads.count, sizeof(bool)) };
	AUTO_FREE bool *process_works = xcalloc(tasks->threads.count, sizeof(bool));
	bool any_left = false;

	if (show_all || filter->tids.count)
		return idle;
	for (size_t i = 0; i < activity->threads.count; i++)
		process_works[tasks->threads.items[i]->leader->index] |=
			find_habit(&activity->threads.items[i]) == HABIT_WORKS;
	for (size_t i = 0; i < activity->threads.count; i++) {
		const struct thread *thread = tasks->threads.items[i];
		enum habit habit = find_habit(&activity->threads.items[i]);

		if (!filter_keeps_task(filter, &tasks->identities.items[thread->identity]))
			continue;
		idle.is_idle[i] = habit == HABIT_JOINS ||
				  (habit == HABIT_WAITS && process_works[thread->leader->index]);
		idle.is_timer[i] = activity->threads.items[i].state_ns[WAIT_SLEEP] >
				   life_ns(&activity->threads.items[i]) / 2;
		idle.count += idle.is_idle[i];
		idle.total_ns += idle.is_idle[i] ? life_ns(&activity->threads.items[i]) : 0;
		any_left |= habit != HABIT_NONE && !idle.is_idle[i];
	}
	if (!any_left) {
		memset(idle.is_idle, 0, tasks->threads.count);
		idle.count = idle.total_ns = 0;
	}
	return idle;
}

void idle_threads_deinit(struct idle_threads *idle)
{
	free(idle->is_idle);
	free(idle->is_timer);
}
