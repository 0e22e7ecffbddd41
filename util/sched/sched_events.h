/*
 * The scheduler's tracepoints, decoded by the formats that the recording stores. Field places and
 * task states differ between kernels, so nothing here assumes either.
 */
#pragma once

#include "util/data/record.h"
#include "util/data/tracepoint_print.h"

enum sched_event_kind {
	SCHED_EVENT_OTHER,
	SCHED_EVENT_SWITCH,
	/* In the waker's context, as the wakeup starts. */
	SCHED_EVENT_WAKING,
	/* Once the task is on a run queue, often in an interrupt on its own CPU. */
	SCHED_EVENT_WAKEUP,
	SCHED_EVENT_WAKEUP_NEW,
	SCHED_EVENT_RUNTIME,
	SCHED_EVENT_FORK,
	SCHED_EVENT_MIGRATE,
	SCHED_EVENT_KINDS,
};

/* A task that an event names. A tid always takes four bytes. */
struct task_fields {
	struct tracepoint_field tid;
	struct tracepoint_field comm;
};

struct sched_event {
	enum sched_event_kind kind;
	/* The one that is switched in, woken, charged, made or moved. */
	struct task_fields task;
	/* The one that is switched out, or the parent. */
	struct task_fields other;
	/* The state of the task switched out, the run time, or the CPU that the task goes to. */
	struct tracepoint_field value;
	/* The CPU that a task moves from; for a wakeup, whether it succeeded, on old kernels. */
	struct tracepoint_field extra;
	struct tracepoint_field current_tid;
	struct tracepoint_field context_flags;
	struct tep_event *format;
	/* Where the last of those fields ends. */
	size_t min_size;
};

enum leave_reason {
	LEAVE_SLEEPING,
	LEAVE_RUNNABLE,
	/* Runnable, but it may have been about to sleep, and so can still be woken. */
	LEAVE_INTERRUPTED,
	LEAVE_DEAD,
};

struct task_state {
	u64 value;
	/* As the kernel prints it: "S", "R+", "D|K". */
	const char *text;
	enum leave_reason reason;
};

/* A zeroed one is empty. */
struct sched_events {
	struct tracepoints *tracepoints;
	/* By the index of the recording's event. */
	VEC(struct sched_event) all;
	/* NULL for a kind that was not recorded. */
	const struct sched_event *of_kind[SCHED_EVENT_KINDS];
	/* Each value of prev_state met so far. */
	VEC(struct task_state) states;
	struct arena arena;
};

/* Fails, saying how to record, if the recording cannot show what the scheduler did. */
MUST_CHECK struct error *sched_events_init(struct sched_events *events,
					   const struct recording *recording);
void sched_events_deinit(struct sched_events *events);

/* The error for a recording that follows single tasks and not whole CPUs. */
NEW_ERROR struct error *sched_events_per_task_error(const struct recording *recording);

const struct task_state *sched_events_learn_state(struct sched_events *events,
						  struct raw_data fields, u64 value);

/* The state in which a switch's task leaves, given its prev_state. It lasts until the next call. */
static inline const struct task_state *sched_events_state(struct sched_events *events,
							  struct raw_data fields, u64 value)
{
	vec_for_each(state, &events->states)
		if (state->value == value)
			return state;
	return sched_events_learn_state(events, fields, value);
}
