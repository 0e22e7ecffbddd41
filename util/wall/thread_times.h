/* Each thread's time in each state, from a profile of wall-clock time. */
#pragma once

#include "util/profile/profile.h"
#include "util/task/activity.h"

struct thread_time {
	/* The last under which it has any time. */
	const struct identity *identity;
	u64 total_ns;
	u64 state_ns[STATE_COUNT];
};

typedef VEC(struct thread_time) thread_time_list;

/* The longest first. Only time that the filter keeps is counted. */
thread_time_list thread_times(const struct profile *profile);
