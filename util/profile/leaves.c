#include "util/profile/leaves.h"

/* A small recording is not worth clearing the full table for. */
#define FIRST_SUM_BITS 11
#define FULL_SUM_BITS 17
#define FEW_SAMPLES 16384

static void make_sums(struct leaves *leaves, u32 bits)
{
	free(leaves->memory);
	leaves->sum_bits = bits;
	leaves->memory = xcalloc(((size_t)1 << bits) + 1, sizeof(struct leaf));
	/* No slot may straddle two cache lines. */
	leaves->sums =
		(struct leaf *)(leaves->memory + -(uintptr_t)leaves->memory % sizeof(struct leaf));
}

void leaves_init(struct leaves *leaves, struct locations *locations, struct stack_builder *stacks)
{
	*leaves = (struct leaves){ .locations = locations, .stacks = stacks };
	make_sums(leaves, FIRST_SUM_BITS);
	intern_index_grow(&locations->all.index);
}

void leaves_deinit(struct leaves *leaves)
{
	free(leaves->memory);
}

static void count_evicted(struct leaves *leaves)
{
	const struct leaf *evicted = leaves->evicted;
	size_t count = leaves->evicted_count;
	struct tip tips[LEAF_BATCH_SIZE];

	for (size_t i = 0; i < count; i++)
		locations_prefetch(leaves->locations, &evicted[i].location, PREFETCH_SLOT);
	for (size_t i = 0; i < count; i++)
		locations_prefetch(leaves->locations, &evicted[i].location, PREFETCH_ITEM);
	for (size_t i = 0; i < count; i++)
		tips[i] = (struct tip){ evicted[i].callers,
					locations_intern(leaves->locations, evicted[i].location),
					.weight = { evicted[i].period, evicted[i].samples } };
	stack_builder_weigh(leaves->stacks, tips, count);
	leaves->evicted_count = 0;
}

static ALWAYS_INLINE void evict(struct leaves *leaves, const struct leaf *slot)
{
	leaves->evicted[leaves->evicted_count] = *slot;
	leaves->evicted_count += slot->samples != 0;
	if (leaves->evicted_count == LEAF_BATCH_SIZE)
		count_evicted(leaves);
}

static void evict_all(struct leaves *leaves)
{
	for (size_t i = 0; i < (size_t)1 << leaves->sum_bits; i++)
		if (leaves->sums[i].samples)
			evict(leaves, &leaves->sums[i]);
}

void leaves_sum_arrived(struct leaves *leaves)
{
	for (size_t i = 0; i < leaves->arrived_count; i++) {
		const struct leaf *leaf = &leaves->arrived[i];
		struct leaf *slot = leaves->slots[i];

		if (!memcmp(slot, leaf, offsetof(struct leaf, samples)) &&
		    slot->samples < UINT32_MAX) {
			slot->samples++;
			slot->period += leaf->period;
			continue;
		}
		evict(leaves, slot);
		*slot = *leaf;
		locations_expect(leaves->locations, leaf->location);
	}
	leaves->total += leaves->arrived_count;
	leaves->arrived_count = 0;
	if (UNLIKELY(leaves->sum_bits < FULL_SUM_BITS) && leaves->total > FEW_SAMPLES) {
		evict_all(leaves);
		make_sums(leaves, FULL_SUM_BITS);
	}
}

void leaves_flush(struct leaves *leaves)
{
	leaves_sum_arrived(leaves);
	evict_all(leaves);
	count_evicted(leaves);
}
