#include "util/profile/call_walk.h"

/* With fewer leaves than this, climbing up from each beats trying every child. */
#define MANY_LEAVES 64

/* The first of the leaves from `first` up to `end` that is not before a node. */
static u32 first_leaf_from(const struct call_walk *walk, u32 first, u32 end, u32 node)
{
	const struct call_leaf *leaves = walk->starts->leaves.items;
	u32 stride = 1;

	/* It is usually near. */
	for (; first + stride < end && leaves[first + stride - 1].node < node; stride *= 2)
		first += stride;
	for (end = MIN(end, first + stride); first < end;) {
		u32 middle = first + (end - first) / 2;

		if (leaves[middle].node < node)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

static u64 leaves_weight(const struct call_walk *walk, u32 first, u32 end)
{
	const struct call_leaf *leaves = walk->starts->leaves.items;

	return first == end ? 0
			    : leaves[end - 1].running_weight -
				      (first ? leaves[first - 1].running_weight : 0);
}

/*
 * Adds a walker that moves inwards from one of a node's frames. Its leaves start at `first_leaf`,
 * and this returns where they end, which is at most `limit`.
 */
static u32 add_inward(const struct call_walk *walk, struct call_start start, u32 first_leaf,
		      u32 limit, bool follows_leaves, walker_list *walkers)
{
	const struct stack_node *node = &walk->stacks->nodes[start.node];
	u32 end_leaf = first_leaf_from(walk, first_leaf, limit, node->end);
	u64 weight = leaves_weight(walk, first_leaf, end_leaf);

	if (!follows_leaves)
		weight = (start.weight
				  ?: call_weight(walk->options,
						 stack_tree_total(walk->stacks, start.node))) -
			 weight;
	if (weight)
		vec_push(walkers, { walk->stacks->frames + node->start + start.offset,
				    node->length - 1 - start.offset, start.node, first_leaf,
				    end_leaf - first_leaf, follows_leaves, weight });
	return end_leaf;
}

static void add_outward(const struct call_walk *walk, struct call_start start, walker_list *walkers)
{
	const u32 *at = walk->stacks->frames + walk->stacks->nodes[start.node].start + start.offset;

	vec_push(walkers,
		 { .at = at, .left = start.offset, .node = start.node, .weight = start.weight });
}

/* The child of `parent`, or for NO_ID the root, that a node lies under. */
static u32 climb(const struct stack_tree *stacks, u32 node, u32 parent)
{
	while (stacks->nodes[node].parent != parent)
		node = stacks->nodes[node].parent;
	return node;
}

static void add_children(const struct call_walk *walk, const struct walker *walker,
			 walker_list *next)
{
	const struct stack_node *nodes = walk->stacks->nodes;
	const struct call_leaf *leaves = walk->starts->leaves.items;
	u32 limit = walker->first_leaf + walker->leaf_count;
	u32 leaf = first_leaf_from(walk, walker->first_leaf, limit, walker->node + 1);

	for (u32 child = walker->node + 1; child < nodes[walker->node].end;
	     child = nodes[child].end) {
		if (walker->follows_leaves && leaf == limit)
			return;
		if (walker->follows_leaves && limit - leaf < MANY_LEAVES)
			child = climb(walk->stacks, leaves[leaf].node, walker->node);
		leaf = add_inward(walk, (struct call_start){ .node = child }, leaf, limit,
				  walker->follows_leaves, next);
	}
}

void call_walk_leave_node(const struct call_walk *walk, const struct walker *walker,
			  walker_list *next)
{
	if (!walk->options->callee_first) {
		add_children(walk, walker, next);
		return;
	}

	u32 parent = walk->stacks->nodes[walker->node].parent;
	u32 length = walk->stacks->nodes[parent].length;

	if (length)
		add_outward(walk, (struct call_start){ parent, length - 1, walker->weight }, next);
}

walker_list call_walk_start(const struct call_walk *walk)
{
	const struct call_starts *starts = walk->starts;
	u32 limit = (u32)starts->leaves.count;
	walker_list walkers = {};
	u32 leaf = 0;

	vec_reserve(&walkers, starts->frames.count);
	for (size_t i = 0; i < starts->frames.count; i++) {
		struct call_start start = starts->frames.items[i];

		__builtin_prefetch(
			&walk->stacks->nodes
				 [starts->frames.items[MIN(i + 8, starts->frames.count - 1)].node]);
		if (start.weight && walk->options->callee_first)
			add_outward(walk, start, &walkers);
		else if (start.weight)
			leaf = add_inward(walk, start, leaf, limit, false, &walkers);
	}
	for (leaf = 0; leaf < limit;) {
		struct walker root = { .node = climb(walk->stacks, starts->leaves.items[leaf].node,
						     NO_ID),
				       .first_leaf = leaf,
				       .follows_leaves = true };

		leaf = first_leaf_from(walk, leaf, limit, walk->stacks->nodes[root.node].end);
		root.leaf_count = leaf - root.first_leaf;
		add_children(walk, &root, &walkers);
	}
	return walkers;
}
