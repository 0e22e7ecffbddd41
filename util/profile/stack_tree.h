/*
 * A finished stack table, laid out for reading. Nodes come in preorder: a node's descendants follow
 * it directly, so a walk is a loop over an array and a subtree's weight is one subtraction.
 */
#pragma once

#include "util/profile/stacks.h"

struct stack_node {
	/* NO_ID for a root. */
	u32 parent;
	/* One past the last descendant, which is the next sibling if there is one. */
	u32 end;
	/* Its frames, outermost first, in tree->frames. A root has none; `start` is its tag. */
	u32 start;
	u32 length;
	/* The sum over all earlier nodes. */
	struct weight before;
};

struct stack_tree {
	/* One more follows the last, to hold the sum of all. */
	struct stack_node *nodes;
	u32 count;
	u32 *frames;
};

/*
 * Takes over `runs` and the wanted trees of `stacks`, with each frame replaced by its run.
 * `node_of_stack`, unless NULL, gets the node at which each stack ends, or NO_ID.
 */
void stack_tree_init(struct stack_tree *tree, struct stacks *stacks, struct frame_runs runs,
		     const bool *wanted_tags, u32 *node_of_stack);
void stack_tree_deinit(struct stack_tree *tree);

static inline struct weight stack_tree_between(const struct stack_tree *tree, u32 first, u32 end)
{
	const struct weight *from = &tree->nodes[first].before;
	const struct weight *to = &tree->nodes[end].before;

	return (struct weight){ to->period - from->period, to->samples - from->samples };
}

/* Of the samples whose stack ends at the node. */
static inline struct weight stack_tree_self(const struct stack_tree *tree, u32 node)
{
	return stack_tree_between(tree, node, node + 1);
}

/* Of the samples whose stack ends at the node or below it. */
static inline struct weight stack_tree_total(const struct stack_tree *tree, u32 node)
{
	return stack_tree_between(tree, node, tree->nodes[node].end);
}

/* For a walk in order: the nodes are consecutive, but their frames are not. */
static inline void stack_tree_prefetch(const struct stack_tree *tree, u32 node)
{
	const u32 distance = 12;

	if (node + distance < tree->count && tree->nodes[node + distance].length)
		__builtin_prefetch(tree->frames + tree->nodes[node + distance].start);
}

/* The innermost frame of a node that is not a root. */
static inline u32 stack_tree_leaf(const struct stack_tree *tree, u32 node)
{
	return tree->frames[tree->nodes[node].start + tree->nodes[node].length - 1];
}

/* The nodes under the outermost frame of some kind that a walk has met. A zeroed one has none. */
struct open_span {
	u32 first;
	u32 end;
};

/* For a frame of that kind in a node: returns whether it is the outermost, and if so opens it. */
static inline bool open_span_enter(struct open_span *span, const struct stack_tree *tree, u32 node)
{
	if (node >= span->first && node < span->end)
		return false;
	*span = (struct open_span){ node, tree->nodes[node].end };
	return true;
}
