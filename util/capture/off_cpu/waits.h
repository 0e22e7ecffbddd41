/*
 * Makes the samples of util/data/off_cpu.h from a live capture's records, taken in time order. Only
 * time that a thread is known to have spent off a CPU becomes a wait: where switch records may be
 * missing, threads are forgotten until they switch again or the watcher finds them blocked.
 */
#pragma once

#include "util/capture/off_cpu/wait_plan.h"
#include "util/unwind/unwind.h"

struct waits;

struct wait_totals {
	/* The switches out, and those among them that came with a sample of the stack. */
	u64 switches;
	u64 sampled_switches;
};

struct waits *waits_create(const struct wait_plan *plan, struct tasks *tasks,
			   struct unwinder *unwinder);
/* Takes NULL too. */
void waits_destroy(struct waits *waits);

/* Returns whether the record belongs in the file. If so, it follows the samples that it gave. */
bool waits_follow(struct waits *waits, const struct record *record);
/* Takes one of the samples that the last record gave. False when none is left. */
bool waits_next(struct waits *waits, struct record *sample);
const struct wait_totals *waits_totals(const struct waits *waits);

/* Shortens a sample of BLOCKED_EVENT to what lies after a time. */
void wait_sample_clip(u8 *sample, u64 start_ns);
