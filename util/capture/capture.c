/* Opening and starting a capture. */
#include "util/capture/capture.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "util/base/clock.h"
#include "util/base/log.h"
#include "util/capture/sampling.h"
#include "util/capture/synthesis.h"
#include "util/symbol/build_id_read.h"

/* A program that never stops making threads would otherwise keep us attaching for ever. */
#define MAX_ATTACH_PASSES 8

/* A ring has the usual size until all of them together would exceed the budget. */
struct ring_sizes {
	size_t usual;
	size_t smallest;
	size_t budget;
};

/* Half a ring is left when we are woken: 50 ms of the deepest chains at 20 kHz. */
static const struct ring_sizes plain_rings = { 2 << 20, 512 << 10, 64 << 20 };
/* From 125 ms down to 30 ms of stack copies at the default size and rate. */
static const struct ring_sizes stack_rings = { 16 << 20, FULL_RATE_RING_SIZE, 256 << 20 };

static struct error *open_on_task(struct capture *capture, s32 tid, const number_set *online)
{
	const struct event_list *events = &capture->options->events;
	const number_set *chosen = &capture->options->target.cpus;

	for (size_t i = 0; i < events->count; i += events->items[i].group_size) {
		/* A program may map its code on one CPU and run it on another. */
		bool everywhere = !chosen->count || i == capture->tracker;

		if (!event_watches_cpus(&events->items[i]))
			TRY(counters_open_group(&capture->counters, i, tid,
						everywhere ? online : chosen));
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

static size_t choose_ring_size(const struct capture_options *options, size_t cpu_count)
{
	const struct ring_sizes *sizes =
		sampling_copies_stacks(options) ? &stack_rings : &plain_rings;
	size_t size = sizes->usual;

	while (size > sizes->smallest && size * cpu_count > sizes->budget)
		size /= 2;
	return options->ring_size ?: options->default_ring_size ?: size;
}

static struct error *open_counters(struct capture *capture, const number_set *online,
				   size_t ring_size)
{
	struct event_list *events = &capture->options->events;

	counters_init(&capture->counters, events);
	TRY(target_has_tasks(&capture->options->target)
		    ? attach(capture, online)
		    : open_on_task(capture, capture->measured_pid ?: ALL_TASKS, online));
	if (!capture->counters.all.count)
		return error_new("the tasks to measure have already exited");
	for (size_t i = capture->asked_events; i < events->count; i++)
		if (event_watches_cpus(&events->items[i]))
			TRY(counters_open_group(&capture->counters, i, ALL_TASKS, online));
	counters_leave_room(&capture->counters);
	return rings_map(&capture->rings, &capture->counters, ring_size);
}

static void close_counters(struct capture *capture)
{
	overlap_deinit(&capture->overlap);
	rings_deinit(&capture->rings);
	counters_deinit(&capture->counters);
	capture->counters = (struct counters){};
}

static void tell_ring_limits(const struct capture *capture, u64 lowered_hz)
{
	size_t size = capture->rings.size;
	size_t asked = capture->options->ring_size;

	if (size >= asked && !lowered_hz)
		return;

	struct obstacle obstacle = rings_obstacle(&capture->rings, asked ?: FULL_RATE_RING_SIZE);

	if (size < asked)
		log_warning("the ring buffers have %zu KiB each, not %zu KiB, because %s\n%s",
			    size / 1024, asked / 1024, obstacle.cause, obstacle.remedy);
	if (lowered_hz)
		log_warning("sampling at %" PRIu64
			    " Hz, so that ring buffers of %zu KiB can keep up with the stacks\n%s",
			    lowered_hz, size / 1024,
			    asked ? "Raise -m, or set the rate with -F" : obstacle.remedy);
}

/* Only mapping the rings shows how large they may be, and by then the rate is fixed. */
static struct error *open_to_fit(struct capture *capture, const number_set *online)
{
	struct capture_options *options = capture->options;
	size_t size = choose_ring_size(options, online->count);
	bool copies_stacks = sampling_copies_stacks(options);
	u64 lowered_hz = 0;

	for (;;) {
		if (copies_stacks)
			TRY(sampling_fit_rings(options, size, &lowered_hz));
		TRY(open_counters(capture, online, size));
		if (!copies_stacks || capture->rings.size == size)
			break;
		size = capture->rings.size;
		close_counters(capture);
	}
	tell_ring_limits(capture, lowered_hz);
	return NULL;
}

static void claim_tracking(struct perf_event_attr *attr, const struct perf_event_attr *tracker)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = true;
	attr->mmap_data = tracker->mmap_data;
	attr->build_id = tracker->build_id;
	attr->ksymbol = tracker->ksymbol;
	attr->namespaces = tracker->namespaces;
	attr->cgroup = tracker->cgroup;
}

static struct error *describe_events(struct capture *capture)
{
	const struct event *events = capture->options->events.items;
	struct recording *recording = &capture->recording;

