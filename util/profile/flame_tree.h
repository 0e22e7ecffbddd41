/*
 * A profile as one tree of names. It is pruned as it grows: siblings that are too thin become one
 * FLAME_THIN node, so every total is exact. Nodes come in preorder, from the root at 0, with
 * siblings in the order of their names and the thin ones last.
 */
#pragma once

#include "util/profile/flame_names.h"

struct flame_tree_options {
	/* Stacks start at the sampled function and go on to its callers. */
	bool inverted;
	/* Unless inverted: stacks start with the name of their thread. */
	bool thread_names;
	/* Nodes below this fraction of the root, on every side, are thin. */
	double min_share;
	/* By context, for a tree with one side. NULL keeps all. */
	const bool *wanted_contexts;
};

struct flame_node {
	u32 name;
	/* NO_ID for the root. */
	u32 parent;
	/* One past the last descendant, which is the next sibling if there is one. */
	u32 end;
	u32 depth;
	/* The sum of periods, by side. */
	u64 total[FLAME_MAX_SIDES];
};

struct flame_tree {
	VEC(struct flame_node) nodes;
	/* By side and node of its stack tree: where the samples that end there are, if any. */
	u32 *node_of_stack[FLAME_MAX_SIDES];
};

void flame_tree_init(struct flame_tree *tree, const struct flame_names *names,
		     const struct flame_tree_options *options);
void flame_tree_deinit(struct flame_tree *tree);
