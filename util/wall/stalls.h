/*
 * Stalls: the waits and the unbroken runs that were longer than a limit. A run lasts until its
 * thread blocks. Losing the CPU does not end it, unless that wait is itself a stall.
 */
#pragma once

#include "util/profile/input.h"
#include "util/wall/idle.h"

struct stall {
	/* An index into the session's identities. */
	u32 identity;
	u32 state;
	u64 start_ns;
	u64 end_ns;
	/* In the profile's tree: the longest stack that most of its samples share, or NO_ID. */
	u32 node;
	/* Until then, the profile's tips that hold its samples. */
	u32 first_tip;
	u32 tip_count;
};

/* Repeats: the stalls of one state and stack, in threads of one name. */
struct stall_group {
	/* Longest first. */
	const struct stall *stalls;
	size_t count;
	u64 total_ns;
};

struct stalls {
	const struct profile *profile;
	u64 limit_ns;
	VEC(struct stall) all;
	/* Waits for work or for others come last. Otherwise the longest in total come first. */
	VEC(struct stall_group) groups;
	struct idle_threads idle;
	/* When the recording's first thread was seen. */
	u64 first_ns;
};

/* Counts an open input of one recording. `stalls` has only its limit, and always needs deinit. */
MUST_CHECK struct error *stalls_read(struct stalls *stalls, struct input *input, bool keep_idle);
void stalls_deinit(struct stalls *stalls);
