/* The waits on futexes, by address: who waited, for how long, and who ended the wait. */
#pragma once

#include "util/profile/input.h"
#include "util/wall/idle.h"

struct wait_sum {
	u64 total_ns;
	u64 longest_ns;
	u64 count;
};

struct lock_stack {
	/* In the profile's tree, whose root tells the thread's name. */
	u32 node;
	struct wait_sum waits;
};

typedef VEC(struct lock_stack) lock_stack_list;

struct lock {
	u64 addr;
	/* The main thread of its process. */
	const struct thread *process;
	/* NULL unless a variable holds it. */
	const char *name;
	const struct object *object;
	/* WAIT_LOCK, WAIT_CONDITION or WAIT_JOIN, as most of its waiting was. */
	u32 kind;
	struct wait_sum waits;
	u32 thread_count;
	/* Longest in total first. */
	lock_stack_list waiters;
	lock_stack_list wakers;
};

struct locks {
	const struct profile *profile;
	/* Locks come before the other kinds, and then the longest in total first. */
	VEC(struct lock) all;
	struct idle_threads idle;
	/* Time blocked in a way that was not seen, some of which may have been on these. */
	u64 uncaught_ns;
	bool has_wakers;
};

/*
 * Counts an open input of one recording. `locks` must be zeroed, and needs deinit even on failure.
 */
MUST_CHECK struct error *locks_read(struct locks *locks, struct input *input, bool keep_idle);
void locks_deinit(struct locks *locks);
