#include "util/profile/noise.h"

#include <math.h>

#include "util/base/student.h"

/* Up to this many, samples are taken to be no steadier than independent ones. */
#define FEW_SAMPLES 25
/* Waves that correlate this well between the sides are the program's phases, and not noise. */
#define PHASE_CORRELATION 0.7
/* So are waves with this much of the power that they would have if the function ran all alone. */
#define PHASE_POWER 0.7

/*
 * What no single run shows, as standard deviations: how a function's cost varies from run to run
 * with the layout of memory and the like, and how the machine's speed varies from phase to phase.
 */
#define RUN_NOISE 0.02
#define PHASE_NOISE 0.03
/* How unevenly a change in the machine's speed falls on functions, as a part of that change. */
#define UNEVENNESS 0.2

/* Means over the runs of one side, in units of the yardstick. */
struct summary {
	double runs;
	double mean;
	/* The sum of the runs' squared distances from the mean. */
	double squares;
	double samples;
	/* The variance of `mean` in one run, from the scatter of both counts. */
	double scatter;
	double yardstick_period;
	/* Of what is left of the cost after the part that follows the yardstick. */
	double waves[COST_WAVES];
	double wave_power;
	/* The power of all waves, however short, if function and yardstick never overlapped. */
	double lone_power;
};

static double square(double x)
{
	return x * x;
}

static struct summary summarize(const struct trial *trial, u32 first, u32 count)
{
	struct summary side = { .runs = count };

	for (u32 i = 0; i < count; i++) {
		const struct cost *cost = &trial->costs[first + i];
		const struct cost *yardstick = &trial->yardsticks[first + i];
		double unit = trial->absolute ? 1 : yardstick->period;
		double share = cost->period / yardstick->period;
		double step = cost->period / unit - side.mean;

		side.mean += step / (i + 1);
		side.squares += step * (cost->period / unit - side.mean);
		side.samples += cost->samples / count;
		if (cost->samples > 0)
			side.scatter += square(cost->period / unit) *
					(cost->scatter / square(cost->samples) +
					 yardstick->scatter / square(yardstick->samples)) /
					count;
		side.yardstick_period += yardstick->period / count;
		side.lone_power += square(yardstick->period / unit) * share *
				   (trial->absolute ? 1 - share : square(1 + share)) / count;
		for (size_t j = 0; j < COST_WAVES; j++) {
			double left = (cost->waves[j] - share * yardstick->waves[j]) / unit;

			side.waves[j] += left / count;
			side.wave_power += square(left) / COST_WAVES / count;
		}
	}
	return side;
}

static bool runs_alone(const struct summary *side)
{
	return COST_WAVES * side->wave_power >= PHASE_POWER * side->lone_power;
}

static bool has_phases(const struct summary *sides)
{
	if (runs_alone(&sides[SIDE_OLD]) && runs_alone(&sides[SIDE_NEW]))
		return true;

	double product = 0;
	double lengths[SIDE_COUNT] = {};

	for (size_t i = 0; i < COST_WAVES; i++) {
		product += sides[SIDE_OLD].waves[i] * sides[SIDE_NEW].waves[i];
		for (enum side side = 0; side < SIDE_COUNT; side++)
			lengths[side] += square(sides[side].waves[i]);
	}
	return product > PHASE_CORRELATION * sqrt(lengths[SIDE_OLD] * lengths[SIDE_NEW]);
}

/* Of one run. A few runs may agree on a small count by chance. */
static double least_variance(const struct summary *side)
{
	return side->samples > 0
		       ? square(side->mean / side->samples) * fmin(side->samples, FEW_SAMPLES)
		       : 0;
}

/* Of one run. `drift` is the logarithm of the change in the machine's speed. */
static double variance_within(const struct summary *side, bool phased, double drift)
{
	double variance = side->wave_power;

	if (phased) {
		/* The relative power is 4 or more if function and yardstick never overlap. */
		double apart = fmin(square(side->mean), COST_WAVES * side->wave_power / 4);

		variance = fmin(variance,
				side->scatter + apart * (square(PHASE_NOISE) + square(drift)));
	}
	return variance + square(side->mean) * (square(RUN_NOISE) + square(UNEVENNESS * drift));
}

struct measured trial_measure(const struct trial *trial)
{
	const u32 *counts = trial->run_counts;
	const struct summary sides[] = { summarize(trial, 0, counts[SIDE_OLD]),
					 summarize(trial, counts[SIDE_OLD], counts[SIDE_NEW]) };
	double drift =
		trial->absolute
			? 0
			: log(sides[SIDE_NEW].yardstick_period / sides[SIDE_OLD].yardstick_period);
	bool phased = has_phases(sides);
	struct measured measured = {};
	double weights = 0;
	double doubts = 0;

	for (enum side id = 0; id < SIDE_COUNT; id++) {
		const struct summary *side = &sides[id];
		const struct summary *other = &sides[!id];
		double missing = fmax(ENOUGH_RUNS - side->runs, 0);
		double degrees = side->runs - 1 + missing;
		double variance =
			(side->squares + missing * variance_within(side, phased, drift)) / degrees;

		/* A lone run is no steadier than the other side's runs are seen to be. */
		if (side->runs == 1) {
			variance = fmax(variance, other->squares / fmax(other->runs - 1, 1));
			degrees = other->runs > 1 ? fmax(other->runs - 1, degrees) : COST_WAVES;
		}
		measured.means[id] = side->mean;
		measured.variances[id] = fmax(variance, least_variance(side)) / side->runs;
		weights += 1 / side->runs;
		doubts += square(1 / side->runs) / degrees;
	}
	/* Satterthwaite's rule, for runs that vary alike. */
	measured.degrees = square(weights) / doubts;
	return measured;
}

struct ratio_range measured_ratio(const struct measured *measured, double alpha)
{
	double t_squared = square(student_critical(alpha, measured->degrees));
	double old = measured->means[SIDE_OLD];
	double new = measured->means[SIDE_NEW];
	/* The range is of the r for which a r^2 - 2 b r + c is negative. */
	double a = square(old) - t_squared * measured->variances[SIDE_OLD];
	double b = old * new;
	double c = square(new) - t_squared * measured->variances[SIDE_NEW];
	double sum = b + sqrt(fmax(square(b) - a * c, 0));

	return (struct ratio_range){ old > 0 ? new / old : INFINITY,
				     c <= 0    ? 0
				     : sum > 0 ? c / sum
					       : INFINITY,
				     a > 0 ? sum / a : INFINITY };
}
