#include "util/sched/delays.h"

#define MAX_EXACT 128
#define FIRST_EXACT 32
#define FRACTION_BITS 5
#define BUCKETS_PER_POWER (1U << FRACTION_BITS)
/* Buckets count in 1/1024 µs, so that the ranges of a histogram begin where buckets do. */
#define UNIT_BITS 10

static u64 to_units(u64 delay_ns)
{
	return (MIN(delay_ns, UINT64_MAX >> UNIT_BITS) << UNIT_BITS) / NSEC_PER_USEC;
}

static u32 bucket_of(u64 delay_ns)
{
	u64 units = to_units(delay_ns);
	u32 shift = (u32)(63 - FRACTION_BITS - __builtin_clzll(units | BUCKETS_PER_POWER));

	return shift * BUCKETS_PER_POWER + (u32)(units >> shift);
}

static u64 bucket_middle_ns(u32 bucket)
{
	u32 shift = MAX(bucket / BUCKETS_PER_POWER, 1) - 1;
	u64 first_units = (u64)(bucket - shift * BUCKETS_PER_POWER) << shift;
	double units = (double)first_units + (double)((UINT64_C(1) << shift) - 1) / 2;

	return (u64)((units + 1) * NSEC_PER_USEC / (1 << UNIT_BITS));
}

static void extend_downwards(struct delays *delays, u32 bucket)
{
	u32 first = bucket / BUCKETS_PER_POWER * BUCKETS_PER_POWER;
	size_t added = delays->buckets.count ? delays->first_bucket - first : 0;

	delays->first_bucket = first;
	if (!added)
		return;
	vec_reserve(&delays->buckets, delays->buckets.count + added);
	memmove(delays->buckets.items + added, delays->buckets.items,
		delays->buckets.count * sizeof(u64));
	memset(delays->buckets.items, 0, added * sizeof(u64));
	delays->buckets.count += added;
}

static ALWAYS_INLINE void add_to_bucket(struct delays *delays, u32 bucket, u64 count)
{
	if (UNLIKELY(!delays->buckets.count || bucket < delays->first_bucket))
		extend_downwards(delays, bucket);
	*vec_at_grown(&delays->buckets, bucket - delays->first_bucket) += count;
}

static void give_up_exact(struct delays *delays)
{
	vec_for_each(delay_ns, &delays->exact)
		add_to_bucket(delays, bucket_of(*delay_ns), 1);
	vec_deinit(&delays->exact);
}

static ALWAYS_INLINE void keep(struct delays *delays, u64 delay_ns)
{
	if (LIKELY(delays->buckets.count)) {
		add_to_bucket(delays, bucket_of(delay_ns), 1);
		return;
	}
	vec_reserve(&delays->exact, FIRST_EXACT);
	vec_push(&delays->exact, delay_ns);
	if (delays->exact.count > MAX_EXACT)
		give_up_exact(delays);
}

static ALWAYS_INLINE void add_totals(struct delays *into, const struct delays *from)
{
	if (!into->count || from->max_ns > into->max_ns) {
		into->max_ns = from->max_ns;
		into->max_end_ns = from->max_end_ns;
	}
	into->min_ns = into->count ? MIN(into->min_ns, from->min_ns) : from->min_ns;
	into->count += from->count;
	into->total_ns += from->total_ns;
}

void delays_add(struct delays *delays, u64 delay_ns, u64 end_ns)
{
	add_totals(delays, &(struct delays){ .count = 1,
					     .total_ns = delay_ns,
					     .max_ns = delay_ns,
					     .max_end_ns = end_ns,
					     .min_ns = delay_ns });
	keep(delays, delay_ns);
}

void delays_merge(struct delays *into, const struct delays *from)
{
	if (!from->count)
		return;
	add_totals(into, from);
	if (from->buckets.count)
		give_up_exact(into);
	for (u32 i = 0; i < from->buckets.count; i++)
		add_to_bucket(into, from->first_bucket + i, from->buckets.items[i]);
	vec_for_each(delay_ns, &from->exact)
		keep(into, *delay_ns);
}

void delays_deinit(struct delays *delays)
{
	vec_deinit(&delays->exact);
	vec_deinit(&delays->buckets);
}

static int compare_u64(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

u64 delays_percentile(struct delays *delays, u32 percent)
{
	u64 rank = (delays->count * percent + 99) / 100;
	u32 index = 0;

	if (!rank || rank == delays->count)
		return delays->max_ns;
	if (delays->exact.count) {
		vec_sort(&delays->exact, compare_u64);
		return delays->exact.items[rank - 1];
	}
	for (; rank > delays->buckets.items[index]; index++)
		rank -= delays->buckets.items[index];

	u64 middle_ns = bucket_middle_ns(delays->first_bucket + index);

	return MIN(MAX(middle_ns, delays->min_ns), delays->max_ns);
}

static size_t range_of(u32 bucket)
{
	u32 first_range_end = bucket_of(NSEC_PER_USEC);

	return bucket < first_range_end
		       ? 0
		       : MIN((bucket - first_range_end) / BUCKETS_PER_POWER + 1, DELAY_RANGES - 1);
}

void delays_histogram(const struct delays *delays, u64 counts[DELAY_RANGES])
{
	vec_for_each(delay_ns, &delays->exact)
		counts[range_of(bucket_of(*delay_ns))]++;
	for (u32 i = 0; i < delays->buckets.count; i++)
		counts[range_of(delays->first_bucket + i)] += delays->buckets.items[i];
}
