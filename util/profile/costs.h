/*
 * What each function cost in each run on the two sides of a diff, by name. A cost is of the samples
 * taken in the function itself, with the code inlined into it.
 */
#pragma once

#include "util/profile/profile.h"

/* What a profile must keep for costs_add. */
#define COSTS_DETAIL (DETAIL_SYMBOL | DETAIL_BLOCK)
#define COST_WAVES 16

enum side {
	SIDE_OLD,
	SIDE_NEW,
	SIDE_COUNT,
};

struct cost {
	double period;
	double samples;
	/*
	 * The variance of that count, were the samples of each block drawn at random. It is near 0
	 * for a function that runs alone for long stretches, and near the count for one among many.
	 */
	double scatter;
	/*
	 * How the period is spread over the run: its sums against cosines of 1 to COST_WAVES half
	 * turns. They see bursts and slow swings, but not the rhythm of a program's main loop.
	 */
	double waves[COST_WAVES];
};

/* Adds `factor` times a cost. */
void cost_add(struct cost *sum, const struct cost *more, double factor);

struct cost_key {
	u32 run;
	u32 event;
	/* Ids of texts. */
	u32 object;
	u32 name;
};

struct costed_event {
	const char *name;
	/* It counts work done, and so does not depend on the machine's speed. */
	bool counts_work;
	/* Its periods are in nanoseconds. */
	bool is_time;
	/* Time off a CPU. A faster machine sleeps just as long. */
	bool is_wait;
	/* The runs that have samples of it, and 1 + the last of them. */
	u32 run_count;
	u32 last_run;
};

/* A zeroed table is empty. The old side's runs are added first. */
struct costs {
	u32 run_counts[SIDE_COUNT];
	/* By run: the time of its first sample, or 0 if the recording does not say. */
	VEC(u64) starts_ns;
	VEC(struct costed_event) events;
	struct strings texts;
	INTERN(struct cost_key) keys;
	VEC(struct cost) of_key;
	/* By key: the filter keeps the function. */
	VEC(bool) is_wanted;
};

void costs_add(struct costs *costs, enum side side, const struct profile *run);
void costs_deinit(struct costs *costs);

static inline u32 costs_run_count(const struct costs *costs)
{
	return costs->run_counts[SIDE_OLD] + costs->run_counts[SIDE_NEW];
}

static inline enum side costs_side(const struct costs *costs, u32 run)
{
	return run < costs->run_counts[SIDE_OLD] ? SIDE_OLD : SIDE_NEW;
}

/*
 * Whether the sides were recorded in turns, so that the machine's drift fell on both alike: at
 * least half of the runs follow one of the other side.
 */
bool costs_took_turns(const struct costs *costs);

/*
 * By the id of its name, the object that each is to be compared as. That is itself, except that an
 * object only of the old side becomes the one only of the new side that has its functions. The
 * caller frees the array.
 */
u32 *costs_match_objects(const struct costs *costs);
