/*
 * The call tree of a row, from the first column of its table. It is pruned as it grows, so its cost
 * follows what is shown and not the number of stacks. Its paths are those that Linux perf shows:
 *
 *   callee first   from the row's innermost frame out to the end of the stack;
 *   caller first   for a sample in the row itself, its whole stack; for a sample in a callee, from
 *                  the row's outermost frame in to that callee.
 */
#pragma once

#include "util/profile/table.h"

struct call_tree_options {
	bool callee_first;
	/* Every path starts at the row's own frame, so the tree is of its callers or callees. */
	bool from_row;
	/* Weigh by the number of samples instead of their periods. */
	bool by_samples;
	/*
	 * Branches below this share of the column's total, or if `relative` of their parent, are
	 * cut.
	 */
	double min_percent;
	bool relative;
};

struct call_node {
	u32 frame;
	/* The children that were kept: consecutive, heaviest first. */
	u32 first_child;
	u32 child_count;
	u64 weight;
	/* The part of that whose paths end here. */
	u64 self;
};

/* Node 0 is the row itself, and has no frame. */
typedef VEC(struct call_node) call_tree;

/* What 100% is. */
u64 call_tree_total(const struct table *table, const struct call_tree_options *options);
/* The least that a branch of something that weighs `total` must weigh. At least 1. */
u64 call_tree_min_weight(const struct call_tree_options *options, u64 total);
/* How many rows there are up to the last that is heavy enough for its tree to have a branch. */
u32 call_trees_possible(const struct table *table, const struct call_tree_options *options);
/*
 * Builds the trees of the rows from `first` on, in parallel: at least one, and as many up to `end`
 * as fit a bound on memory. `trees` goes by row. Returns where it stopped; the caller frees each.
 */
u32 call_trees_build(const struct table *table, const struct call_tree_options *options, u32 first,
		     u32 end, call_tree *trees);