	for (size_t i = 0; i < capture->asked_events; i++) {
		struct perf_event_attr attr = events[i].attr;

		if (!i)
			claim_tracking(&attr, &events[capture->tracker].attr);
		TRY(recording_add_event(recording, cursor_over(&attr, sizeof(attr), false),
					(struct cursor){}));
		recording->events.items[i]->name = events[i].name;
	}
	vec_push(&recording->build_ids,
		 { KERNEL_NAME, build_id_of_kernel(), PERF_RECORD_MISC_KERNEL });
	vec_push(&recording->build_ids, { "[vdso]", build_id_of_vdso(), PERF_RECORD_MISC_USER });
	vec_for_each(counter, &capture->counters.all) {
		const struct event *event = &events[counter->event];

		if (event->ring == RING_SAMPLES || event->ring == RING_TRACKER)
			recording_add_id(
				recording,
				recording->events.items[event->is_helper ? 0 : counter->event],
				counter->id);
	}
	return capture->options->off_cpu
		       ? wait_plan_describe(&capture->waits, &capture->counters, recording)
		       : NULL;
}

static struct error *catch_signals(struct capture *capture)
{
	/* It becomes a failed write, which can be explained. */
	signal(SIGPIPE, SIG_IGN);
	TRY(workload_catch_signals(&capture->signal_fd));
	if (capture->options->has_parts)
		workload_catch_also(capture->signal_fd, SIGUSR2);
	return NULL;
}

struct error *capture_open(struct capture *capture, struct capture_options *options, char **command,
			   bool stdout_taken)
{
	struct target *target = &options->target;
	AUTO_VEC number_set online = {};

	*capture = (struct capture){ .options = options, .recording.name = "the recording" };
	target->all_cpus |= !*command || options->cgroups.count;
	TRY(control_open(&capture->control, &options->control));
	TRY(cpus_online(&online));
	TRY(target_check(target, &online));
	if (options->user)
		TRY(target_add_user(target, options->user));

	bool measures_command = !target_has_tasks(target) && !target_is_cpu_wide(target);

	TRY(sampling_configure(options, measures_command, &capture->waits));
	capture->tracker = options->events.count - 1;
	capture->asked_events = options->off_cpu ? capture->waits.first_helper : capture->tracker;
	if (*command)
		TRY(workload_fork(&capture->workload, command, stdout_taken));
	capture->command_pid = capture->workload.pid;
	capture->measured_pid = measures_command ? capture->workload.pid : 0;
	TRY(open_to_fit(capture, &online));
	TRY(describe_events(capture));
	return catch_signals(capture);
}

void capture_deinit(struct capture *capture)
{
	workload_deinit(&capture->workload);
	close_counters(capture);
	recording_deinit(&capture->recording);
	control_deinit(&capture->control);
	if (capture->signal_fd > 0)
		close(capture->signal_fd);
}

struct switching {
	const struct event *events;
	size_t first_event;
	bool on;
};

static bool switch_counter(void *context, const struct counter *counter)
{
	const struct switching *switching = context;
	const struct event *event = &switching->events[counter->event];
	const struct perf_event_attr *attr = &event->attr;

	if (!attr->disabled || counter->event < switching->first_event)
		return false;
	if (!switching->on)
		counter_disable(counter);
	else if (!attr->enable_on_exec && !event->starts_running)
		counter_enable(counter);
	return false;
}

/* Starts the events that are still off and do not wait for an exec. */
static void capture_enable(const struct capture *capture, bool helpers_only)
{
	struct switching switching = { capture->options->events.items,
				       helpers_only ? capture->asked_events : 0, true };

	counters_visit(&capture->counters, 0, switch_counter, &switching);
}

void capture_disable(const struct capture *capture)
{
	struct switching switching = { capture->options->events.items, 0, false };

	counters_visit(&capture->counters, 0, switch_counter, &switching);
}

struct error *capture_start(struct capture *capture)
{
	const struct capture_options *options = capture->options;
	bool is_late = options->control.starts_disabled;

	/* Events that were opened running have been writing since their rings were mapped. */
	vec_for_each(ring, &capture->rings.all)
		if (ring->use != RING_TRACKER)
			ring_discard(ring);
	capture_enable(capture, true);
	capture->waits.enabled_ns = clock_ns(capture->waits.clock);
	capture->waits.start_ns = is_late ? UINT64_MAX : capture->waits.enabled_ns;
	capture->stretch = is_late ? STRETCH_AHEAD : STRETCH_ON;
	if (!is_late)
		capture_enable(capture, false);
	else if (options->control.channel)
		log_info("Events disabled");
	control_start(&capture->control);
	capture->cut_due_ns = options->part_ns
				      ? capture->control.start_ns + MIN(options->part_ns, INT64_MAX)
				      : UINT64_MAX;
	return capture->workload.held ? workload_release(&capture->workload) : NULL;
}
