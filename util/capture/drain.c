/* The thread that drains the rings. It waits for nothing but them, signals and the clock. */
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <time.h>

#include "util/base/clock.h"
#include "util/capture/delivery.h"
#include "util/capture/exec_watch.h"
#include "util/capture/off_cpu/watcher.h"
#include "util/capture/raw_stacks.h"
#include "util/capture/sampling.h"
#include "util/capture/steering.h"

/* The longest that a record waits in a ring. A sink may hold it for as long again. */
#define DRAIN_INTERVAL_NS (250 * NSEC_PER_MSEC)
/*
 * A record gets its time before it appears in a ring, and a virtual CPU can stall in between. A
 * round ends only with a pass that began this long after the last round ended.
 */
#define SHORTEST_ROUND_NS (100 * NSEC_PER_MSEC)
/* Beyond this the rings are left to fill, so that the kernel counts what is lost. */
#define MAX_BACKLOG_BYTES ((size_t)256 << 20)
/* Beyond this the stacks of waits are given up, so that their lengths are not. */
#define MAX_BACKLOG_FOR_STACKS (MAX_BACKLOG_BYTES / 4)

/* The shortest that the scheduler grants, and enough for a pass over the rings. */
#define SHORT_SLICE_NS (100 * NSEC_PER_USEC)

struct drain {
	struct capture *capture;
	struct delivery delivery;
	/* One for each ring, then the signals and the control channel. */
	struct pollfd *polls;
	u64 round_start_ns;
	bool round_has_records;
	bool last_pass_had_records;
	/* NULL unless samples have stacks to trim. */
	record_copier *copy;
	struct decoder decoder;
	/* NULL without --off-cpu. */
	struct watcher *watcher;
	/* NULL unless arguments are wanted. */
	struct exec_watch *execs;
	/* For the next batch. */
	struct output notes;
};

static void copy_trimmed(void *context, struct output *out, const u8 *bytes)
{
	struct decoder *decoder = context;
	struct record record;

	if (decode_record(decoder, bytes, record_event(decoder->recording, bytes), &record))
		put_trimmed_record(out, &record);
}

static void take_records(struct drain *drain, struct output *records)
{
	struct rings *rings = &drain->capture->rings;

	if (!drain->watcher) {
		rings_drain(rings, records, drain->copy, &drain->decoder);
		return;
	}
	if (backlog_bytes(&drain->delivery.backlog) > MAX_BACKLOG_FOR_STACKS)
		vec_for_each(ring, &rings->all)
			if (ring->use == RING_WAIT_STACKS)
				ring_discard(ring);
	watcher_begin_drain(drain->watcher);
	rings_drain(rings, records, drain->copy, &drain->decoder);
	watcher_end_drain(drain->watcher, records);
}

static void drain_rings(struct drain *drain, bool ends_part)
{
	struct batch batch = { .records = output_take(&drain->notes), .ends_part = ends_part };
	bool round_is_due = clock_ns(CLOCK_MONOTONIC) - drain->round_start_ns >= SHORTEST_ROUND_NS;

	take_records(drain, &batch.records);
	if (drain->execs)
		exec_watch_pass(drain->execs, &batch.records);

	bool has_records = output_size(&batch.records);

	drain->round_has_records |= has_records;
	batch.ends_round = round_is_due && drain->round_has_records;
	if (batch.ends_round) {
		drain->round_start_ns = clock_ns(CLOCK_MONOTONIC);
		drain->round_has_records = false;
	}
	/* An empty pass tells the sink that nothing older than the last one is still to come. */
	if (batch.ends_round || ends_part || has_records || drain->last_pass_had_records)
		backlog_push(&drain->delivery.backlog, batch);
	drain->last_pass_had_records = has_records;
}

/* A sink passes a batch's records on only when it has the next. */
static void cut_part(struct drain *drain)
{
	drain->capture->wants_cut = false;
	steering_note(drain->capture, NOTE_CUT, &drain->notes);
	drain_rings(drain, false);
	drain_rings(drain, true);
}

static int longest_wait_ms(const struct capture *capture)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);
	u64 wait_ns = MIN(MAX(steering_due_ns(capture), now_ns) - now_ns, DRAIN_INTERVAL_NS);

	return (int)((wait_ns + NSEC_PER_MSEC - 1) / NSEC_PER_MSEC);
}

