#include "util/profile/leaves.h"

#define SUM_COUNT ((size_t)1 << LEAF_SUM_BITS)

void leaves_init(struct leaves *leaves, struct locations *locations, struct stack_builder *stacks)
{
	*leaves = (struct leaves){ .locations = locations, .stacks = stacks };
	leaves->memory = xcalloc(SUM_COUNT + 1, sizeof(struct leaf));
	/* No slot may straddle two cache lines. */
	leaves->sums =
		(struct leaf *)(leaves->memory + -(uintptr_t)leaves->memory % sizeof(struct leaf));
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
	leaves->arrived_count = 0;
}

void leaves_flush(struct leaves *leaves)
{
	leaves_sum_arrived(leaves);
	for (size_t i = 0; i < SUM_COUNT; i++)
		if (leaves->sums[i].samples)
			evict(leaves, &leaves->sums[i]);
	count_evicted(leaves);
}
