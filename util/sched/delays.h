/*
 * The delays of one task, in bounded memory. The first few are kept exactly. After that they fall
 * into buckets 1/32 of a power of two wide, so a percentile is off by at most 1.6%.
 */
#pragma once

#include "util/base/vec.h"

/* Ranges for a histogram: under 1 µs, then each twice the one before, and last all the rest. */
#define DELAY_RANGES 26

/* A zeroed one is empty. */
struct delays {
	u64 count;
	u64 total_ns;
	u64 max_ns;
	/* When the longest ended. */
	u64 max_end_ns;
	u64 min_ns;
	VEC(u64) exact;
	/* The buckets from `first_bucket` on. Empty while `exact` holds all. */
	VEC(u64) buckets;
	u32 first_bucket;
};

void delays_add(struct delays *delays, u64 delay_ns, u64 end_ns);
void delays_merge(struct delays *into, const struct delays *from);
void delays_deinit(struct delays *delays);

static inline u64 delays_average(const struct delays *delays)
{
	return delays->count ? delays->total_ns / delays->count : 0;
}

/* The least delay that this percentage of all do not exceed, or 0 if there are none. */
u64 delays_percentile(struct delays *delays, u32 percent);
/* Adds the number of delays in each range. */
void delays_histogram(const struct delays *delays, u64 counts[DELAY_RANGES]);

static inline u64 delay_range_start_ns(size_t range)
{
	return range ? NSEC_PER_USEC << (range - 1) : 0;
}
