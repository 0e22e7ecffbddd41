/*
 * Walkers move along the stack tree, one frame at a time, to trace the paths of one row. A walker
 * that moves inwards stands for many stacks at once, and splits only where they do.
 */
#pragma once

#include "util/profile/call_starts.h"

struct walker {
	/* The next frame, and how many more of its node's frames lie ahead. */
	const u32 *at;
	u32 left;
	u32 node;
	/* Moving inwards: the row's leaves that lie under the node. */
	u32 first_leaf;
	u32 leaf_count : 31;
	/* It stands for the samples at those leaves, and not for all the others under the node. */
	u32 follows_leaves : 1;
	u64 weight;
};

typedef VEC(struct walker) walker_list;

struct call_walk {
	const struct stack_tree *stacks;
	const struct call_tree_options *options;
	const struct call_starts *starts;
};

walker_list call_walk_start(const struct call_walk *walk);
/* Adds the walkers that go on from the end of a walker's node. */
void call_walk_leave_node(const struct call_walk *walk, const struct walker *walker,
			  walker_list *next);

/* Adds the walkers that go on from a walker's frame. */
static ALWAYS_INLINE void call_walk_step(const struct call_walk *walk, const struct walker *walker,
					 walker_list *next)
{
	if (!walker->left) {
		call_walk_leave_node(walk, walker, next);
		return;
	}

	struct walker *moved = vec_push(next, *walker);

	moved->at += walk->options->callee_first ? -1 : 1;
	moved->left--;
}
