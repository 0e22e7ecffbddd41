/*
 * The ratio between paired measurements: the Hodges-Lehmann estimate over the pairs' log ratios,
 * with the interval that inverts Wilcoxon's signed-rank test. It assumes only that, were there no
 * difference, either member of a pair would as likely be the larger by any factor. Running each
 * pair in a random order makes that so, whatever the machine does meanwhile.
 */
#pragma once

#include "util/base/types.h"

/* The test's exact distribution takes time that grows with the cube of this. */
#define MAX_PAIRS 1000

struct pair {
	double a;
	double b;
};

/* B over A. Any of them may be 0 or INFINITY. */
struct ratio_estimate {
	double ratio;
	double low;
	double high;
};

/* `alpha` is the chance that the interval misses. With too few pairs, it is from 0 to INFINITY. */
struct ratio_estimate paired_ratio(const struct pair *pairs, size_t count, double alpha);
/* The median of the pairs' a, and that of their b. */
struct pair paired_medians(const struct pair *pairs, size_t count);
