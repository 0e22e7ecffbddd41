/* The events that a command was asked to measure, in the order given. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/arena.h"
#include "util/base/options.h"

/* Times that perf stat takes itself, without a counter. */
enum tool_event {
	TOOL_NONE,
	TOOL_DURATION_TIME,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
};

/* An event that has the same type and config on every machine. */
struct generic_event {
	const char *name;
	/* NULL, or another name in common use. */
	const char *alias;
	/* NULL for cache events, whose names say it all. */
	const char *description;
	u32 type;
	u64 config;
};

/* What an event's own terms ask of sampling. These override the options, unless they are 0. */
struct sampling_terms {
	u64 period;
	u64 frequency_hz;
	enum choice call_chains;
	u16 max_stack;
};

/* Which of a CPU's ring buffers an event writes to. */
enum ring_use {
	RING_SAMPLES,
	/* Names and maps. */
	RING_TRACKER,
	/* The stacks at switches and wakeups, a flood of which must cost no other record. */
	RING_WAIT_STACKS,
	/* Only there to be polled. It is never drained. */
	RING_BELL,
	RING_USES,
};

struct event {
	/* With its modifiers, as in "cycles:u". */
	const char *name;
	/* NULL, or the letters that end the name. */
	const char *modifiers;
	struct perf_event_attr attr;
	struct sampling_terms terms;
	/* NULL, or the generic event that a raw or hybrid attr stands for. */
	const struct generic_event *generic;
	/* NULL, or for a raw code that this CPU's table knows, a name such as "branch-misses". */
	const char *generic_name;
	/* NULL, or the PMU that it was named on or split to, as in "cpu_atom". */
	const char *pmu;
	/*
	 * NULL, or for one of the events that a name gave on several PMUs, that name without its
	 * modifiers. They all have the same pointer. `is_per_core`: the PMUs are kinds of core.
	 */
	const char *shared_name;
	bool is_per_core;
	/* The only CPUs that its PMU counts on, or empty for all. The list's arena owns them. */
	number_set cpus;
	/* A count times `scale` is in `unit`, which is NULL for a plain number. */
	double scale;
	const char *unit;
	/* A tracepoint's folder and name in tracefs. Both NULL for other events. */
	const char *system;
	const char *tracepoint;
	/* NULL, or a condition on a tracepoint's fields. */
	const char *filter;
	/* NULL, or the only cgroup to measure. */
	const char *cgroup;
	/* How many events before this one its group starts. A group's events are consecutive. */
	u32 group_position;
	/* For a leader, the events in its group, itself included; otherwise 0. */
	u32 group_size;
	const char *group_name;
	/* The user chose among user, kernel and hypervisor, so the choice may not be narrowed. */
	bool levels_chosen;
	/* A name= term named it. */
	bool is_renamed;
	/* Settle for the highest precise_ip that the PMU has. */
	bool most_precise;
	/* Samples carry the counts of the whole group. */
	bool sample_read;
	/* The command chose this event, so a stand-in needs no warning. */
	bool is_default;
	/* The recorder added it for its own ends. -D does not delay it. */
	bool is_helper;
	/* It is opened enabled, whatever the attr says: see counters_await_forks. */
	bool starts_running;
	/* -F and -c do not apply to it. */
	bool takes_every_hit;
	/* The recorder drops its own samples of it. */
	bool excludes_perf;
	/* Counting passed it over, because the machine does not have it. */
	bool unsupported;
	enum tool_event tool;
	enum ring_use ring;
	/* Its PMU counts for a whole package, and cannot follow a task. */
	bool cpu_wide_only;
};

/* A zeroed list is empty. */
struct event_list {
	struct event *items;
	size_t count;
	size_t capacity;
	/* Where the events of the last -e begin. */
	size_t last_option;
	/* Holds the events' strings. */
	struct arena arena;
};

static inline void event_list_deinit(struct event_list *events)
{
	arena_deinit(&events->arena);
	vec_deinit(events);
}

/* Whether it counts this generic event, in whatever way its attr says that. */
static inline bool event_is(const struct event *event, u32 type, u64 config)
{
	if (event->generic)
		return event->generic->type == type && event->generic->config == config;
	return event->attr.type == type && event->attr.config == config;
}
