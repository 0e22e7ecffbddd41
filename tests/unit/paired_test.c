#include <math.h>
#include <stdlib.h>

#include "tests/unit/unit.h"
#include "util/stat/paired.h"

#define PAIRS 30
#define TRIALS 2000

/* Tables of the signed-rank test give 8 as the critical sum for 10 pairs at 5%. */
static void the_interval_is_that_of_the_tables(void **state)
{
	struct pair pairs[10];

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		pairs[i] = (struct pair){ 1, exp(ldexp(1, (int)i) / 100) };

	struct ratio_estimate estimate = paired_ratio(pairs, ARRAY_SIZE(pairs), 0.05);

	/* The ninth of the averages from each end. */
	assert_float_equal(log(estimate.low), (0.04 + 0.08) / 2, 1e-6);
	assert_float_equal(log(estimate.high), (5.12 + 0.02) / 2, 1e-6);
	assert_true(isinf(paired_ratio(pairs, 5, 0.05).high));
	assert_true(paired_ratio(pairs, 6, 0.05).low > 1);
}

static void counts_of_zero_have_ratios(void **state)
{
	struct pair pairs[PAIRS] = {};

	assert_float_equal(paired_ratio(pairs, PAIRS, 0.01).high, 1, 0);
	for (size_t i = 0; i < PAIRS; i++)
		pairs[i].b = 3;
	assert_true(isinf(paired_ratio(pairs, PAIRS, 0.01).low));
	/* Three pairs in five are 1 and 3, and the others count as 0.5 and 3. */
	for (size_t i = 0; i < PAIRS; i++)
		pairs[i].a = i % 5 < 3;
	assert_float_equal(paired_ratio(pairs, PAIRS, 0.01).ratio, sqrt(3 * 6), 1e-5);
	assert_true(isfinite(paired_ratio(pairs, PAIRS, 0.01).high));
}

/* A machine that drifts, slows each second run, and now and then stalls. */
static void simulate(struct pair *pairs, double ratio, unsigned short *seed)
{
	double load = 1;

	for (size_t i = 0; i < PAIRS; i++) {
		bool b_first = erand48(seed) < 0.5;
		double runs[2];

		for (int run = 0; run < 2; run++) {
			load *= 0.98 + 0.05 * erand48(seed);
			runs[run] = load * (1 + 0.02 * run) * (erand48(seed) < 0.03 ? 5 : 1);
		}
		pairs[i] = (struct pair){ runs[b_first], runs[!b_first] * ratio };
	}
}

static void intervals_hold_and_find_a_change_despite_drift_and_stalls(void **state)
{
	unsigned short seed[3] = { 1, 2, 3 };
	struct pair pairs[PAIRS];
	u32 misses = 0;
	u32 found = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		simulate(pairs, 1.1, seed);

		struct ratio_estimate estimate = paired_ratio(pairs, PAIRS, 0.05);

		misses += estimate.low > 1.1 || estimate.high < 1.1;
		found += estimate.low > 1;
	}
	assert_in_range(misses, TRIALS * 35 / 1000, TRIALS * 65 / 1000);
	assert_in_range(found, TRIALS * 95 / 100, TRIALS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_interval_is_that_of_the_tables),
		cmocka_unit_test(counts_of_zero_have_ratios),
		cmocka_unit_test(intervals_hold_and_find_a_change_despite_drift_and_stalls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
