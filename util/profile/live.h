/*
 * A profile of what is running now. Samples are counted as they arrive, into a snapshot. Taking it
 * starts the next one with only what is still of use: most of the samples, and the tasks that are
 * alive. So memory follows the recent past, however long the run.
 */
#pragma once

#include "util/capture/capture_options.h"
#include "util/profile/profile.h"

struct live_options {
	struct capture_options capture;
	struct symbol_options symbols;
	/* Without DETAIL_INLINE, DETAIL_LINE or DETAIL_BRANCH. */
	struct profile_options profile;
	u64 interval_ns;
	/* Keep no samples from one interval to the next. */
	bool zero;
};

/* It owns its tasks and its frames' names, and borrows the objects. */
struct snapshot {
	struct session session;
	struct profile profile;
	/* The same samples without chains, for annotation. */
	struct profile addresses;
	struct arena names;
};

enum live_state {
	LIVE_RUNNING,
	/* The tasks to measure have exited. Samples no longer fade. */
	LIVE_FINISHED,
	/* By a signal or an error, which live_close returns. */
	LIVE_STOPPED,
};

struct live;

/* As capture_open. Borrows the options. *live needs live_close even if this fails. */
MUST_CHECK struct error *live_open(struct live_options *options, struct live **live);
MUST_CHECK struct error *live_start(struct live *live);
MUST_CHECK struct error *live_close(struct live *live);

const struct live_options *live_options(const struct live *live);
enum live_state live_state(const struct live *live);
/* How long to wait before the first snapshot. */
u64 live_first_wait_ns(const struct live *live);

/* Holds back new records. A snapshot needs this, and so does listing or using the objects. */
void live_lock(struct live *live);
void live_unlock(struct live *live);

/* With `zero`, the next one starts without samples. */
struct snapshot *live_take(struct live *live, bool zero);
void snapshot_destroy(struct snapshot *snapshot);
