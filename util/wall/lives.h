/*
 * The lives of a recording's processes, as its records tell them: who forked whom, what each ran,
 * and when it did nothing. Only processes.c reads this; views get the tree that it makes of it.
 */
#pragma once

#include "util/profile/filter.h"
#include "util/task/activity.h"
#include "util/wall/serial.h"

/* A wait's kind where the recording has none. */
#define WAIT_UNKNOWN NO_ID

struct life {
	const struct thread *leader;
	/* An earlier life, or NO_ID. An orphan keeps the one that forked it. */
	u32 parent;
	/* 0 if the recording does not hold it. */
	u64 start_ns;
	u64 exit_ns;
	/* The identities under which it ran other programs before its last. */
	VEC(u32) earlier;
	/* The identity that it had from its parent, if an exec ended that. Otherwise NO_ID. */
	u32 inherited;
	bool has_execed;
	/* It has a sample in the code that the filter keeps. */
	bool has_chosen_code;
	u32 live_threads;
	/* Its active threads and live children. At 0 it is dormant. */
	u32 reasons;
	u64 dormant_since_ns;
	/* The kind of its latest wait, which is that of the thread that wakes first. */
	u32 wait;
	/* Until then it had a child whose fork came before the recording. */
	u64 childless_from_ns;
};

struct thread_life {
	/* Counts from 1. 0 for a thread of which nothing is known. */
	u32 life_plus_1;
	u32 identity;
	/* Inside the filter's times and CPUs. */
	u64 cpu_ns;
	u64 changed_ns;
	bool awaits_first_run;
	bool has_exited;
	bool is_active;
	/* It is active on a CPU that the filter keeps. */
	bool is_counted;
};

/* A time in which a process was alive, had no live child, and had no active thread. */
struct dormancy {
	struct interval time;
	u32 life;
	u32 identity;
	u32 wait;
};

struct lives {
	const struct filter *filter;
	struct activity activity;
	/* The filter's times, as far as the recording covers them. */
	interval_list windows;
	VEC(struct life) all;
	/* By thread index. */
	VEC(struct thread_life) threads;
	VEC(struct dormancy) dormancies;
	struct serial serial;
	INTERN(s32) pids;
	VEC(u32) life_of_pid;
};

/* Reads the rest of a session into zeroed lives, which need lives_deinit even on failure. */
MUST_CHECK struct error *lives_read(struct lives *lives, struct session *session,
				    const struct filter *filter);
void lives_deinit(struct lives *lives);

/* How much of an interval lies in the windows. */
u64 lives_clip(const struct lives *lives, struct interval interval);
