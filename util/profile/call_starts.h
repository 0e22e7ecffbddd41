/* The places in a profile's stack tree at which the paths of a row's call tree start. */
#pragma once

#include "util/profile/call_tree.h"

struct call_start {
	u32 node;
	/* One of the node's frames. */
	u32 offset;
	u64 weight;
};

struct call_leaf {
	u32 node;
	/* Of this leaf and all before it. */
	u64 running_weight;
};

/* Both lists are in the order of the tree. */
struct call_starts {
	/* The row's outermost frames, or callee first its innermost, with the onward weight. */
	VEC(struct call_start) frames;
	/* Caller first: the nodes at which samples in the row itself end. */
	VEC(struct call_leaf) leaves;
	/* While searching: the entries of `frames` that may enclose the current node. */
	VEC(u32) enclosing;
};

static inline u64 call_weight(const struct call_tree_options *options, struct weight weight)
{
	return options->by_samples ? weight.samples : weight.period;
}

/* Fills in zeroed starts for `count` rows from `first` on, in one pass over the stacks. */
void call_starts_find(const struct table *table, const struct call_tree_options *options, u32 first,
		      u32 count, struct call_starts *starts);
void call_starts_deinit(struct call_starts *starts);
