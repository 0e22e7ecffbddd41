/*
 * How a function's cost differs between two sets of runs, and how much of that may be noise.
 * Samples are not independent draws, so the noise is measured: between the runs if there are
 * enough, and otherwise within each. Documentation/perf-diff.adoc states what is assumed.
 */
#pragma once

#include "util/profile/costs.h"

/* With fewer runs on a side, their spread is eked out with the noise within them. */
#define ENOUGH_RUNS 4

/* Both arrays go by run, the old side's first. */
struct trial {
	const u32 *run_counts;
	const struct cost *costs;
	/* Other code that ran beside the function, with samples in every run. */
	const struct cost *yardsticks;
	/* Take costs as they are, and not as multiples of their run's yardstick. */
	bool absolute;
};

struct measured {
	double means[SIDE_COUNT];
	/* Of those means. */
	double variances[SIDE_COUNT];
	double degrees;
};

/* New over old. Any of them may be INFINITY. */
struct ratio_range {
	double ratio;
	double low;
	double high;
};

struct measured trial_measure(const struct trial *trial);
/* Fieller's interval, which misses with a chance of `alpha`. */
struct ratio_range measured_ratio(const struct measured *measured, double alpha);
