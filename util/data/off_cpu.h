/*
 * How a recording holds the time that threads spent off a CPU. Besides its switch records it has
 * two events that the recorder makes up, both PERF_COUNT_SW_BPF_OUTPUT without raw data, as Linux
 * perf's is. Their samples have ip, tid, time, addr, cpu, period, callchain and weight.
 *
 * BLOCKED_EVENT. A sample is a stretch in which its thread did not run. Its time is the end of the
 * stretch, its period the length in nanoseconds, its cpu the one that the thread left, its weight
 * a wait_kind, and its addr the futex, or 0. The samples of a thread cover all its time off a CPU,
 * once, and each comes before the switch record that ends it. A long wait may come as several that
 * abut. Where the wakeup was seen, the rest of the wait is a WAIT_CPU of its own.
 *
 * WAKER_EVENT. A sample is the end of a wait on a futex, by the thread and stack that ended it.
 * Its period is the length of the whole wait, its addr the futex, and its weight the woken tid.
 */
#pragma once

#include "util/data/recording.h"

#define BLOCKED_EVENT "offcpu-time"
#define WAKER_EVENT "offcpu-waker"

/* The ip, and the one user frame, of a wait whose stack was not caught. Nothing can map it. */
#define CHAIN_UNCAUGHT ((u64)INT64_MAX - 1)
#define UNCAUGHT_NAME "[stack not caught]"

/* The numbers are stored in recordings. Readers take one that they don't know as WAIT_OTHER. */
enum wait_kind {
	/* Blocked in some other way, or in a way that was not seen. */
	WAIT_OTHER = 0,
	/* Preempted, woken or newly made, and not yet running. */
	WAIT_CPU = 1,
	/* A mutex or the like, a file lock, or a lock in the kernel. */
	WAIT_LOCK = 2,
	/* A transfer to or from a file, pipe or socket, or a page fault. */
	WAIT_IO = 3,
	/* For a time or a signal. */
	WAIT_SLEEP = 4,
	/* On any other futex: a condition variable, semaphore, barrier or parked thread. */
	WAIT_CONDITION = 5,
	/* For a descriptor to become ready: poll, select, epoll or accept. */
	WAIT_POLL = 6,
	/* For a thread or a child to end. */
	WAIT_JOIN = 7,
	WAIT_KINDS,
};

enum event_role {
	/* Its samples are taken while their thread runs. */
	ROLE_RUN,
	ROLE_WAIT,
	ROLE_WAKER,
	/* Linux perf's BLOCKED_EVENT, whose samples are untimed sums, and the like. */
	ROLE_NONE,
};

static inline enum event_role event_role(const struct recorded_event *event)
{
	const u64 fields = PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_PERIOD;
	const struct perf_event_attr *attr = &event->attr;

	if (LIKELY(attr->config != PERF_COUNT_SW_BPF_OUTPUT || attr->type != PERF_TYPE_SOFTWARE))
		return ROLE_RUN;
	if ((attr->sample_type & fields) != fields || !event->name)
		return ROLE_NONE;
	if (!strcmp(event->name, BLOCKED_EVENT))
		return ROLE_WAIT;
	return strcmp(event->name, WAKER_EVENT) ? ROLE_NONE : ROLE_WAKER;
}
