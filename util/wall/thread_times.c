#include "util/wall/thread_times.h"

static u64 kept_period(const struct profile *profile, u32 node)
{
	const struct stack_tree *tree = &profile->tree;
	const struct filter *filter = profile->options.filter;
	u64 period = 0;

	if (!filter_chooses_code(filter))
		return stack_tree_total(tree, node).period;
	for (u32 id = node; id < tree->nodes[node].end; id++)
		period += profile_keeps_stack(profile, id) ? stack_tree_self(tree, id).period : 0;
	return period;
}

static int compare_times(const void *a, const void *b)
{
	const struct thread_time *first = a;
	const struct thread_time *second = b;

	return COMPARE(second->total_ns, first->total_ns)
		       ?: COMPARE(first->identity, second->identity);
}

thread_time_list thread_times(const struct profile *profile)
{
	const struct stack_tree *tree = &profile->tree;
	thread_time_list times = {};

	for (u32 root = 0; root < tree->count; root = tree->nodes[root].end) {
		const struct identity *identity = profile_identity(
			profile, &profile->contexts.items[tree->nodes[root].start]);
		struct thread_time *time = vec_at_grown(&times, identity->thread);

		if (!time->identity || identity > time->identity)
			time->identity = identity;
		for (u32 id = root + 1; id < tree->nodes[root].end; id = tree->nodes[id].end) {
			const struct frame *marker =
				&profile->frames.items[tree->frames[tree->nodes[id].start]];
			u64 period = kept_period(profile, id);

			time->state_ns[state_of_marker(marker->object->spec.path)] += period;
			time->total_ns += period;
		}
	}

	size_t kept = 0;

	vec_for_each(time, &times)
		if (time->total_ns)
			times.items[kept++] = *time;
	times.count = kept;
	vec_sort(&times, compare_times);
	return times;
}
