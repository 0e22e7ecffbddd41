/* The changes to run queues, in a temporary file, so that they can be gone through again. */
#pragma once

#include "util/sched/sched.h"

enum logged_kind {
	/* `task` gets the CPU from `other`. The second kind ends a wait that counts. */
	LOGGED_SWITCH,
	LOGGED_SWITCH_AFTER_WAIT,
	/* `task` starts to wait for the CPU, woken by `other` or by NO_ID. */
	LOGGED_WAKEUP,
	/* `task` moves to the CPU. */
	LOGGED_MIGRATION,
};

/* Tasks are indexes. */
struct logged_step {
	u64 time_ns;
	u32 task;
	u32 other;
	u16 cpu;
	u8 kind;
	/* In a switch: `other` goes straight back into the queue. */
	bool preempts;
} __attribute__((packed));

struct step_log {
	struct output file;
	struct logged_step batch[2048];
};

MUST_CHECK struct error *step_log_create(struct step_log **log);
void step_log_destroy(struct step_log *log);

void step_log_add(struct step_log *log, const struct sched_step *step);
/* Calls `visit` for each step in turn. */
MUST_CHECK struct error *
step_log_replay(struct step_log *log, void (*visit)(void *context, const struct logged_step *step),
		void *context);
