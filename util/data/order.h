/*
 * Puts records in time order, by reference. They arrive as runs that are already in order, one for
 * each time a CPU's ring was drained, so the runs are merged. Equal times keep their order.
 */
#pragma once

#include "util/base/vec.h"

struct recording;

struct order_entry {
	u64 time_ns;
	const u8 *bytes;
};

/* Turns records into small items, for a caller that needs only a little of each. */
struct digester {
	/* Makes an item of each entry, up to one that it cannot. Returns how many it made. */
	size_t (*digest)(const void *context, const struct recording *recording,
			 const struct order_entry *entries, size_t count, void *items);
	const void *context;
	/* A multiple of 8. */
	size_t item_size;
};

/* A zeroed queue is empty. */
struct order {
	/* Those from `next` up to `ready` can be taken. */
	VEC(struct order_entry) entries;
	size_t next;
	size_t ready;
	/* Where each run but the first starts. */
	VEC(size_t) run_starts;
	u64 last_ns;
};

static ALWAYS_INLINE void order_add(struct order *order, struct order_entry entry)
{
	if (UNLIKELY(entry.time_ns < order->last_ns))
		vec_push(&order->run_starts, order->entries.count);
	order->last_ns = entry.time_ns;
	vec_push(&order->entries, entry);
}

/* The earliest entry that is ready, until the queue next changes, or NULL. */
static ALWAYS_INLINE const struct order_entry *order_take(struct order *order)
{
	return order->next < order->ready ? &order->entries.items[order->next++] : NULL;
}

/* Starts fetching a record that will soon be taken. A round can be larger than the cache. */
static ALWAYS_INLINE void order_prefetch_after(const struct order_entry *entry, size_t left)
{
	const size_t distance = 32;

	if (LIKELY(distance < left)) {
		__builtin_prefetch(entry[distance].bytes);
		__builtin_prefetch(entry[distance].bytes + 64);
		__builtin_prefetch(entry[distance].bytes + 112);
	}
}

/* Makes the entries up to and including a time ready. Those that were ready must be taken. */
void order_flush(struct order *order, u64 limit_ns);
void order_deinit(struct order *order);
