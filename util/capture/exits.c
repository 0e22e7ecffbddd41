#include "util/capture/exits.h"

/* Goes on with new tasks in the same place. A main thread has the maps that the others need. */
static void sweep(struct exits *exits, struct tasks *tasks, u64 now_ns)
{
	CLEANUP(tasks_deinit) struct tasks old = *tasks;
	CLEANUP(exits_deinit) struct exits old_exits = *exits;
	AUTO_FREE bool *is_needed = xcalloc(old.threads.count, sizeof(*is_needed));

	*tasks = (struct tasks){ .mappings = old.mappings, .data_names = TAKE(old.data_names) };
	old.mappings = (struct mappings){};
	*exits = (struct exits){};
	tasks_move_kernel(tasks, &old);
	vec_for_each(thread, &old.threads) {
		u64 exit_ns = *vec_at_grown(&old_exits.times_ns, (*thread)->index);

		if (!exit_ns || exit_ns + AFTERLIFE_NS >= now_ns)
			is_needed[(*thread)->index] = is_needed[(*thread)->leader->index] = true;
	}
	vec_for_each(thread, &old.threads) {
		u64 exit_ns = *vec_at_grown(&old_exits.times_ns, (*thread)->index);
		const struct thread *moved = is_needed[(*thread)->index]
						     ? tasks_move_thread(tasks, &old, *thread)
						     : NULL;

		if (moved)
			*vec_at_grown(&exits->times_ns, moved->index) = exit_ns;
	}
	exits->sweep_at = 2 * tasks->threads.count;
}

void exits_follow(struct exits *exits, struct tasks *tasks, const struct record *record)
{
	bool is_exit = record->type == PERF_RECORD_EXIT;

	/* Any thread that calls exec takes over the tid of the main one, which has exited. */
	if (!is_exit &&
	    (record->type != PERF_RECORD_COMM || !(record->misc & PERF_RECORD_MISC_COMM_EXEC)))
		return;

	const struct thread *thread =
		is_exit ? tasks_thread(tasks, record->task.pid, record->task.tid)
			: tasks_thread(tasks, record->comm.pid, record->comm.tid);

	*vec_at_grown(&exits->times_ns, thread->index) = is_exit ? record->id.time_ns : 0;
	if (tasks->threads.count > MAX(exits->sweep_at, FIRST_SWEEP))
		sweep(exits, tasks, record->id.time_ns);
}
