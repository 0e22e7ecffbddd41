/*
 * The kernel's ring buffers. Each CPU has two: a small one for the tracker, the event that reports
 * names and maps, and one that all the other counters on it share. Recording waits adds a third.
 */
#pragma once

#include "util/base/output.h"
#include "util/event/counters.h"
#include "util/event/obstacle.h"

struct ring {
	struct perf_event_mmap_page *control;
	u32 cpu;
	enum ring_use use;
	/* The position of the counter that it is mapped through. */
	size_t owner;
	/* The counter to poll. Any of its own will do, until its tasks have all exited. */
	size_t watched;
	/* That counter's descriptor, or -1 when none of the ring's tasks is left. */
	int poll_fd;
};

struct rings {
	const struct counters *counters;
	VEC(struct ring) all;
	/* The bytes of data in each ring that takes samples. */
	size_t size;
	/* A ring has been found without room for the longest record. */
	bool filled_up;
	/* Holds a record that wraps around the end of its ring. */
	struct output joined;
};

/*
 * Maps rings of `size` bytes, a power of two and at least a page, or of the largest smaller size
 * that this user may lock in memory.
 */
MUST_CHECK struct error *rings_map(struct rings *rings, const struct counters *counters,
				   size_t size);
void rings_deinit(struct rings *rings);
/* Why they could not be mapped at that size. */
struct obstacle rings_obstacle(const struct rings *rings, size_t size);

/* Appends as much of a record to `out` as is wanted. */
typedef void record_copier(void *context, struct output *out, const u8 *record);

/* Moves the records that each ring holds to `out`, ring by ring, through `copy` if not NULL. */
void rings_drain(struct rings *rings, struct output *out, record_copier *copy, void *context);
/*
 * Copies the records from a position on, if their types are bits in `types`, and leaves them in the
 * ring. Returns the position after them. The ring may not be drained meanwhile.
 */
u64 ring_peek(const struct ring *ring, u64 position, u32 types, struct output *out);
void ring_discard(const struct ring *ring);
size_t ring_room(const struct ring *ring);
/* Moves on to a counter that still has a task, after poll_fd has hung up. */
void ring_watch_next(const struct rings *rings, struct ring *ring);
