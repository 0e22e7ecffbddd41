#include "util/capture/delivery.h"

#include <signal.h>
#include <time.h>

#include "util/base/log.h"
#include "util/capture/raw_stacks.h"
#include "util/capture/synthesis.h"
#include "util/data/writer_features.h"
#include "util/event/obstacle.h"

/* After this long, signals may kill us again: the output could be a pipe that nobody reads. */
#define PATIENCE_S 3

static const struct perf_event_attr *tracker_attr(const struct capture *capture)
{
	return &capture->options->events.items[capture->tracker].attr;
}

static void deliver(struct delivery *delivery, struct batch batch)
{
	if (!delivery->error)
		delivery->error = delivery->sink.consume(delivery->sink.context, &batch);
	output_deinit(&batch.records);
	delivery->failed = delivery->error != NULL;
}

static bool samples_kernel(const struct event_list *events)
{
	vec_for_each(event, events)
		if (!event->attr.exclude_kernel)
			return true;
	return false;
}

static void deliver_present_state(struct delivery *delivery)
{
	const struct capture *capture = delivery->capture;
	u64 omitted = capture->options->unsynthesized;
	u32 pid = (u32)capture->command_pid;
	CLEANUP(synthesis_deinit)
	struct synthesis synthesis = { .records = output_for_memory(),
				       .tracker = tracker_attr(capture),
				       .omits_maps = omitted & SYNTH_MAPS };

	if (samples_kernel(&capture->options->events) && !synthesize_kernel(&synthesis))
		log_warning(
			"the kernel hides its addresses, so its functions will have no names\n%s",
			obstacle_to_kernel_addresses().remedy);
	/* A command is sampled before exec has named it, and may end before it is listed. */
	if (pid && !target_has_tasks(&capture->options->target))
		synthesize_name(&synthesis, pid, pid, UNSTARTED_NAME);
	if (!capture->measured_pid && !(omitted & SYNTH_NAMES))
		synthesize_tasks(&synthesis, &capture->options->target);
	if (synthesis.tracker->cgroup && !(omitted & SYNTH_CGROUPS))
		synthesize_cgroups(&synthesis);
	deliver(delivery, (struct batch){ .records = output_take(&synthesis.records) });
}

static void add_to_totals(struct delivery *delivery, const struct output *records)
{
	struct capture_totals *totals = &delivery->capture->totals;
	const struct wait_plan *waits = capture_waits(delivery->capture);
	u64 sample_type = tracker_attr(delivery->capture)->sample_type;

	for_each_live_record(record, records) {
		const unaligned_u64 *fields = (const unaligned_u64 *)(record + 1);
		u64 time_ns = record_origin(record, sample_type).time_ns;

		delivery->newest_ns = MAX(delivery->newest_ns, time_ns);
		if (waits && event_is_hidden(waits, record_event(&delivery->capture->recording,
								 (const u8 *)record)))
			continue;
		if (record->type == PERF_RECORD_SAMPLE) {
			totals->samples++;
		} else if (record->type == PERF_RECORD_LOST) {
			totals->lost += fields[1];
		} else if (record->type == PERF_RECORD_LOST_SAMPLES) {
			totals->dropped += fields[0];
		} else if (record->type == PERF_RECORD_THROTTLE) {
			totals->throttles++;
		}
	}
}

struct losses {
	const struct delivery *delivery;
	struct output records;
	u64 total;
};

static bool add_loss(void *context, const struct counter *counter)
{
	struct losses *losses = context;
	const struct capture *capture = losses->delivery->capture;
	u64 lost = counter_read_lost(&capture->counters, counter);
	enum ring_use ring = capture->options->events.items[counter->event].ring;

	if (!lost || ring == RING_WAIT_STACKS || ring == RING_BELL)
		return false;

	size_t start = put_record_start(&losses->records, PERF_RECORD_LOST_SAMPLES, 0);

	put_u64(&losses->records, lost);
	put_origin(&losses->records,
		   (struct origin){ .time_ns = losses->delivery->newest_ns, .id = counter->id },
		   tracker_attr(capture)->sample_type);
	put_record_end(&losses->records, start);
	losses->total += lost;
	return false;
}

/*
 * A LOST record names no event, and comes only once there is room again, which may be never. The
 * counters' own figures are complete, and are stored as Linux perf stores them.
 */
static void deliver_losses(struct delivery *delivery)
{
	struct capture *capture = delivery->capture;
	struct losses losses = { delivery, output_for_memory(), 0 };

	counters_visit(&capture->counters, 0, add_loss, &losses);
	/* Some kernels also count samples that never got as far as a ring. */
	if (capture->totals.lost || capture->rings.filled_up)
		capture->totals.lost = MAX(capture->totals.lost, losses.total);
	else
		capture->totals.dropped += losses.total;
	/* The figures are those of the whole run, and would be wrong in a part of it. */
	if (capture->options->has_parts)
		output_clear(&losses.records);
	deliver(delivery, (struct batch){ .records = losses.records });
}

static void *run_delivery(void *context)
{
	struct delivery *delivery = context;

	/* Listing a busy machine can take seconds, for which the file should not lack its name. */
	deliver(delivery, (struct batch){ .records = output_for_memory() });
	deliver_present_state(delivery);
	for (struct batch batch; backlog_pop(&delivery->backlog, &batch);) {
		overlap_filter(&delivery->capture->overlap, &batch.records);
		add_to_totals(delivery, &batch.records);
		deliver(delivery, batch);
	}
	deliver_losses(delivery);
	return NULL;
}

struct error *delivery_start(struct delivery *delivery, struct capture *capture,
			     struct capture_sink sink)
{
	*delivery = (struct delivery){ .capture = capture, .sink = sink, .backlog = BACKLOG_EMPTY };

	int errnum = pthread_create(&delivery->thread, NULL, run_delivery, delivery);

	return errnum ? error_errno(errnum, "cannot start a thread") : NULL;
}

/* Those that are already pending only repeat the request to stop. */
static void let_signals_kill(void)
{
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	while (sigtimedwait(&blocked, NULL, &(struct timespec){}) > 0)
		;
	pthread_sigmask(SIG_UNBLOCK, &blocked, NULL);
}

struct error *delivery_finish(struct delivery *delivery)
{
	struct timespec deadline;

	backlog_close(&delivery->backlog);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += PATIENCE_S;
	if (pthread_timedjoin_np(delivery->thread, NULL, &deadline)) {
		let_signals_kill();
		log_hint("Still writing; interrupt to give up the rest of the recording.");
		pthread_join(delivery->thread, NULL);
	}
	return delivery->error;
}
