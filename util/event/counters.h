/*
 * Open events. A counter is one event on one thread and one CPU. An event's first open settles its
 * attr and name: a raw code stands in for a generic event, a clock for cycles, and an ordinary user
 * measures user space only.
 */
#pragma once

#include "util/base/parse.h"
#include "util/event/event.h"

/* In place of a thread: everything that runs on the CPU. */
#define ALL_TASKS (-1)
/* In place of a CPU, when counting: wherever the thread runs. */
#define ANY_CPU UINT32_MAX

struct counter {
	int fd;
	/* The position in the event list. */
	u32 event;
	u32 cpu;
	/* What the kernel calls it in records. Counters that tasks inherit from it share it. */
	u64 id;
};

struct counters {
	struct event_list *events;
	VEC(struct counter) all;
	/* By event: it has been opened, so its attr may no longer change. */
	bool *settled;
	u64 max_fd;
	/* For perf stat: nothing stands in for an absent event, which is marked unsupported. */
	bool only_counting;
};

/* Also raises this process's limit on open files as far as it goes. */
void counters_init(struct counters *counters, struct event_list *events);
void counters_deinit(struct counters *counters);

/*
 * Opens the group that event `leader` leads. A thread that has exited is passed over, as is a CPU
 * that the group's PMU is not on.
 */
MUST_CHECK struct error *counters_open_group(struct counters *counters, size_t leader, s32 tid,
					     const number_set *cpus);
void counter_enable(const struct counter *counter);
void counter_disable(const struct counter *counter);
/* The records that did not fit in its ring. 0 unless the read_format has ID, LOST and no times. */
u64 counter_read_lost(const struct counters *counters, const struct counter *counter);

/* Whether a hardware or cache event would open, as itself or by its raw code, given privileges. */
bool kernel_has_event(u32 type, u64 config);
/* Whether this user may open the event on a thread of its own. */
bool kernel_permits(struct perf_event_attr attr);
/* False if the running kernel is too old to know some flag of `attr`, whose event is ignored. */
bool kernel_knows_flags(struct perf_event_attr attr);
