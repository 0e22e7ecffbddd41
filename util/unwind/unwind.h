/*
 * Turns a sample's user registers and its copy of the user stack into an ordinary call chain, for
 * x86-64 and arm64. Documentation/stacks.md describes the method. One thread uses an unwinder.
 *
 * A recorder asks for PERF_SAMPLE_CALLCHAIN, _REGS_USER and _STACK_USER. It leaves
 * exclude_callchain_user clear, so that the kernel's frame-pointer chain can carry a walk on past
 * the end of the copy, and sets sample_max_stack to perf_event_max_stack, so that a chain which the
 * kernel cut can be told from one that ended.
 */
#pragma once

#include "util/task/tasks.h"

/* The most user frames in a chain. Markers, kernel frames and CHAIN_TRUNCATED come on top. */
#define UNWIND_MAX_FRAMES UNWOUND_MAX_STACK

struct unwinder;

/*
 * The sample_regs_user to record with on an architecture, named as by uname: the instruction
 * pointer and the general registers, in any of which vfork, longjmp or hand-written code may keep
 * its frame. 0 if that architecture's stacks cannot be unwound.
 */
u64 unwind_register_mask(const char *arch);

/* `arch` is as above, or NULL. On an architecture that is not known, every stack is cut. */
struct unwinder *unwinder_create(struct tasks *tasks, const char *arch);
void unwinder_destroy(struct unwinder *unwinder);

static inline bool event_has_raw_stacks(const struct recorded_event *event)
{
	const u64 fields = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

	return (event->attr.sample_type & fields) == fields;
}

/*
 * The chain of a sample of such an event: the kernel's part as it was, PERF_CONTEXT_USER, the user
 * frames, and CHAIN_TRUNCATED unless the last of them is known to be the outermost. A task without
 * user registers has no user part. `thread` is from tasks_sampled_thread. The chain lasts until
 * the next call.
 */
struct chain unwinder_chain(struct unwinder *unwinder, struct thread *thread,
			    const struct record *sample);
