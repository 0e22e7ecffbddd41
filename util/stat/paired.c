#include "util/stat/paired.h"

#include <math.h>

#include "util/base/vec.h"

/* Stands for the log of x / 0. Even when halved it is beyond what exp can return. */
#define LOG_INFINITE 1e4

typedef VEC(double) doubles;

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* Leaves them sorted. */
static double median(doubles *values)
{
	vec_sort(values, compare_doubles);
	return values->count ? (values->items[(values->count - 1) / 2] +
				values->items[values->count / 2]) /
				       2
			     : 0;
}

/*
 * Half the least count, where zeros are the exception on both sides. A few infinite ratios would
 * otherwise make the estimate for counts of about 1 and 2 infinite.
 */
static double value_for_zero(const struct pair *pairs, size_t count)
{
	struct pair medians = paired_medians(pairs, count);
	double least = MIN(medians.a, medians.b);

	for (const struct pair *pair = pairs; pair < pairs + count; pair++) {
		least = pair->a > 0 ? MIN(least, pair->a) : least;
		least = pair->b > 0 ? MIN(least, pair->b) : least;
	}
	return least / 2;
}

static double log_ratio(struct pair pair, double zero)
{
	pair = (struct pair){ MAX(pair.a, zero), MAX(pair.b, zero) };
	if (pair.a > 0 && pair.b > 0)
		return log(pair.b / pair.a);
	return COMPARE(pair.b, pair.a) * LOG_INFINITE;
}

/* How many of the smallest sums of signed ranks have, together, a chance of at most `tail`. */
static size_t unlikely_rank_sums(size_t pairs, double tail)
{
	size_t middle = pairs * (pairs + 1) / 4;
	/* By sum, the number of sets of ranks that have it. 2 ^ MAX_PAIRS fits in a double. */
	AUTO_FREE double *ways = xcalloc(middle + 1, sizeof(double));
	double allowed = ldexp(tail, (int)pairs);
	size_t sums = 0;

	ways[0] = 1;
	for (size_t rank = 1; rank <= pairs; rank++)
		for (size_t sum = MIN(middle, rank * (rank + 1) / 2); sum >= rank; sum--)
			ways[sum] += ways[sum - rank];
	while (sums < middle && ways[sums] <= allowed)
		allowed -= ways[sums++];
	return sums;
}

struct ratio_estimate paired_ratio(const struct pair *pairs, size_t count, double alpha)
{
	AUTO_VEC doubles averages = {};
	double zero = value_for_zero(pairs, count);

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j <= i; j++)
			vec_push(&averages,
				 (log_ratio(pairs[i], zero) + log_ratio(pairs[j], zero)) / 2);

	struct ratio_estimate estimate = { exp(median(&averages)), 0, INFINITY };
	size_t cut = unlikely_rank_sums(count, alpha / 2);

	if (cut && averages.count) {
		estimate.low = exp(averages.items[cut - 1]);
		estimate.high = exp(averages.items[averages.count - cut]);
	}
	return estimate;
}

struct pair paired_medians(const struct pair *pairs, size_t count)
{
	AUTO_VEC doubles a = {};
	AUTO_VEC doubles b = {};

	for (size_t i = 0; i < count; i++) {
		vec_push(&a, pairs[i].a);
		vec_push(&b, pairs[i].b);
	}
	return (struct pair){ median(&a), median(&b) };
}
