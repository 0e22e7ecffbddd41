/*
 * What each thread does over time, from switch records and BLOCKED_EVENT's samples. Every record
 * that the session has followed goes through activity_follow, which tells of the span that it ends.
 * Runs come from switch records alone; waits come only from recordings made with --off-cpu.
 */
#pragma once

#include "util/data/off_cpu.h"
#include "util/task/session.h"

/* The stack of running time that no sample stands for. */
#define UNSAMPLED_NAME "[not sampled]"

/* A thread's state is a wait_kind, or this. */
#define STATE_RUNNING WAIT_KINDS
#define STATE_COUNT (WAIT_KINDS + 1)

struct span {
	struct thread *thread;
	u32 state;
	/* NO_CPU if the recording does not say. */
	u32 cpu;
	u64 start_ns;
	u64 end_ns;
	/* For a run: the thread did not block or exit, but lost the CPU. */
	bool preempted;
	/* For a wait that came in pieces, when the first began. Otherwise start_ns. */
	u64 since_ns;
};

struct thread_activity {
	/* When it was forked or first seen, and when it exited, or 0. */
	u64 first_ns;
	u64 exit_ns;
	/* When its present run began, or 0 if it is not known to be running. */
	u64 running_since_ns;
	u32 cpu;
	/* The sums of its finished spans. */
	u64 state_ns[STATE_COUNT];
	/* Its last wait. */
	u32 wait_state;
	u64 wait_since_ns;
	u64 wait_end_ns;
};

/* Zeroed, except for the session. */
struct activity {
	struct session *session;
	/* By thread index. Threads that have done nothing may be missing from the end. */
	VEC(struct thread_activity) threads;
	/* How many threads are on a CPU now. The idle task is never counted. */
	u32 running;
	/* The times of the first and the latest record that tells of a thread. */
	u64 first_ns;
	u64 last_ns;
	/* The thread that the last record was seen to put on a CPU, or NULL. */
	struct thread *started;
	size_t drained;
};

bool activity_has_switches(const struct recording *recording);
bool activity_has_waits(const struct recording *recording);
/* Fails, naming `view` and the way to record, without switch records, or without waits. */
MUST_CHECK struct error *activity_require(const struct recording *recording, const char *view,
					  bool needs_waits);
/* Whether the record ends a span. For a wait, the record is its sample. */
bool activity_follow(struct activity *activity, const struct record *record, struct span *span);
/* After the last record: ends one of the runs that are still open. False when none is left. */
bool activity_drain(struct activity *activity, struct span *span);
void activity_deinit(struct activity *activity);

/* As in "running", "waiting for CPU" and "lock". */
const char *state_name(u32 state);
/* The same in brackets, as the frame that a stack of wall-clock time hangs under; and back. */
const char *state_marker(u32 state);
/* STATE_COUNT for any other text. */
u32 state_of_marker(const char *marker);
