/*
 * The weights of a flame graph by thread and time. A slice is one time bucket of one lane, and a
 * lane is a thread, or in a differential graph a side. Slices count through each lane's buckets.
 */
#pragma once

#include "util/base/sort.h"
#include "util/profile/flame_tree.h"

/* With more threads than this, those of one name share a lane. */
#define FLAME_MAX_THREADS 256

struct flame_lane {
	/* NULL for a side. */
	const char *comm;
	/* -1 where it is not one thread. */
	s32 tid;
};

struct flame_piece {
	u64 period;
	u32 slice;
};

/* The pieces from `first` up to `end`. */
struct flame_span {
	u32 first;
	u32 end;
};

struct flame_slices {
	const struct flame_names *names;
	VEC(struct flame_lane) lanes;
	u32 bucket_count;
	u64 bucket_ns;
	/* The greatest common divisor of the periods. */
	u64 unit;
	/* In order of side, then stack. */
	VEC(struct flame_piece) pieces;
	/* By side and stack, with one more at the end. */
	u32 *first_piece[FLAME_MAX_SIDES];
};

/* Spans in lists, such as one for each node. List i is from starts[i] up to starts[i + 1]. */
struct flame_groups {
	u32 *starts;
	struct flame_span *spans;
};

/* A zeroed one is empty. */
struct flame_cells {
	/* Slices, in order, with their periods. */
	VEC(struct sort_item) all;
	/* By slice. All 0 between sums. */
	u64 *sums;
};

/* Each bucket takes 2^coarseness of the timeline's. */
void flame_slices_init(struct flame_slices *slices, const struct flame_names *names,
		       u32 coarseness);
void flame_slices_deinit(struct flame_slices *slices);

/* For each node, the samples that end at it. */
struct flame_groups flame_group_nodes(const struct flame_slices *slices,
				      const struct flame_tree *tree);
/* For each name, the samples that were taken in it. */
struct flame_groups flame_group_self(const struct flame_slices *slices);
/* For each name, the samples that have it anywhere in their stack, each once. */
struct flame_groups flame_group_total(const struct flame_slices *slices);
void flame_groups_deinit(struct flame_groups *groups);

/* Replaces `cells` with the sums of one list, and returns the sum of those. */
u64 flame_slices_sum(const struct flame_slices *slices, const struct flame_groups *groups, u32 list,
		     struct flame_cells *cells);
void flame_cells_deinit(struct flame_cells *cells);
