/*
 * Acts out a recording with threads: each burns the CPU time that its task ran for, and wakes the
 * tasks that it woke. A sleep that an interrupt ended lasts as long as it did.
 */
#pragma once

#include <semaphore.h>

#include "util/sched/sched.h"

struct action {
	enum {
		ACTION_RUN,
		ACTION_SLEEP,
		ACTION_WAIT,
		ACTION_WAKE,
		ACTION_KINDS
	} kind;
	/* A time, or the index of the task to wake. */
	u64 value;
};

struct actor {
	const struct task_atoms *task;
	VEC(struct action) actions;
	/* How much of its task's time is in its actions. */
	u64 scripted_ns;
	struct play *play;
	sem_t wakeups;
};

struct play {
	/* By task. Those without actions get no thread. */
	VEC(struct actor) actors;
	u64 action_counts[ACTION_KINDS];
	u64 run_ns;
	/* From the first step to the last. */
	u64 recorded_ns;
	/* Opens when all threads exist, or when one could not be made. */
	sem_t start;
	bool cancelled;
};

/* Reads the rest of a sched into a zeroed play. */
MUST_CHECK struct error *play_read(struct play *play, struct sched *sched);
void play_deinit(struct play *play);

/* Runs it once, and says how long that took and how much CPU time it used. */
MUST_CHECK struct error *play_run(struct play *play, u64 *wall_ns, u64 *cpu_ns);
