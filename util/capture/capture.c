/* Opening and starting a capture. */
#include "util/capture/capture.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "util/base/log.h"
#include "util/capture/sampling.h"

/* Half a ring is left when we are woken: 50 ms of the deepest chains at 20 kHz. */
#define DEFAULT_RING_SIZE ((size_t)2 << 20)
#define SMALLEST_DEFAULT_RING_SIZE ((size_t)512 << 10)
#define DEFAULT_RING_BUDGET ((size_t)64 << 20)
/* A program that never stops making threads would otherwise keep us attaching for ever. */
#define MAX_ATTACH_PASSES 8

static struct error *open_on_task(struct capture *capture, s32 tid, const number_set *online)
{
	const struct event_list *events = &capture->options->events;
	const number_set *chosen = &capture->options->target.cpus;

	for (size_t i = 0; i < events->count; i += events->items[i].group_size) {
		/* A program may map its code on one CPU and run it on another. */
		bool everywhere = !chosen->count || i == capture->tracker;

		TRY(counters_open_group(&capture->counters, i, tid, everywhere ? online : chosen));
	}
	return NULL;
}

static struct error *attach_to_new_threads(struct capture *capture, number_set *attached,
					   const number_set *online)
{
	AUTO_VEC number_set tids = {};

	target_list_threads(&capture->options->target, &tids);
	vec_for_each(tid, &tids)
		if (!number_set_has(attached, *tid)) {
			number_set_add(attached, *tid);
			TRY(open_on_task(capture, (s32)*tid, online));
		}
	return NULL;
}

/* A thread that we have not reached yet can make others, which inherit nothing. So look again. */
static struct error *attach(struct capture *capture, const number_set *online)
{
	AUTO_VEC number_set attached = {};

	TRY(attach_to_new_threads(capture, &attached, online));

	size_t first_late = capture->counters.all.count;

	for (size_t pass = 1, known = 0; pass < MAX_ATTACH_PASSES && known < attached.count;
	     pass++) {
		known = attached.count;
		TRY(attach_to_new_threads(capture, &attached, online));
	}
	overlap_init(&capture->overlap, &capture->counters, first_late);
	return NULL;
}

static struct error *map_rings(struct capture *capture, size_t cpu_count)
{
	size_t asked = capture->options->ring_size;
	size_t size = DEFAULT_RING_SIZE;

	while (size > SMALLEST_DEFAULT_RING_SIZE && size * cpu_count > DEFAULT_RING_BUDGET)
		size /= 2;
	TRY(rings_map(&capture->rings, &capture->counters, asked ?: capture->options->default_ring_size ?: size));
	if (capture->rings.size < asked)
		log_warning(
			"the ring buffers have %zu KiB each, not %zu KiB, to fit the memory that "
			"this user may lock (ulimit -l)",
			capture->rings.size / 1024, asked / 1024);
	return NULL;
}

static struct error *catch_signals(struct capture *capture)
{
	/* These two become failed writes, which can be explained. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return workload_catch_signals(&capture->signal_fd);
}

struct error *capture_open(struct capture *capture, struct capture_options *options, char **command,
			   bool stdout_taken)
{
	struct target *target = &options->target;
	AUTO_VEC number_set online = {};

	*capture = (struct capture){ .options = options };
	target->all_cpus |= !*command || options->cgroups.count;

	bool measures_command = !target_has_tasks(target) && !target_is_cpu_wide(target);

	TRY(cpus_online(&online));
	TRY(target_check(target, &online));
	TRY(sampling_configure(options, measures_command, &capture->tracker));
	if (*command)
		TRY(workload_fork(&capture->workload, command, stdout_taken));
	capture->measured_pid = measures_command ? capture->workload.pid : 0;
	counters_init(&capture->counters, &options->events);
	TRY(target_has_tasks(target)
		    ? attach(capture, &online)
		    : open_on_task(capture, capture->measured_pid ?: ALL_TASKS, &online));
	if (!capture->counters.all.count)
		return error_new("the tasks to measure have already exited");
	TRY(map_rings(capture, online.count));
	return catch_signals(capture);
}

void capture_deinit(struct capture *capture)
{
	workload_deinit(&capture->workload);
	overlap_deinit(&capture->overlap);
	rings_deinit(&capture->rings);
	counters_deinit(&capture->counters);
	if (capture->signal_fd > 0)
		close(capture->signal_fd);
}

void capture_enable(const struct capture *capture, bool tracker_only)
{
	vec_for_each(counter, &capture->counters.all) {
		const struct perf_event_attr *attr =
			&capture->options->events.items[counter->event].attr;

		if (attr->disabled && !attr->enable_on_exec &&
		    (!tracker_only || counter->event == capture->tracker))
			counter_enable(counter);
	}
}

struct error *capture_start(struct capture *capture)
{
	capture_enable(capture, capture->options->delay_ns);
	return capture->workload.held ? workload_release(&capture->workload) : NULL;
}
