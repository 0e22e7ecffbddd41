/*
 * How many threads were active at each moment, and the stretches in which one or none was. A thread
 * is active while it runs or waits for a CPU. A stretch goes on over a brief interruption: one of
 * at most MAX_INTERRUPTION_NS that is also at most half as long as the part on either side of it.
 */
#pragma once

#include "util/base/intern.h"
#include "util/base/sort.h"

#define MAX_INTERRUPTION_NS (10 * NSEC_PER_MSEC)
#define MIN_STRETCH_NS NSEC_PER_MSEC

enum concurrency {
	ACTIVE_NONE,
	ACTIVE_ONE,
	ACTIVE_SEVERAL,
	CONCURRENCIES,
};

/* The end is outside it. */
struct interval {
	u64 start_ns;
	u64 end_ns;
};

/* In order, and apart from each other. */
typedef VEC(struct interval) interval_list;

struct stretch {
	struct interval time;
	/* Its length without the interruptions. */
	u64 net_ns;
	/* Of the one active thread, or NO_ID for none. */
	u32 identity;
};

/* Zeroed at first. */
struct serial {
	/* Keyed by time. Those that were only known afterwards are kept apart, to be sorted. */
	VEC(struct sort_item) changes, late_changes;

	/* The rest is set by serial_finish. Interruptions count as what they are in these sums. */
	u64 total_ns[CONCURRENCIES];
	/* By identity: how long it was the one. */
	VEC(u64) alone_ns;
	/* In order, apart from each other, and at least MIN_STRETCH_NS long. */
	VEC(struct stretch) stretches;
};

static inline u64 interval_length(struct interval interval)
{
	return interval.end_ns - interval.start_ns;
}

/* Of length 0 if they have nothing in common. */
static inline struct interval interval_overlap(struct interval a, struct interval b)
{
	u64 start_ns = MAX(a.start_ns, b.start_ns);
	u64 end_ns = MIN(a.end_ns, b.end_ns);

	return (struct interval){ start_ns, MAX(start_ns, end_ns) };
}

/* Each identity's changes must alternate, begin with becoming active, and not go back in time. */
static inline void serial_change(struct serial *serial, u64 time_ns, u32 identity, bool active)
{
	struct sort_item change = { time_ns, (u64)identity << 1 | active };

	if (serial->changes.count && time_ns < vec_last(&serial->changes)->key)
		vec_push(&serial->late_changes, change);
	else
		vec_push(&serial->changes, change);
}

/* Only the time inside the windows counts, and no stretch spans two of them. */
void serial_finish(struct serial *serial, const interval_list *windows);
void serial_deinit(struct serial *serial);
