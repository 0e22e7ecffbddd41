/*
 * The process tree of a recording, and its longest serial stretches with the processes behind them.
 * The filter's times and CPUs choose what is counted. The rest of it only hides processes, threads
 * and stretches. Identities are borrowed from the session.
 */
#pragma once

#include "util/wall/lives.h"

#define MAX_SERIAL_STEPS 32
#define MAX_BLOCKERS 8

struct process {
	/* Its main thread's last, and those of the programs that it ran before. */
	const struct identity *identity;
	const struct identity **earlier;
	u32 earlier_count;
	/* Its nearest ancestor that is shown, or NO_ID. */
	u32 parent;
	/* The pid of its real parent, or -1. */
	s32 parent_pid;
	u32 depth;
	/* Its descendants are this many processes right after it. */
	u32 descendants;
	struct interval time;
	/* Its life reaches beyond `time`. */
	bool started_before;
	bool ended_after;
	u64 wall_ns;
	u64 cpu_ns;
	/* With all its threads and descendants, shown or not. */
	u64 total_cpu_ns;
	/* How long one of its threads was the only active one. */
	u64 alone_ns;
};

/* A process that was blocked, and had no child to wait for. */
struct blocker {
	u32 process;
	/* A wait_kind, or WAIT_UNKNOWN. */
	u32 wait;
	const struct identity *identity;
	u64 blocked_ns;
};

struct serial_step {
	struct interval time;
	/* Its length without the interruptions. */
	u64 net_ns;
	/* The one active thread and its process, or NULL and NO_ID. */
	const struct identity *identity;
	u32 process;
	/* The first MAX_BLOCKERS are given: the longest blocked, and among those the youngest. */
	u32 blocker_count;
	struct blocker blockers[MAX_BLOCKERS];
};

struct processes {
	/* The start of the recording, and the bounds and length of what is counted. */
	u64 origin_ns;
	struct interval time;
	u64 wall_ns;
	u64 cpu_ns;
	u64 concurrency_ns[CONCURRENCIES];
	/* In preorder, with siblings in order of appearance. */
	VEC(struct process) all;
	/* Longest first. */
	VEC(struct serial_step) steps;
	struct arena arena;
};

/* It was there all the time, as an idle daemon is. */
static inline bool process_is_resident(const struct process *process)
{
	return process->started_before && process->ended_after;
}

/* Takes a prepared filter. Zero `processes` beforehand, and deinit it even if this fails. */
MUST_CHECK struct error *processes_read(struct processes *processes, struct session *session,
					const struct filter *filter);
void processes_deinit(struct processes *processes);
