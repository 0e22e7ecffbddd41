/*
 * Where counters are opened, and which line each adds to. A site is a thread or a CPU; a place is
 * what has a line of its own, such as a socket. Without a split there is one place.
 */
#pragma once

#include "util/stat/stat_options.h"

struct place_label {
	/* As in "S0-D0-C1" or "sshd-412", safe to print. For a CPU, its number alone. */
	const char *name;
	u32 cpu_count;
};

struct site {
	/* A thread, ALL_TASKS, or 0 for the command. */
	s32 tid;
	/* A CPU, or ANY_CPU. */
	u32 cpu;
	u32 place;
};

struct places {
	VEC(struct place_label) labels;
	VEC(struct site) sites;
	struct arena arena;
};

/* Fills a zeroed `places`, having checked that the target exists. */
MUST_CHECK struct error *places_find(struct places *places, const struct stat_options *options);
void places_deinit(struct places *places);
