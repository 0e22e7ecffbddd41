#include "util/capture/feed.h"

#include <sys/mman.h>

#include "util/capture/raw_stacks.h"

/* This cannot wait for the record's turn: by then the process, and its root, may have gone. */
static void pin_mapping(struct feed *feed, struct mappings *mappings, const u8 *bytes,
			const struct recorded_event *event)
{
	struct record record;

	if (!decode_record(&feed->decoder, bytes, event, &record) ||
	    record_cpumode(&record) != PERF_RECORD_MISC_USER || !(record.mmap.prot & PROT_EXEC))
		return;

	struct map map = mappings_user(mappings, &record.mmap);

	object_pin(map.object, record.mmap.pid, map.start, map.end);
}

static void queue_records(struct feed *feed, struct mappings *pinning, const struct output *records)
{
	struct window window = { (const u8 *)records->start, (const u8 *)records->at, NULL };
	bool by_time = recording_has_times(feed->decoder.recording);

	for (const u8 *bytes; (bytes = window_take(&window, false));) {
		const struct recorded_event *event = record_event(feed->decoder.recording, bytes);
		u32 type = raw_record_type(bytes, false);
		bool is_sample = type == PERF_RECORD_SAMPLE;
		u64 time_ns = event && by_time ? record_find_time(event, bytes,
								  raw_record_size(bytes, false),
								  is_sample, false)
					       : 0;

		if (type == PERF_RECORD_MMAP2 && pinning)
			pin_mapping(feed, pinning, bytes, event);
		if (event || !is_sample)
			order_add(&feed->order, (struct order_entry){ time_ns, bytes });
		feed->newest_ns = MAX(feed->newest_ns, time_ns);
	}
}

void feed_add(struct feed *feed, struct batch *batch, struct mappings *pinning)
{
	u64 limit_ns = feed->newest_ns;

	output_deinit(&feed->held[0]);
	feed->held[0] = feed->held[1];
	feed->held[1] = output_take(&batch->records);
	queue_records(feed, pinning, &feed->held[1]);
	order_flush(&feed->order, limit_ns);
}

void feed_end(struct feed *feed)
{
	order_flush(&feed->order, UINT64_MAX);
}

void feed_deinit(struct feed *feed)
{
	decoder_deinit(&feed->decoder);
	order_deinit(&feed->order);
	output_deinit(&feed->held[0]);
	output_deinit(&feed->held[1]);
}
