#include "util/view/stats.h"

#include "util/data/decode.h"
#include "util/data/order.h"

void record_stats_add(struct record_stats *stats, const struct record *record)
{
	stats->total++;
	if (record->type < ARRAY_SIZE(stats->by_type))
		stats->by_type[record->type]++;
	if (!record->event)
		return;
	if (record->type == PERF_RECORD_SAMPLE)
		vec_at_grown(&stats->by_event, record->event->index)->samples++;
	else if (record->type == PERF_RECORD_LOST_SAMPLES)
		vec_at_grown(&stats->by_event, record->event->index)->lost_samples +=
			record->lost.count;
}

/* With a total, the row ends in its share of that. */
static void print_row(struct output *out, const char *name, u64 count, u64 total)
{
	output_printf(out, "%16s events: %10lu", name, count);
	if (total)
		output_printf(out, "  (%4.1f%%)", 100.0 * (double)count / (double)total);
	output_char(out, '\n');
}

void record_stats_print(struct output *out, const struct record_stats *stats,
			const struct recording *recording)
{
	u64 unknown = stats->total;

	output_str(out, "\nAggregated stats:\n");
	print_row(out, "TOTAL", stats->total, 0);
	for (u32 type = 0; type < ARRAY_SIZE(stats->by_type); type++) {
		const char *name = record_type_name(type);

		if (name && (stats->by_type[type] || type == PERF_RECORD_SAMPLE)) {
			print_row(out, name, stats->by_type[type], stats->total);
			unknown -= stats->by_type[type];
		}
	}
	if (unknown)
		print_row(out, "UNKNOWN", unknown, stats->total);
	for (size_t i = 0; i < stats->by_event.count; i++) {
		const struct event_stats *event = &stats->by_event.items[i];

		if (!event->samples && !event->lost_samples)
			continue;
		output_printf(out, "%s stats:\n", recording->events.items[i]->name);
		print_row(out, "SAMPLE", event->samples, 0);
		if (event->lost_samples)
			print_row(out, "LOST_SAMPLES", event->lost_samples, 0);
	}
}

void record_stats_deinit(struct record_stats *stats)
{
	vec_deinit(&stats->by_event);
}

/* All that counts of a sample is that it is whole, and the index of its event. */
static size_t digest_samples(const void *context, const struct recording *recording,
			     const struct order_entry *entries, size_t count, void *items)
{
	u64 *events = items;
	size_t done = 0;

	for (struct record sample;
	     done < count && decode_common_sample(recording, entries[done].bytes, &sample); done++)
		events[done] = sample.event->index;
	return done;
}

static void add_digests(struct record_stats *stats, struct digests_record digests)
{
	const u64 *events = digests.items;

	stats->total += digests.count;
	stats->by_type[PERF_RECORD_SAMPLE] += digests.count;
	for (size_t i = 0, end; i < digests.count; i = end) {
		for (end = i + 1; end < digests.count && events[end] == events[i];)
			end++;
		vec_at_grown(&stats->by_event, events[i])->samples += end - i;
	}
}

struct error *stats_print(struct output *out, struct reader *reader)
{
	CLEANUP(record_stats_deinit) struct record_stats stats = {};

	reader_set_digester(reader, &(struct digester){ digest_samples, NULL, sizeof(u64) });
	for (;;) {
		const struct record *record;

		TRY(reader_next(reader, &record));
		if (!record)
			break;
		if (record_has_digests(record))
			add_digests(&stats, record->digests);
		else
			record_stats_add(&stats, record);
	}
	record_stats_print(out, &stats, reader_recording(reader));
	return NULL;
}
