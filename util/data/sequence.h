/* The records of a queue, decoded and completed: groups are expanded and deferred frames joined. */
#pragma once

#include "util/data/deferred.h"

/* A counter that is inherited counts for each thread apart. */
struct counter_key {
	u64 id;
	s64 tid;
};

struct sequence {
	struct queue queue;
	struct decoder decoder;
	struct record record;
	struct deferred_chains deferred;
	/* A sample that read its group, and the next of its counters; NULL between such samples. */
	const struct recorded_event *group_reader;
	size_t next_counter;
	INTERN(struct counter_key) counters;
	VEC(u64) counter_values;
	/* Records that were damaged, or of no known event. */
	u64 skipped;
	/* Zeroed unless the caller has one. */
	struct digester digester;
};

/* As queue_init, for a zeroed sequence. */
MUST_CHECK struct error *sequence_init(struct sequence *sequence, struct recording *recording,
				       int fd, bool as_stored);
void sequence_deinit(struct sequence *sequence);

/* The next record, until the next call. At the end, NULL: see sequence->queue.error. */
const struct record *sequence_next(struct sequence *sequence);

/* Makes a record of as many digests as fit in `room`. Returns the bytes used, perhaps 0. */
size_t sequence_digest(struct sequence *sequence, void *room, size_t size, struct record *record);

/* Takes the next record if it is a common sample, and decodes what lies before `extras`. */
static ALWAYS_INLINE bool sequence_next_common(struct sequence *sequence, struct record *record)
{
	struct order *order = &sequence->queue.order;

	if (UNLIKELY(order->next == order->ready || sequence->group_reader))
		return false;

	const struct order_entry *entry = &order->entries.items[order->next];

	order_prefetch_after(entry, order->ready - order->next);
	if (UNLIKELY(!decode_common_sample(sequence->decoder.recording, entry->bytes, record) ||
		     chain_is_deferred(record->sample.chain)))
		return false;
	order->next++;
	return true;
}
