/*
 * Finds the stack of a sample's callers. Callers repeat far more often than sampled addresses do,
 * so recent chains are remembered by a hash of their bytes. At 96 bits, the chance that any two of
 * a billion different chains are taken for one another is below one in a billion.
 */
#pragma once

#include "util/profile/locations.h"
#include "util/profile/stack_builder.h"

#define CALLER_CACHE_BITS 18

/* The part of a chain that follows the sampled address. */
struct caller_chain {
	struct chain chain;
	/* Of the first address, if no marker comes before it. */
	u32 cpumode;
	bool is_return;
	bool is_cut;
};

struct cached_callers {
	u64 hash_low;
	u32 hash_high;
	u32 ticket;
};

/* Zeroed, except for the first five fields. */
struct callers {
	struct tasks *tasks;
	struct locations *locations;
	struct stack_builder *stacks;
	/* The object of the frame that cut stacks hang under. */
	const struct object *truncated;
	/* The most frames to keep, from the innermost out. */
	size_t limit;
	struct cached_callers *cache;

	VEC(u32) path;
};

/* Takes the sampled address off a chain. In a sample without one, the chain's first stands in. */
struct caller_chain callers_split(const struct record *sample, struct chain chain, u64 *ip,
				  u32 *cpumode);
/* Takes and gives tickets of the stack builder. */
u32 callers_find(struct callers *callers, u32 root, struct thread *thread,
		 struct caller_chain rest);
void callers_deinit(struct callers *callers);
