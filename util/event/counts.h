/*
 * Reading counters. When there are more events than the PMU has counters, the kernel takes turns
 * with them, so a count comes with how long its event was enabled and how long it really ran.
 */
#pragma once

#include "util/event/counters.h"

/* The attr.read_format of a counter that is to be read here. */
#define COUNT_READ_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* In the kernel's layout. */
struct count {
	u64 value;
	u64 enabled_ns;
	u64 running_ns;
};

/* Within a visit: the count since it was opened. One that cannot be read has never run. */
static inline struct count counter_read(const struct counter *counter)
{
	struct count count;

	return read(counter->fd, &count, sizeof(count)) == sizeof(count) ? count : (struct count){};
}

static inline struct count count_since(struct count now, struct count before)
{
	return (struct count){ now.value - before.value, now.enabled_ns - before.enabled_ns,
			       now.running_ns - before.running_ns };
}

/* What the value would be had the event run for all the time that it was enabled. */
static inline double count_scaled(struct count count)
{
	if (!count.running_ns || count.running_ns >= count.enabled_ns)
		return (double)count.value;
	return (double)count.value * (double)count.enabled_ns / (double)count.running_ns;
}
