/* What to count, where, and for how long. */
#pragma once

#include "util/event/event.h"
#include "util/event/target.h"

/* What gets a line of its own for each event. */
enum stat_split {
	SPLIT_NONE,
	SPLIT_CPU,
	SPLIT_CORE,
	SPLIT_DIE,
	SPLIT_SOCKET,
	SPLIT_THREAD,
};

struct stat_options {
	struct event_list events;
	struct target target;
	string_list cgroups;
	enum stat_split split;
	enum choice inherit;
	/* How many times -d was given. */
	u32 detail;
	bool no_events;
	bool all_user;
	bool all_kernel;
	enum choice scale;
	u64 delay_ns;
	u64 timeout_ns;
	u64 interval_ns;
	u32 interval_count;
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
