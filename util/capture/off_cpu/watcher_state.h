/*
 * The inside of the watcher. watcher_rings.c follows the switch records and queues the threads that
 * need a look; watcher.c is the thread that takes the looks.
 */
#pragma once

#include <poll.h>
#include <stdatomic.h>

#include "util/base/clock.h"
#include "util/capture/off_cpu/switch_rate.h"
#include "util/capture/off_cpu/watcher.h"

struct watched {
	s32 pid;
	s32 tid;
	/* Of its latest switch. Rings are read one after another, and some of them twice. */
	u64 switch_ns;
	u32 looks_left;
	bool is_queued;
	bool is_gone;
	/* No switch record says that it is blocked, so a note has to, even without a stack. */
	bool is_doubted;
};

struct watcher {
	const struct capture *capture;
	const struct wait_plan *plan;
	pthread_t thread;
	/* Ends the thread's sleep. */
	int event_fd;
	atomic_bool stopping;

	/* The thread's own. */
	VEC(u64) read_to;
	VEC(struct pollfd) polls;
	struct output peeked;
	u8 *stack;
	bool has_warned;
	u64 last_young_look_ns;
	/* The events that sample switches and wakeups are on. */
	bool is_sampling;
	/* It has just taken the CPU from a measured thread. */
	bool shares_cpu;

	/* Guards the rest, and the tails of the rings. */
	pthread_mutex_t lock;
	INTERN(s32) tids;
	VEC(struct watched) threads;
	VEC(u32) queue;
	struct output notes;
	u64 last_tick_ns;
	bool saw_blocking;
	struct switch_rate rate;
	/* During a drain: 0, or when a ring filled up. */
	u64 gap_ns;
};

static inline u64 watcher_now_ns(const struct watcher *watcher)
{
	return clock_ns(watcher->plan->clock);
}

/* Whether the stacks of waits are left to us. */
static inline bool watcher_must_look(const struct watcher *watcher)
{
	return !watcher->plan->samples_stacks || watcher->rate.is_high;
}

/* These need the lock while the thread runs. */
struct watched *watcher_meet(struct watcher *watcher, s32 pid, s32 tid);
void watcher_enqueue(struct watcher *watcher, struct watched *thread, u32 looks);
void watcher_doubt(struct watcher *watcher, struct watched *thread);
void watcher_add_note(struct watcher *watcher, enum note_type type, u64 time_ns, u64 other_ns);

/* Takes the lock. Returns whether a thread has blocked since the last call. */
bool watcher_read_ahead(struct watcher *watcher);