/* Returns false once every measured task has exited. */
static bool wait_for_rings(struct drain *drain)
{
	struct rings *rings = &drain->capture->rings;
	size_t count = rings->all.count;
	bool tasks_left = false;

	for (size_t i = 0; i < count; i++) {
		if (rings->all.items[i].use == RING_BELL) {
			drain->polls[i].fd = -1;
			continue;
		}
		if (drain->polls[i].revents & (POLLHUP | POLLERR))
			ring_watch_next(rings, &rings->all.items[i]);
		drain->polls[i] = (struct pollfd){ rings->all.items[i].poll_fd, POLLIN, 0 };
		tasks_left |=
			drain->polls[i].fd >= 0 && rings->all.items[i].use != RING_WAIT_STACKS;
	}
	/* A command's counters hang up just before its exit status is there. */
	if (!tasks_left && !drain->capture->measured_pid)
		return false;
	drain->polls[count] = (struct pollfd){ drain->capture->signal_fd, POLLIN, 0 };
	drain->polls[count + 1] = (struct pollfd){ drain->capture->control.fd, POLLIN, 0 };
	poll(drain->polls, count + 2,
	     exec_watch_wait_ms(drain->execs, longest_wait_ms(drain->capture)));
	return true;
}

bool capture_take_signals(struct capture *capture)
{
	struct signalfd_siginfo info;

	while (read(capture->signal_fd, &info, sizeof(info)) > 0) {
		if (info.ssi_signo == SIGUSR2) {
			capture->wants_cut = true;
		} else if (info.ssi_signo != SIGCHLD) {
			capture->status = -(int)info.ssi_signo;
			return true;
		}
	}
	if (!capture->workload.pid || !workload_has_ended(&capture->workload))
		return false;
	capture->status = capture->workload.status;
	return true;
}

/*
 * From Linux 6.12 any thread may ask for a shorter time slice, and then gets a CPU sooner when it
 * wakes. 0 restores the usual one. Earlier kernels ignore the request.
 */
static void set_time_slice(u64 slice_ns)
{
	/* The first version of struct sched_attr, whose header clashes with <sched.h>. */
	struct {
		u32 size;
		u32 policy;
		u64 flags;
		s32 nice;
		u32 priority;
		u64 runtime_ns;
		u64 deadline_ns;
		u64 period_ns;
	} attr;

	if (syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) || attr.policy != SCHED_OTHER)
		return;
	attr.runtime_ns = slice_ns;
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

/* Returns false once every measured task has exited. */
static bool take_turn(struct drain *drain)
{
	struct capture *capture = drain->capture;

	if (capture->wants_cut)
		cut_part(drain);
	if (!wait_for_rings(drain))
		return false;
	steering_follow(capture, &drain->notes);
	if (backlog_bytes(&drain->delivery.backlog) < MAX_BACKLOG_BYTES)
		drain_rings(drain, false);
	return true;
}

struct error *capture_run(struct capture *capture, struct capture_sink sink)
{
	AUTO_FREE struct pollfd *polls = xcalloc(capture->rings.all.count + 2, sizeof(*polls));
	struct drain drain = { .capture = capture,
			       .polls = polls,
			       .copy = sampling_copies_stacks(capture->options) ? copy_trimmed
										: NULL,
			       .decoder.recording = &capture->recording,
			       .notes = output_for_memory(),
			       .round_start_ns = clock_ns(CLOCK_MONOTONIC) };

	TRY(delivery_start(&drain.delivery, capture, sink));
	drain.execs = exec_watch_create(capture);
	set_time_slice(SHORT_SLICE_NS);

	/* It inherits the short slice. */
	struct error *error =
		capture->options->off_cpu ? watcher_start(capture, &drain.watcher) : NULL;

	while (!error && !drain.delivery.failed && !capture->should_stop &&
	       !capture_take_signals(capture) && take_turn(&drain))
		;
	if (drain.watcher)
		watcher_stop(drain.watcher);
	capture_disable(capture);
	drain_rings(&drain, false);
	exec_watch_destroy(drain.execs);
	set_time_slice(0);
	if (drain.watcher)
		watcher_destroy(drain.watcher);
	return error_first(error, delivery_finish(&drain.delivery));
}
