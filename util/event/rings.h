/* The kernel's ring buffers: one for each CPU, shared by all the counters on it. */
#pragma once

#include "util/base/output.h"
#include "util/event/counters.h"

struct ring {
	struct perf_event_mmap_page *control;
	u32 cpu;
	/* The counter to poll. Any on the CPU will do, until its tasks have all exited. */
	size_t watched;
};

struct rings {
	const struct counters *counters;
	VEC(struct ring) all;
	/* The bytes of data in each. */
	size_t size;
	/* A ring has been found without room for the longest record. */
	bool filled_up;
};

/*
 * Maps rings of `size` bytes, a power of two and at least a page, or of the largest smaller size
 * that this user may lock in memory.
 */
MUST_CHECK struct error *rings_map(struct rings *rings, const struct counters *counters,
				   size_t size);
void rings_deinit(struct rings *rings);

/* Moves the whole records that each ring holds to `out`, one ring after another. */
void rings_drain(struct rings *rings, struct output *out);
/* The descriptor to poll for a ring, or -1 when none of its tasks is left. */
int ring_poll_fd(const struct rings *rings, const struct ring *ring);
/* Moves on to the ring's next counter, after that descriptor has hung up. */
void ring_watch_next(const struct rings *rings, struct ring *ring);
