/*
 * Why tasks waited: who held their CPU meanwhile, who woke them, and whether another CPU was idle.
 *
 * Doing this for every task would cost a step for each waiting task at each switch, and which tasks
 * are the worst is known only at the end. So the steps go to a small temporary file as they are
 * read, and are gone through again for the chosen tasks. A pipe is thus read only once.
 */
#pragma once

#include "util/sched/latency.h"

#define LONGEST_WAITS 5

/* Time or wakeups that are due to one task. */
struct share {
	/* For a waker, NULL is an interrupt. */
	const struct task_atoms *task;
	u64 ns;
	u64 count;
};

/* Largest first. */
typedef VEC(struct share) share_list;

/* How one wait, or the sum of many, divides. */
struct wait_causes {
	share_list blockers;
	/* Its own CPU was idle, and still waking up. */
	u64 own_cpu_idle_ns;
	u64 other_cpu_idle_ns;
};

struct wait {
	u64 start_ns;
	u64 end_ns;
	/* Where it was scheduled in. */
	u32 cpu;
	bool preempted;
	const struct task_atoms *waker;
	struct wait_causes causes;
};

struct explanation {
	const struct latency_row *row;
	struct wait_causes causes;
	/* With the delay that followed their wakeups. */
	share_list wakers;
	/* Longest first. */
	VEC(struct wait) longest;
};

struct why {
	latency_rows rows;
	/* Worst first, by total delay. */
	VEC(struct explanation) explanations;
};

/*
 * Reads the rest of a sched into a zeroed why, and explains the `limit` worst tasks that its filter
 * keeps.
 */
MUST_CHECK struct error *why_read(struct why *why, struct sched *sched, size_t limit);
void why_deinit(struct why *why);
