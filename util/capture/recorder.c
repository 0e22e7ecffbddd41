#include "util/capture/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/utsname.h>

#include "util/base/log.h"
#include "util/capture/parts/parts.h"

#define BYTES_PER_MB (1024.0 * 1024.0)

struct recorder {
	struct capture capture;
	struct parts parts;
	struct objects *objects;
	struct tasks tasks;
};

static void recorder_deinit(struct recorder *recorder)
{
	parts_deinit(&recorder->parts);
	tasks_deinit(&recorder->tasks);
	if (recorder->objects)
		objects_destroy(recorder->objects);
	capture_deinit(&recorder->capture);
}

static struct error *start_output(struct recorder *recorder)
{
	struct utsname system = {};

	uname(&system);
	TRY(objects_create(&(struct symbol_options){}, system.release, &recorder->objects));
	tasks_init(&recorder->tasks, &recorder->capture.recording, recorder->objects);
	return parts_start(&recorder->parts, &recorder->capture, &recorder->tasks, system.machine);
}

/* For this thread alone: those that it starts have slow work. A priority of 0 ends it. */
static struct error *set_realtime(u32 priority)
{
	int policy = (priority ? SCHED_FIFO : SCHED_OTHER) | SCHED_RESET_ON_FORK;

	if (priority > (u32)sched_get_priority_max(SCHED_FIFO))
		return error_usage("-r takes a priority from 1 to %d",
				   sched_get_priority_max(SCHED_FIFO));
	if (sched_setscheduler(0, policy, &(struct sched_param){ (int)priority }))
		return error_errno(errno, "cannot take the real-time priority %u (see ulimit -r)",
				   priority);
	return NULL;
}

static void tell_unsampled(const struct wait_plan *plan, const struct wait_totals *waits)
{
	u64 missed = waits->switches - waits->sampled_switches;

	if (plan->samples_stacks && missed > waits->switches / 10)
		log_info("%.0f%% of the switches came too fast to be sampled, so short waits may "
			 "have no "
			 "stack; %s",
			 100.0 * (double)missed / (double)waits->switches,
			 plan->limits_cost ? "--all-waits samples them, at a cost"
					   : "enlarge the ring buffers with -m");
}

static void tell_result(const struct capture *capture, const struct parts *parts)
{
	const struct capture_totals *totals = &capture->totals;

	if (totals->lost)
		log_warning("lost %" PRIu64 " records (%.1f%%) because the ring buffers of %zu KiB "
			    "were full; enlarge them with -m, or sample less often",
			    totals->lost,
			    100.0 * (double)totals->lost / (double)(totals->lost + totals->samples),
			    capture->rings.size / 1024);
	if (totals->dropped)
		log_warning("the kernel dropped %" PRIu64 " samples, but not for want of room",
			    totals->dropped);
	if (totals->throttles)
		log_warning("the kernel paused sampling %" PRIu64 " times to stay within "
			    "kernel.perf_event_max_sample_rate; sample less often",
			    totals->throttles);
	log_info("[ perf record: Captured and wrote %.3f MB %s%s (%" PRIu64 " samples) ]",
		 (double)parts->size / BYTES_PER_MB, parts->now.destination.name,
		 parts->options->stamps_name ? ".<timestamp>" : "", parts->samples);
}

struct error *recorder_run(struct recorder_options *options, char **command)
{
	TRY(recorder_options_settle(options));
	if (options->dry_run)
		return NULL;

	CLEANUP(recorder_deinit) struct recorder recorder = {};
	struct capture *capture = &recorder.capture;
	struct parts *parts = &recorder.parts;

	TRY(parts_init(parts, options));
	TRY(capture_open(capture, &options->capture, command, parts->now.destination.takes_stdout));
	if (options->realtime_priority)
		TRY(set_realtime(options->realtime_priority));
	TRY(start_output(&recorder));
	TRY(capture_start(capture));

	struct error *error = capture_run(capture, (struct capture_sink){ parts_add_batch, parts });

	if (options->realtime_priority)
		error_free(set_realtime(0));
	TRY(error_context(error, "the recording ends early"));
	TRY(parts_finish(parts));
	if (parts->stage.waits)
		tell_unsampled(&capture->waits, waits_totals(parts->stage.waits));
	tell_result(capture, parts);
	return capture->status ? error_status(capture->status) : NULL;
}
