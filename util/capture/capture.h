/*
 * The live pipeline. The calling thread only drains the rings and watches for the end. A second
 * thread takes the batches in turn through the stages that may be slow, and gives them to a sink:
 *
 *	rings -> backlog -> overlap filter -> totals -> sink
 *
 * Its first batch is empty, and the next holds the records for what was already running.
 */
#pragma once

#include <stdatomic.h>

#include "util/capture/backlog.h"
#include "util/capture/capture_options.h"
#include "util/capture/off_cpu/wait_plan.h"
#include "util/capture/overlap.h"
#include "util/data/recording.h"
#include "util/event/rings.h"
#include "util/event/workload.h"

/* The smallest ring that keeps up with copies of the stack at the default size and rate. */
#define FULL_RATE_RING_SIZE ((size_t)4 << 20)

/* Called on the second thread. It may take the batch's records. An error ends the capture. */
struct capture_sink {
	struct error *(*consume)(void *context, struct batch *batch);
	void *context;
};

struct capture_totals {
	u64 samples;
	/* Records of any type that did not fit in a ring. */
	u64 lost;
	/* Samples that the kernel or the hardware dropped for reasons of its own. */
	u64 dropped;
	u64 throttles;
};

/* For a capture that must be unbroken: where the one stretch of time that it records lies. */
enum stretch {
	STRETCH_AHEAD,
	STRETCH_ON,
	STRETCH_OVER,
};

/* A zeroed capture may be passed to capture_deinit. */
struct capture {
	struct capture_options *options;
	struct counters counters;
	struct rings rings;
	struct workload workload;
	/* The position of the event that reports names and maps. */
	size_t tracker;
	/* How many events the user asked for. The helpers follow them. */
	size_t asked_events;
	/* Zeroed without --off-cpu. */
	struct wait_plan waits;
	/* The user's events, then any for waits. The tracker's records pass as the first's. */
	struct recording recording;
	/* The workload, if it is what is measured. Otherwise 0. */
	s32 measured_pid;
	/* The workload in any case, even after it has been reaped. */
	s32 command_pid;
	struct overlap overlap;
	/* If set before capture_run, that appends FEATURE_ARGUMENTS to it. */
	struct output *arguments;
	/* 0 until the signals that end a run are blocked and sent here. */
	int signal_fd;
	struct control control;
	enum stretch stretch;
	/* A part is to end now, and when the next must. */
	bool wants_cut;
	u64 cut_due_ns;
	/* Any thread may set this to end the run. */
	atomic_bool should_stop;
	/* After capture_run: the workload's exit code, or minus the signal that ended the run. */
	int status;
	struct capture_totals totals;
};

/*
 * Opens the events of `options` and completes their attrs and names. `command` may be empty; it is
 * forked but not yet run. From here on SIGINT, SIGTERM and SIGHUP end the run, not the process.
 */
MUST_CHECK struct error *capture_open(struct capture *capture, struct capture_options *options,
				      char **command, bool stdout_taken);
/* Also ends the command if it still runs. */
void capture_deinit(struct capture *capture);

/* Starts the events and the command. */
MUST_CHECK struct error *capture_start(struct capture *capture);
/* Runs until the command or all the target's tasks have ended, or a signal comes. */
MUST_CHECK struct error *capture_run(struct capture *capture, struct capture_sink sink);

/* Returns true, having set the status, if a signal or the command's exit has ended the run. */
bool capture_take_signals(struct capture *capture);

/* NULL without --off-cpu. */
static inline const struct wait_plan *capture_waits(const struct capture *capture)
{
	return capture->options->off_cpu ? &capture->waits : NULL;
}

/* Stops all events, the helpers too. */
void capture_disable(const struct capture *capture);
