/* The first half of making a profile: samples become weights on stacks of locations. */
#pragma once

#include "util/profile/callers.h"
#include "util/profile/focus.h"
#include "util/profile/leaves.h"
#include "util/profile/profile.h"
#include "util/unwind/chains.h"

struct sample_counter {
	struct profile *profile;
	struct locations locations;
	struct stack_builder builder;

	/* For each identity, 1 + the identity that stands for it, or 0 if it is not yet known. */
	VEC(u32) stand_ins;
	INTERN(const char *) comms;
	VEC(u32) identity_of_comm;
	VEC(u32) root_of_context;
	/* What the last sample belonged to. */
	const struct recorded_event *event;
	u32 identity;
	struct context context;
	u32 root;
	struct weight *total;
	bool is_unwound;
	/* The stack or the sampled address must be taken from a chain. */
	bool reads_chain;
	u32 block;
	/* The samples so far, and how many there will be at the end of the block. */
	u64 block_progress;
	u64 block_end;
	struct callers callers;
	struct chains chains;
	struct leaves leaves;
	/* With DETAIL_TIME, samples cannot be summed first, and wait here instead. */
	struct tip timed[LEAF_BATCH_SIZE];
	size_t timed_count;
	u32 kept_count;
	struct focus focus;
	/* The location that stands for a stack which was not caught, or NO_ID until one is met. */
	u32 uncaught;
	/* The location that stacks hang under, or NO_ID; the tickets of roots with one on top. */
	u32 outermost;
	INTERN(u64) topped_roots;
	VEC(u32) ticket_of_topped;
	/* By thread, or NULL: those that get no tree. The counter frees it. */
	bool *dropped_threads;
};

struct sample_counter *counter_create(struct profile *profile);
void counter_destroy(struct sample_counter *counter);

/* Counts the rest of the profile's session. */
MUST_CHECK struct error *counter_read(struct sample_counter *counter);
/* Or counts one record, which the session has just followed. */
void counter_add(struct sample_counter *counter, const struct record *record);
/* Or samples that were counted before. The ids of their locations come outermost first. */
void counter_add_stack(struct sample_counter *counter, struct context context, const u32 *locations,
		       size_t count, struct weight weight);
/* Or one sample, of any time and CPU, with a location under its stack unless that is NO_ID. */
void counter_add_under(struct sample_counter *counter, const struct record *sample, u32 outermost);
/*
 * Or, under DETAIL_TIPS, only the stacks that turn out to matter: the first finds a sample's stack
 * as the thread's maps are now, and the second adds one and gives its index in node_of_tip.
 */
struct tip counter_locate(struct sample_counter *counter, const struct record *sample);
u32 counter_keep(struct sample_counter *counter, struct tip tip);
/* After the last of those. */
void counter_flush(struct sample_counter *counter);

/* The location of a profile_marker. */
u32 counter_marker(struct sample_counter *counter, const char *name);

/* The samples that follow belong to this block. Not with DETAIL_BLOCK. */
static inline void counter_enter_block(struct sample_counter *counter, u32 block)
{
	if (block != counter->block)
		counter->identity = NO_ID;
	counter->block = block;
}
