/*
 * Keeps threads that appear while we attach from being counted twice. Such a thread inherits the
 * counters that its parent had at that moment: all, some or none, and the kernel does not say
 * which. So it is given late counters of its own, and where a thread turns out to have two counters
 * for one event and CPU, only the records of the first to speak are kept.
 */
#pragma once

#include "util/base/intern.h"
#include "util/capture/origin.h"
#include "util/event/counters.h"

struct overlap_key {
	u32 tid;
	/* How often the tid has been given to a new thread. */
	u32 generation;
	u32 event;
	u32 cpu;
};

/* A zeroed overlap keeps everything. */
struct overlap {
	const struct counters *counters;
	size_t first_late;
	/* In the counters' order. */
	INTERN(u64) ids;
	INTERN(u32) tids;
	VEC(u32) generations;
	INTERN(struct overlap_key) keys;
	/* By key: the position of the counter whose records are kept. */
	VEC(u32) chosen;
};

/* The counters from position `first_late` on are the late ones. */
void overlap_init(struct overlap *overlap, const struct counters *counters, size_t first_late);
void overlap_deinit(struct overlap *overlap);
/* Removes the surplus records from a batch, in place. */
void overlap_filter(struct overlap *overlap, struct output *records);
