#include "util/wall/stall_groups.h"

#include "util/base/sort.h"
#include "util/wall/wait_stacks.h"

typedef VEC(struct sort_item) node_list;

/*
 * A node's descendants follow it, so a node with more than half of the sorted samples holds the
 * middle one. Going out from there, the samples that it holds only widen.
 */
static u32 find_dominant(const struct stack_tree *tree, const node_list *nodes)
{
	size_t first = nodes->count / 2;
	size_t end = first + 1;
	u32 middle = (u32)nodes->items[first].key;

	for (u32 node = middle; tree->nodes[node].parent != NO_ID;
	     node = tree->nodes[node].parent) {
		while (first && nodes->items[first - 1].key >= node)
			first--;
		while (end < nodes->count && nodes->items[end].key < tree->nodes[node].end)
			end++;
		if (2 * (end - first) > nodes->count)
			return node;
	}
	return NO_ID;
}

/* A sleep is a stall in any thread but one that does nothing else, which makes it a timer. */
static bool is_idle(const struct stalls *stalls, const struct stall *stall,
		    const struct identity *identity)
{
	return stalls->idle.is_idle[identity->thread] && state_can_be_idle(stall->state) &&
	       (stall->state != WAIT_SLEEP || stalls->idle.is_timer[identity->thread]);
}

static bool keep_stall(const struct stalls *stalls, struct stall *stall, node_list *nodes)
{
	const struct profile *profile = stalls->profile;
	const struct filter *filter = profile->options.filter;
	const struct identity *identity =
		&profile->session->tasks.identities.items[stall->identity];

	if (!filter_keeps_task(filter, identity) || is_idle(stalls, stall, identity))
		return false;
	nodes->count = 0;
	for (u32 tip = stall->first_tip; tip < stall->first_tip + stall->tip_count; tip++) {
		u32 node = kept_node(profile, tip);

		if (node != NO_ID)
			vec_push(nodes, { .key = node });
	}
	if (!nodes->count)
		return !filter->symbols.count && !filter->dsos.count;
	sort_by_key(nodes->items, nodes->count);
	stall->node = find_dominant(&profile->tree, nodes);
	return true;
}

static int compare_kinds(const struct stall *first, const struct stall *second,
			 const struct tasks *tasks)
{
	return COMPARE(first->state, second->state) ?: COMPARE(first->node, second->node) ?: strcmp(tasks->identities.items[first->identity].comm, tasks->identities.items[second->identity].comm);
}

static int compare_stalls(const void *a, const void *b, void *tasks)
{
	const struct stall *first = a;
	const struct stall *second = b;

	return compare_kinds(first, second, tasks) ?: COMPARE(second->end_ns - second->start_ns, first->end_ns - first->start_ns) ?: COMPARE(first->start_ns, second->start_ns) ?: COMPARE(first->identity, second->identity);
}

static bool waits_for_others(const struct stall_group *group)
{
	return state_can_be_idle(group->stalls->state) && group->stalls->state != WAIT_SLEEP;
}

static int compare_groups(const void *a, const void *b)
{
	const struct stall_group *first = a;
	const struct stall_group *second = b;

	return COMPARE(waits_for_others(first), waits_for_others(second)) ?: COMPARE(second->total_ns, first->total_ns) ?: COMPARE(first->stalls, second->stalls);
}

void stalls_group(struct stalls *stalls)
{
	struct tasks *tasks = &stalls->profile->session->tasks;
	AUTO_VEC node_list nodes = {};
	size_t kept = 0;

	vec_for_each(stall, &stalls->all)
		if (keep_stall(stalls, stall, &nodes))
			stalls->all.items[kept++] = *stall;
	stalls->all.count = kept;
	if (kept)
		qsort_r(stalls->all.items, kept, sizeof(struct stall), compare_stalls, tasks);
	vec_for_each(stall, &stalls->all) {
		if (stall == stalls->all.items || compare_kinds(stall - 1, stall, tasks))
			vec_push(&stalls->groups, { .stalls = stall });
		vec_last(&stalls->groups)->count++;
		vec_last(&stalls->groups)->total_ns += stall->end_ns - stall->start_ns;
	}
	vec_sort(&stalls->groups, compare_groups);
}
