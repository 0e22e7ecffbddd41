/*
 * The events behind --off-cpu. Switch records give every wait its length. Its stack comes from a
 * sample at the switch where this user may measure the kernel, and otherwise from the watcher.
 * Those samples, and the recorder's notes to itself, pass through the batches to waits.h, which
 * puts the samples of util/data/off_cpu.h in their place.
 */
#pragma once

#include "util/capture/capture_options.h"
#include "util/capture/off_cpu/wait_cause.h"
#include "util/data/recording.h"
#include "util/data/tracepoints.h"
#include "util/event/counters.h"

enum note_type {
	/* Its thread was found blocked in `call`, in a look that began at `other_ns`. */
	NOTE_BLOCKED,
	/* Time has passed. */
	NOTE_TICK,
	/* Switch records may be missing from here until `other_ns`. */
	NOTE_GAP,
	/* Waits count from here on. */
	NOTE_START,
	/* A part of the recording ends here. */
	NOTE_CUT,
	NOTE_END,
};

struct note {
	enum note_type type;
	bool is_kernel_thread;
	u64 other_ns;
	struct call call;
};

/* The part of a blocked thread that an unwinder needs. */
struct user_stack {
	u64 ip;
	u64 sp;
	const u8 *bytes;
	size_t size;
};

struct wait_plan {
	/* Otherwise the watcher looks for them. */
	bool samples_stacks;
	/* It also does so while switches come too fast to sample cheaply. */
	bool limits_cost;
	/* Every thread that a measured one makes is measured too. */
	bool follows_forks;
	bool is_cgroup;
	bool user_frames_only;
	u32 stack_size;
	clockid_t clock;
	/* In a wakeup's raw data. */
	struct tracepoint_field woken_tid;
	/* The position in the event list of the first event that the user did not ask for. */
	size_t first_helper;
	/* From when no switch is missed, and from when waits count unless a note says. */
	u64 enabled_ns;
	u64 start_ns;

	/* In the capture's recording. Those from `notes` on stay out of the file. */
	const struct recorded_event *blocked;
	const struct recorded_event *waker;
	const struct recorded_event *notes;
	/* These may be NULL, as is `waker` without wakeups. */
	const struct recorded_event *stacks;
	const struct recorded_event *wakeups;
	const struct recorded_event *futex_calls;
};

/* Checks the options, and sets those that --off-cpu implies. */
MUST_CHECK struct error *wait_plan_imply(struct capture_options *options);
/* Appends the helper events to the user's. */
MUST_CHECK struct error *wait_plan_add_events(struct wait_plan *plan,
					      struct capture_options *options, u32 stack_size);
/* Adds the events to a recording that has the user's, and the ids of the helpers' counters. */
MUST_CHECK struct error *wait_plan_describe(struct wait_plan *plan, const struct counters *counters,
					    struct recording *recording);

/* Appends a sample of `notes`. `stack` may be NULL. */
void put_note(struct output *out, const struct wait_plan *plan, struct sample_id id,
	      const struct note *note, const struct user_stack *stack);
struct note note_of(const struct record *sample);

/* `plan` may be NULL. */
static inline bool event_is_hidden(const struct wait_plan *plan, const struct recorded_event *event)
{
	return plan && event && event->index >= plan->notes->index;
}
