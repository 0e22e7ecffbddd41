/*
 * The one state machine behind every scheduler view. It reads a session, keeps each thread's atom
 * and totals, and hands out the steps that views show. Its memory follows the number of tasks.
 *
 * Where events are lost or missing, the atom ends as a gap. It is counted, and gives no delay.
 */
#pragma once

#include "util/sched/digest.h"
#include "util/sched/sched_tasks.h"
#include "util/task/session.h"

enum step_kind {
	STEP_SWITCH,
	STEP_WAKEUP,
	STEP_MIGRATE,
};

struct sched_step {
	enum step_kind kind;
	/* NULL unless the sample has a call chain. */
	const struct record *record;
	u64 time_ns;
	u32 cpu;
	/* The filter keeps this time and CPU. */
	bool selected;
	/* The task that is switched in, woken or moved, with its atom as it is afterwards. */
	struct task_atoms *task;
	/* The task that was on the CPU. */
	struct task_atoms *current;
	union {
		struct {
			/* The atom that ends as `current` leaves, and the state it leaves in. */
			struct work_atom finished;
			const char *state;
		};
		struct {
			/* This wakeup has been handed out before, when it started. */
			bool is_repeat;
			/* The task's wait, if it has one, counts from this event. */
			bool starts_wait;
		};
		struct {
			u32 from_cpu;
			u32 to_cpu;
		};
	};
};

struct sched {
	struct session *session;
	const struct filter *filter;
	/* The name of the program that made the recording, or "". */
	const char *recorder;
	struct sched_events events;
	struct sched_tasks tasks;
	struct sched_step step;
	/* The digests that are still to be followed, and room for that of a sample that came whole.
	 */
	const struct digest *next;
	const struct digest *end;
	struct digest single;
	bool has_chains;
	/* At the times and CPUs that the filter keeps. */
	u64 gaps;
	/* LOST records so far, and the number of the last that named no CPU. */
	u64 losses;
	u64 last_loss_anywhere;
	u64 switches;
	/* Switches whose outgoing task was not the last to come in. */
	u64 broken_switches;
	bool idle_ever_left;
};

/* The sched must be zeroed beforehand, and needs sched_deinit even if this fails. */
MUST_CHECK struct error *sched_init(struct sched *sched, struct session *session,
				    const struct filter *filter);
void sched_deinit(struct sched *sched);

/* Sets *step to the next one, which lasts until the next call, or to NULL at the end. */
MUST_CHECK struct error *sched_next(struct sched *sched, const struct sched_step **step);
/* Says how many gaps there were, if any. */
void sched_warn(const struct sched *sched);
