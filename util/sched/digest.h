/*
 * What the state machine needs of a scheduler event. Finding these fields is a long chain of loads
 * that depends on no state, so it is done for many samples at a time, on the reader's thread.
 */
#pragma once

#include "util/data/order.h"
#include "util/sched/sched_events.h"

/* Digests pass between the caches of two CPUs, so each fetches them this many ahead. */
#define DIGEST_DISTANCE 32

struct named_task {
	s32 tid;
	/* Never 0. While it stays the same, the name need not be read. A run time has 1. */
	u32 name_hash;
};

struct digest {
	u64 time_ns;
	/* The state of the task switched out, the run time, or the CPU that the task goes to. */
	u64 value;
	/* The tracepoint's fields. */
	const u8 *raw;
	/* As in sched_event. Where that has no other task, it is the one on the CPU, unnamed. */
	struct named_task task;
	struct named_task other;
	/* The sample's own, which are those of the recorder's namespace. */
	s32 pid;
	s32 tid;
	u16 raw_size;
	u16 cpu;
	u16 from_cpu;
	/* A sched_event_kind. SCHED_EVENT_OTHER is for a sample that tells nothing. */
	u8 kind;
	bool in_interrupt;
};

void digest_sample(const struct sched_events *events, const struct record *sample,
		   struct digest *digest);
/* A digester's function, whose context is the sched_events. It stops at a call chain. */
size_t digest_entries(const void *context, const struct recording *recording,
		      const struct order_entry *entries, size_t count, void *digests);
