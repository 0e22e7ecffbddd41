/*
 * Adds each sample's innermost frame and weight to the stack of its callers.
 *
 * That takes two look-ups in tables far larger than the cache. So samples are first summed in a
 * small table, one memory access each, and only what falls out of it is looked up. Both steps run
 * in batches that fetch memory ahead of its use, so that the misses overlap.
 */
#pragma once

#include "util/profile/locations.h"
#include "util/profile/stack_builder.h"

#define LEAF_BATCH_SIZE 64

struct leaf {
	/* The key. */
	struct location location;
	u32 callers;
	/* 0 in an empty slot. */
	u32 samples;
	u64 period;
};

struct leaves {
	struct locations *locations;
	struct stack_builder *stacks;
	size_t arrived_count;
	size_t evicted_count;
	struct leaf arrived[LEAF_BATCH_SIZE];
	struct leaf *slots[LEAF_BATCH_SIZE];
	struct leaf evicted[LEAF_BATCH_SIZE];
	struct leaf *sums;
	/* Of their number. */
	u32 sum_bits;
	u64 total;
	char *memory;
};

void leaves_init(struct leaves *leaves, struct locations *locations, struct stack_builder *stacks);
void leaves_deinit(struct leaves *leaves);

void leaves_sum_arrived(struct leaves *leaves);
/* Must come before the stacks are read. */
void leaves_flush(struct leaves *leaves);

static ALWAYS_INLINE void leaves_add(struct leaves *leaves, struct location location, u32 callers,
				     u64 period)
{
	u64 mixed = location.addr ^ (u64)(callers * 0x9e3779b1 + location.object) << 32;
	struct leaf *slot = &leaves->sums[mixed * 0x9e3779b97f4a7c15 >> (64 - leaves->sum_bits)];

	__builtin_prefetch(slot, 1);
	leaves->slots[leaves->arrived_count] = slot;
	leaves->arrived[leaves->arrived_count++] = (struct leaf){ location, callers, 1, period };
	if (leaves->arrived_count == LEAF_BATCH_SIZE)
		leaves_sum_arrived(leaves);
}
