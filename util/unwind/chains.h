/*
 * The call chain of any sample, however it was recorded: by the kernel, in branch records, or as a
 * raw stack. A raw stack is unwound only when its chain is asked for.
 */
#pragma once

#include "util/data/chain.h"
#include "util/unwind/unwind.h"

/* Zeroed at first. */
struct chains {
	chain_buffer buffer;
	struct unwinder *unwinder;
};

/* `thread` is from tasks_sampled_thread. The chain lasts until the next call or record. */
static inline struct chain chains_read(struct chains *chains, struct tasks *tasks,
				       struct thread *thread, const struct record *sample)
{
	if (LIKELY(!event_has_raw_stacks(sample->event)))
		return sample_chain(sample, &chains->buffer);
	if (!chains->unwinder)
		chains->unwinder = unwinder_create(
			tasks, recording_string(tasks->mappings.recording, FEATURE_ARCH));
	return unwinder_chain(chains->unwinder, thread, sample);
}

static inline void chains_deinit(struct chains *chains)
{
	vec_deinit(&chains->buffer);
	unwinder_destroy(chains->unwinder);
}
