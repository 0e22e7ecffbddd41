/*
 * A channel is what a profile counts as one quantity. It is one event, except on hybrid CPUs, where
 * the kernel has an event for each kind of core and the user asked for just one.
 */
#pragma once

#include "util/data/off_cpu.h"
#include "util/profile/stacks.h"

/* The one channel of a profile of wall-clock time. */
#define WALL_CHANNEL "wall-time"

struct channel {
	/* Safe to print. */
	const char *name;
	/* The first of its events. */
	const struct recorded_event *event;
	/* Of all samples at the wanted times and CPUs. Percentages are shares of this. */
	struct weight total;
	/* The threads left out of that because they only waited for work, and their time. */
	u64 idle_threads;
	u64 idle_ns;
};

/* A zeroed one is empty. */
struct channels {
	VEC(struct channel) all;
	VEC(u32) of_event;
	/* Keep each kind of core apart. */
	bool split_hybrid;
	/* Make WALL_CHANNEL of all events. */
	bool is_wall;
	struct arena arena;
};

/* Takes in the events that the recording has gained since the last call. */
void channels_update(struct channels *channels, const struct recording *recording);
void channels_deinit(struct channels *channels);

/* Whether two names are of one event. How precisely it was sampled makes no difference. */
bool channel_names_match(const char *a, const char *b);
/* Whether its periods are nanoseconds: on a CPU, and of any kind. */
bool channel_is_cpu_clock(const struct channel *channel);
bool channel_counts_time(const struct channel *channel);

/* As in "8 idle threads (16.00 s) left out", or nothing. The caller frees it. */
char *describe_idle(u64 threads, u64 idle_ns);
