/*
 * Open events. A counter is one event on one thread and one CPU. An event's first open settles its
 * attr and name: a raw code stands in for a generic event, a clock for cycles, and an ordinary user
 * measures user space only.
 *
 * When descriptors run out, the counters opened so far move to a shelf. A counter's descriptor is
 * therefore good only within counters_visit, unless the counter owns a ring.
 */
#pragma once

#include "util/base/parse.h"
#include "util/event/event.h"
#include "util/event/shelf.h"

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
	/* It is the first of its group to have opened. */
	bool leads;
	/* NULL while it is in the process's own table. */
	struct shelf *shelf;
	/* The position of the first counter for its ring. That one is open in every later table. */
	size_t ring_owner;
};

struct counters {
	struct event_list *events;
	VEC(struct counter) all;
	/* By event: it has been opened, so its attr may no longer change. */
	bool *settled;
	u64 max_fd;
	/* The counters before this position are on shelves. */
	size_t shelved;
	/* NULL until a shelf is needed. */
	struct hatch *hatch;
	/* By CPU and ring_use: 1 more than the position of the ring's owner, or 0. */
	VEC(size_t) ring_owners;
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
/* Once all are open: sees to it that they take no more than half of the process's descriptors. */
void counters_leave_room(struct counters *counters);

/* Returns true to end the visit. It may be called on another thread, while the caller waits. */
typedef bool counter_visitor(void *context, const struct counter *counter);

/* Visits counters in order from a position. Returns where that ended, or their number. */
size_t counters_visit(const struct counters *counters, size_t from, counter_visitor *visit,
		      void *context);
/* A new descriptor for a counter, in the process's own table, or -1. */
int counter_duplicate(const struct counters *counters, const struct counter *counter);

/* These two work anywhere, but outside a visit each may have to wait for another thread. */
void counter_enable(const struct counter *counter);
void counter_disable(const struct counter *counter);
/*
 * A task that is made while counters are enabled or disabled can inherit their state from before,
 * and pass it on even to its parent. This gives such forks time to end, and says whether there can
 * have been any. The caller then enables or disables again.
 */
bool counters_await_forks(const struct counters *counters);
/*
 * Within a visit: the records that did not fit in its ring. 0 unless the read_format has ID, LOST
 * and no times.
 */
u64 counter_read_lost(const struct counters *counters, const struct counter *counter);

/* Whether a hardware or cache event would open, as itself or by its raw code, given privileges. */
bool kernel_has_event(u32 type, u64 config);
/* Whether this user may open the event on a thread of its own. */
bool kernel_permits(struct perf_event_attr attr);
/* The same for all that runs on a CPU. */
bool kernel_permits_on_cpu(struct perf_event_attr attr, int cpu);
/* False if the running kernel is too old to know some flag of `attr`, whose event is ignored. */
bool kernel_knows_flags(struct perf_event_attr attr);
