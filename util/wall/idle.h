/*
 * Idle threads are those that only wait for work, or for others to end. They would otherwise fill
 * every view of waiting, since each of them waits for as long as the recording lasts.
 */
#pragma once

#include "util/profile/filter.h"
#include "util/task/activity.h"

struct idle_threads {
	/* By thread index, for all of the session's threads. */
	bool *is_idle;
	/* Likewise: it sleeps for most of its time. */
	bool *is_timer;
	/* Of those that the filter keeps. */
	u64 count;
	u64 total_ns;
};

/* Waits that need not mean that anything is held up. */
static inline bool state_can_be_idle(u32 state)
{
	return state == WAIT_SLEEP || state == WAIT_CONDITION || state == WAIT_POLL ||
	       state == WAIT_JOIN;
}

/* At the end of a recording. With `show_all` none is idle.  */
struct idle_threads idle_threads_find(const struct activity *activity, const struct filter *filter,
				      bool show_all);
void idle_threads_deinit(struct idle_threads *idle);
