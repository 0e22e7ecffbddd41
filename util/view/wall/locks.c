#include <inttypes.h>

#include "util/view/wall/wait_text.h"

/* Text shows the stacks of only the first few locks, and only the first few of each. */
#define DETAILED_LOCKS 10
#define STACKS_PER_LOCK 3

static const char *process_comm(const struct locks *locks, const struct lock *lock)
{
	return thread_comm(&locks->profile->session->tasks, lock->process);
}

static bool is_shown(const struct lock *lock, u64 total_ns, const struct report_options *options)
{
	return 100.0 * (double)lock->waits.total_ns >=
	       options->table.min_percent * (double)total_ns;
}

static void print_name(struct output *out, const struct locks *locks, const struct lock *lock)
{
	if (lock->name)
		output_printf(out, "%s (%s)", lock->name, lock->object->short_name);
	else
		output_printf(out, "%#" PRIx64, lock->addr);
	output_printf(out, " in %s:%d\n", process_comm(locks, lock), lock->process->pid);
}

static void print_stacks(struct output *out, const struct locks *locks,
			 const lock_stack_list *stacks, const char *verb,
			 const struct report_options *options)
{
	for (size_t i = 0; i < MIN(stacks->count, STACKS_PER_LOCK); i++) {
		const struct lock_stack *stack = &stacks->items[i];

		output_ms(out, stack->waits.total_ns, 12);
		output_printf(out, " ms in %" PRIu64 " wait%s, %s %s at\n", stack->waits.count,
			      stack->waits.count == 1 ? "" : "s", verb,
			      node_comm(locks->profile, stack->node));
		output_stack(out, locks->profile, stack->node, options);
	}
	if (stacks->count > STACKS_PER_LOCK)
		output_printf(out, "%12s and %zu more; --json lists all\n", "",
			      stacks->count - STACKS_PER_LOCK);
}

static void print_comments(struct output *out, const struct locks *locks)
{
	output_idle(out, locks->idle.count, locks->idle.total_ns);
	if (locks->uncaught_ns) {
		output_str(out, "# ");
		output_ms(out, locks->uncaught_ns, 0);
		output_str(out, " ms of brief waits were not caught, and may add to these\n");
	}
	if (!locks->all.count) {
		output_str(out, "# No thread was seen to wait for a lock\n");
		return;
	}
	if (!locks->has_wakers)
		output_str(out,
			   "# No wakeups were recorded; it takes root to see who ends a wait\n");
	output_str(out, "#\n# Total (ms)  Longest (ms)     Waits  Threads  Kind       Lock\n");
}

static void print_text(struct output *out, const struct locks *locks, u64 total_ns,
		       const struct report_options *options)
{
	size_t detailed = 0;

	if (!options->quiet)
		print_comments(out, locks);
	vec_for_each(lock, &locks->all) {
		if (!is_shown(lock, total_ns, options))
			continue;
		output_ms(out, lock->waits.total_ns, 12);
		output_ms(out, lock->waits.longest_ns, 14);
		output_printf(out, "%10" PRIu64 "%9u  %-9s  ", lock->waits.count,
			      lock->thread_count, state_name(lock->kind));
		print_name(out, locks, lock);
	}
	vec_for_each(lock, &locks->all) {
		if (options->graph.style == GRAPH_NONE || !is_shown(lock, total_ns, options) ||
		    detailed++ >= DETAILED_LOCKS)
			continue;
		output_char(out, '\n');
		print_name(out, locks, lock);
		print_stacks(out, locks, &lock->waiters, "by", options);
		print_stacks(out, locks, &lock->wakers, "ended by", options);
	}
}

static void print_json_sum(struct output *out, struct wait_sum waits)
{
	json_member_u64(out, "total_ns", waits.total_ns);
	json_member_u64(out, "longest_ns", waits.longest_ns);
	json_member_u64(out, "waits", waits.count);
}

static void print_json_stacks(struct output *out, const struct locks *locks, const char *key,
			      const lock_stack_list *stacks)
{
	output_printf(out, ",\"%s\":[", key);
	vec_for_each(stack, stacks) {
		output_str(out, stack == stacks->items ? "{\"comm\":" : ",{\"comm\":");
		json_quote(out, node_comm(locks->profile, stack->node));
		print_json_sum(out, stack->waits);
		json_member_stack(out, locks->profile, stack->node);
		output_char(out, '}');
	}
	output_char(out, ']');
}

static void print_json(struct output *out, const struct locks *locks, u64 total_ns,
		       const struct report_options *options)
{
	const char *separator = "";

	output_printf(out, "{\"uncaught_ns\":%" PRIu64 ",\"idle_threads\":%" PRIu64 ",\"locks\":[",
		      locks->uncaught_ns, locks->idle.count);
	vec_for_each(lock, &locks->all) {
		if (!is_shown(lock, total_ns, options))
			continue;
		output_printf(out, "%s\n{\"address\":\"%#" PRIx64 "\",\"pid\":%d", separator,
			      lock->addr, lock->process->pid);
		json_member_string(out, "comm", process_comm(locks, lock));
		json_member_string(out, "name", lock->name);
		json_member_string(out, "dso", lock->name ? lock->object->short_name : NULL);
		json_member_string(out, "kind", state_name(lock->kind));
		print_json_sum(out, lock->waits);
		json_member_u64(out, "threads", lock->thread_count);
		if (options->graph.style != GRAPH_NONE) {
			print_json_stacks(out, locks, "waiters", &lock->waiters);
			print_json_stacks(out, locks, "wakers", &lock->wakers);
		}
		output_char(out, '}');
		separator = ",";
	}
	output_str(out, "]}\n");
}

void locks_print(struct output *out, const struct locks *locks,
		 const struct report_options *options)
{
	u64 total_ns = 0;

	vec_for_each(lock, &locks->all)
		total_ns += lock->waits.total_ns;
	(options->json ? print_json : print_text)(out, locks, total_ns, options);
}
