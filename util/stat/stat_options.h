/* What to count, where, and for how long. */
#pragma once

#include "util/event/control.h"
#include "util/event/target.h"

/* What gets a line of its own for each event. */
enum stat_split {
	SPLIT_NONE,
	SPLIT_CPU,
	SPLIT_CORE,
	SPLIT_DIE,
	SPLIT_SOCKET,
	SPLIT_NODE,
	SPLIT_THREAD,
};

struct stat_options {
	struct event_list events;
	struct target target;
	string_list cgroups;
	string_list cgroup_patterns;
	/* NULL, or the only kind of core to count on. */
	const char *cputype;
	bool one_group;
	bool no_merge;
	bool hybrid_merge;
	/* By event: itself, or the earlier one whose line also has its counts. */
	VEC(u32) merged_into;
	enum stat_split split;
	enum choice inherit;
	/* How many times -d was given. */
	u32 detail;
	bool no_events;
	/* Time is what most comparisons are about, so they have it unasked. */
	bool needs_duration;
	bool all_user;
	bool all_kernel;
	enum choice scale;
	struct control_options control;
	u64 timeout_ns;
	u64 interval_ns;
	u32 interval_count;
	/* With -I, the totals are wanted too. */
	bool summary;
	bool sync;
	/* NULL, or shell commands to run around each run. */
	const char *pre;
	const char *post;
};

extern const struct option_spec stat_option_table[];

/* Checks the options against each other, adds the default events and completes every attr. */
MUST_CHECK struct error *stat_options_settle(struct stat_options *options, bool has_command);
void stat_options_deinit(struct stat_options *options);

static inline bool stat_counts_command(const struct stat_options *options)
{
	return !target_has_tasks(&options->target) && !target_is_cpu_wide(&options->target);
}

static inline bool stat_event_has_line(const struct stat_options *options, size_t event)
{
	return options->merged_into.items[event] == event;
}
