#include "util/data/sequence.h"

struct error *sequence_init(struct sequence *sequence, struct recording *recording, int fd,
			    bool as_stored)
{
	sequence->decoder.recording = recording;
	sequence->deferred.decoder.recording = recording;
	return queue_init(&sequence->queue, recording, fd, as_stored);
}

void sequence_deinit(struct sequence *sequence)
{
	queue_deinit(&sequence->queue);
	decoder_deinit(&sequence->decoder);
	deferred_deinit(&sequence->deferred);
	intern_deinit(&sequence->counters);
	vec_deinit(&sequence->counter_values);
}

/* Turns the record into a sample of the next group member that has counted anything since. */
static bool next_group_member(struct sequence *sequence)
{
	struct record *record = &sequence->record;
	struct counter_value counter;

	record->event = sequence->group_reader;
	while (decode_counter(record, sequence->decoder.recording->swapped,
			      sequence->next_counter++, &counter)) {
		const struct recorded_event *event =
			recording_event_of_id(sequence->decoder.recording, counter.id);
		u32 index =
			intern(&sequence->counters,
			       { counter.id, record->event->attr.inherit ? record->id.tid : -1 });
		u64 *previous = vec_at_grown(&sequence->counter_values, index);

		/* A count that fell belongs to a new thread with an old tid. */
		record->sample.period = counter.value - (counter.value < *previous ? 0 : *previous);
		*previous = counter.value;
		if (event && record->sample.period) {
			record->event = event;
			record->id.id = counter.id;
			return true;
		}
	}
	sequence->group_reader = NULL;
	return false;
}

/* Returns whether the record is a sample to hand out. */
static bool complete_sample(struct sequence *sequence)
{
	struct record *record = &sequence->record;
	const struct perf_event_attr *attr = &record->event->attr;

	if (UNLIKELY(chain_is_deferred(record->sample.chain)))
		deferred_join(&sequence->deferred, &sequence->queue, record);
	if (LIKELY(!(attr->sample_type & PERF_SAMPLE_READ) ||
		   !(attr->read_format & PERF_FORMAT_ID)))
		return true;
	sequence->group_reader = record->event;
	sequence->next_counter = 0;
	return next_group_member(sequence);
}

size_t sequence_digest(struct sequence *sequence, void *room, size_t size, struct record *record)
{
	const struct digester *digester = &sequence->digester;
	struct order *order = &sequence->queue.order;
	size_t count = MIN(order->ready - order->next, size / digester->item_size);

	if (!count || sequence->group_reader)
		return 0;
	count = digester->digest(digester->context, sequence->decoder.recording,
				 order->entries.items + order->next, count, room);
	order->next += count;
	*record = (struct record){ .digests = { room, count } };
	return count * digester->item_size;
}

const struct record *sequence_next(struct sequence *sequence)
{
	struct record *record = &sequence->record;
	const struct order_entry *entry;

	if (sequence->group_reader && next_group_member(sequence))
		return record;
	while ((entry = queue_next(&sequence->queue))) {
		const struct recorded_event *event =
			record_event(sequence->decoder.recording, entry->bytes);
		bool decoded = decode_record(&sequence->decoder, entry->bytes, event, record);

		if (!decoded || (!event && is_kernel_record(record->type)))
			sequence->skipped++;
		else if (record->type != PERF_RECORD_SAMPLE || sequence->queue.as_stored ||
			 complete_sample(sequence))
			return record;
	}
	return NULL;
}
