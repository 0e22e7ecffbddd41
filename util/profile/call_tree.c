/*
 * The walkers at a node of the tree are grouped by their next frame, and each group that is heavy
 * enough becomes a child.
 */
#include "util/profile/call_tree.h"

#include <math.h>

#include "util/base/workers.h"
#include "util/profile/call_walk.h"

/* How many starts are held at once. Each batch costs one pass over the stacks. */
#define BATCH_OCCURRENCES ((size_t)6 << 20)
#define PREFETCH_WALKERS 16

/* A node whose children are still to be found. */
struct bud {
	u32 node;
	walker_list walkers;
};

/* The walkers that have one frame next. */
struct group {
	u64 weight;
	u32 frame;
	u32 walker_count;
	/* NULL if the group is cut. */
	walker_list *next;
};

struct grower {
	struct call_walk walk;
	u64 total;
	call_tree *tree;
	VEC(struct bud) buds;
	VEC(struct group) groups;
	/* For each frame, 1 + the index of its group, or 0. */
	u32 *group_of_frame;
	VEC(u32) group_of_walker;
};

struct batch {
	const struct table *table;
	const struct call_tree_options *options;
	u32 first;
	struct call_starts *starts;
	call_tree *trees;
	/* Each worker's group_of_frame, which every tree leaves zeroed. */
	u32 *group_maps[MAX_WORKERS];
};

u64 call_tree_total(const struct table *table, const struct call_tree_options *options)
{
	return call_weight(options, table_channel(table, 0)->total);
}

u64 call_tree_min_weight(const struct call_tree_options *options, u64 total)
{
	double weight = ceil((double)total * options->min_percent / 100);

	return weight >= (double)total ? MAX(total, 1) : (u64)MAX(weight, 1);
}

u32 call_trees_possible(const struct table *table, const struct call_tree_options *options)
{
	u64 least = options->relative || options->by_samples
			    ? 0
			    : call_tree_min_weight(options, call_tree_total(table, options));
	u32 count = (u32)table->rows.count;

	while (count && table_period(table, table_cells(table, count - 1)) < least)
		count--;
	return count;
}

/* Returns the weight of all the walkers. */
static u64 form_groups(struct grower *grower, const walker_list *walkers)
{
	u64 sum = 0;

	grower->groups.count = 0;
	grower->group_of_walker.count = 0;
	vec_for_each(walker, walkers) {
		u32 *slot = &grower->group_of_frame[*walker->at];

		if (walker + PREFETCH_WALKERS < walkers->items + walkers->count)
			__builtin_prefetch(walker[PREFETCH_WALKERS].at);

		if (!*slot) {
			vec_push(&grower->groups, { .frame = *walker->at });
			*slot = (u32)grower->groups.count;
		}
		grower->groups.items[*slot - 1].weight += walker->weight;
		grower->groups.items[*slot - 1].walker_count++;
		vec_push(&grower->group_of_walker, *slot - 1);
		sum += walker->weight;
	}
	return sum;
}

static int compare_nodes(const void *left, const void *right)
{
	const struct call_node *a = left;
	const struct call_node *b = right;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->frame, b->frame);
}

/* Makes a child and a bud for each group that is heavy enough. */
static void add_children(struct grower *grower, u32 parent)
{
	call_tree *tree = grower->tree;
	u64 least = call_tree_min_weight(grower->walk.options, grower->walk.options->relative
								       ? tree->items[parent].weight
								       : grower->total);
	size_t first = tree->count;

	vec_for_each(group, &grower->groups)
		if (group->weight >= least)
			vec_push(tree, { .frame = group->frame, .weight = group->weight });

	size_t count = tree->count - first;

	qsort(tree->items + first, count, sizeof(*tree->items), compare_nodes);
	tree->items[parent].first_child = (u32)first;
	tree->items[parent].child_count = (u32)count;
	vec_reserve(&grower->buds, grower->buds.count + count);
	for (size_t id = first; id < tree->count; id++) {
		struct group *group =
			&grower->groups.items[grower->group_of_frame[tree->items[id].frame] - 1];

		group->next = &vec_push(&grower->buds, { .node = (u32)id })->walkers;
		vec_reserve(group->next, group->walker_count);
	}
}

static void open_bud(struct grower *grower, struct bud bud)
{
	u64 onward = form_groups(grower, &bud.walkers);
	struct call_node *node = &grower->tree->items[bud.node];

	node->weight = bud.node ? node->weight : onward;
	node->self = node->weight - onward;
	add_children(grower, bud.node);
	for (size_t i = 0; i < bud.walkers.count; i++) {
		walker_list *next = grower->groups.items[grower->group_of_walker.items[i]].next;

		if (next)
			call_walk_step(&grower->walk, &bud.walkers.items[i], next);
	}
	vec_for_each(group, &grower->groups)
		grower->group_of_frame[group->frame] = 0;
	vec_deinit(&bud.walkers);
}

static void grow_tree(void *context, size_t index, size_t worker)
{
	struct batch *batch = context;
	const struct profile *profile = batch->table->basis->profile;
	u32 **group_of_frame = &batch->group_maps[worker];

	*group_of_frame = *group_of_frame ?: xcalloc(profile->frames.count, sizeof(u32));

	struct grower grower = {
		.walk = { &profile->tree, batch->options, &batch->starts[index] },
		.total = call_tree_total(batch->table, batch->options),
		.tree = &batch->trees[batch->first + index],
		.group_of_frame = *group_of_frame,
	};

	*grower.tree = (call_tree){};
	vec_push(grower.tree, { .frame = NO_ID });
	vec_push(&grower.buds, { 0, call_walk_start(&grower.walk) });
	while (grower.buds.count)
		open_bud(&grower, grower.buds.items[--grower.buds.count]);
	vec_deinit(&grower.buds);
	vec_deinit(&grower.groups);
	vec_deinit(&grower.group_of_walker);
	call_starts_deinit(&batch->starts[index]);
}

u32 call_trees_build(const struct table *table, const struct call_tree_options *options, u32 first,
		     u32 end, call_tree *trees)
{
	/* A threshold that is relative, or none, leaves a tree about as large as its stacks. */
	size_t limit = options->relative || options->min_percent <= 0 ? BATCH_OCCURRENCES / 32
								      : BATCH_OCCURRENCES;
	u32 count = 0;

	for (size_t occurrences = 0; first + count < end && occurrences < limit; count++)
		occurrences += table->rows.items[first + count].occurrences;

	AUTO_FREE struct call_starts *starts = xcalloc(count, sizeof(*starts));
	struct batch batch = { table, options, first, starts, trees, {} };

	call_starts_find(table, options, first, count, starts);
	workers_run(count, grow_tree, &batch);
	for (size_t i = 0; i < MAX_WORKERS; i++)
		free(batch.group_maps[i]);
	return first + count;
}
