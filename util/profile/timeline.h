/*
 * When each stack was sampled, kept beside the stacks so that their tree does not grow. Time is cut
 * into equal buckets, which double in length whenever a sample falls past the last.
 */
#pragma once

#include "util/profile/stacks.h"

#define TIMELINE_BUCKETS 256
#define TIMELINE_FIRST_BUCKET_NS (125 * NSEC_PER_USEC)

struct moment {
	/* In a finished profile, a node of its tree. */
	u32 stack;
	u32 bucket;
	u64 period;
};

/* A zeroed timeline is empty. */
struct timeline {
	/* In a finished profile, in order of stack. Two may have the same stack and bucket. */
	VEC(struct moment) moments;
	/* By stack: 1 + its latest moment, or 0. */
	VEC(u32) latest;
	u64 start_ns;
	u32 doublings;
	u32 last_bucket;
	/* A period is the nanoseconds before its sample, and is spread over them. */
	bool spreads;
};

static inline u64 timeline_bucket_ns(const struct timeline *timeline)
{
	return TIMELINE_FIRST_BUCKET_NS << timeline->doublings;
}

void timeline_add(struct timeline *timeline, u32 stack, u64 time_ns, u64 period);
/* Moves the moments from stacks to nodes, and drops those whose node is NO_ID. */
void timeline_finish(struct timeline *timeline, const u32 *node_of_stack, u32 node_count);
void timeline_deinit(struct timeline *timeline);
