/*
 * Two other ways to weigh the samples of a profile, which any view of one can then show.
 *
 * By wall-clock time, the profile has one channel. Each stack hangs under a frame for its state,
 * such as [running] or [lock], and a thread's weights add up to its life in nanoseconds.
 *
 * By latency, a sample's period is divided by the number of threads that were running.
 */
#pragma once

#include "util/profile/profile.h"

struct weighing {
	bool wall;
	bool latency;
	/* Keep the threads that idle.h would leave out. */
	bool idle;
};

/* --wall, --latency and --idle. */
extern const struct option_spec weighing_option_table[];

/* Makes the options count as the weighing asks, if it does. They then borrow it. */
MUST_CHECK struct error *weighing_apply(struct weighing *weighing, struct profile_options *options);

/* The `read` function for wall-clock time. */
MUST_CHECK struct error *read_wall_time(void *weighing, struct sample_counter *counter);
