#include "util/data/deferred.h"

/* How many records may pile up in the search for frames that may never come. */
#define MAX_RECORDS_AHEAD ((size_t)4 << 20)

static bool decode_frames(struct deferred_chains *chains, const u8 *bytes, struct record *record)
{
	const struct recorded_event *event = record_event(chains->decoder.recording, bytes);

	return event && decode_record(&chains->decoder, bytes, event, record);
}

static void index_queue(struct deferred_chains *chains, const struct queue *queue)
{
	const struct order *order = &queue->order;
	struct record record;

	if (chains->flush_count != queue->flush_count) {
		intern_deinit(&chains->keys);
		chains->flush_count = queue->flush_count;
		chains->indexed = order->next;
	}
	for (; chains->indexed < order->entries.count; chains->indexed++) {
		struct order_entry entry = order->entries.items[chains->indexed];

		if (raw_record_type(entry.bytes, queue->stream.swap) != RECORD_CALLCHAIN_DEFERRED ||
		    !decode_frames(chains, entry.bytes, &record))
			continue;

		u32 id = intern(&chains->keys, { record.deferred.cookie, record.id.tid });

		*vec_at_grown(&chains->entries, id) = entry;
	}
}

static struct chain find_frames(struct deferred_chains *chains, struct queue *queue,
				struct deferred_key key)
{
	struct record record;

	do {
		index_queue(chains, queue);

		u32 id = intern_find(&chains->keys, key);

		if (id != NO_ID) {
			const struct order_entry *entry = &chains->entries.items[id];

			return decode_frames(chains, entry->bytes, &record) ? record.deferred.chain
									    : (struct chain){};
		}
	} while (queue->order.entries.count - queue->order.next < MAX_RECORDS_AHEAD &&
		 queue_read_ahead(queue));
	return (struct chain){};
}

void deferred_join(struct deferred_chains *chains, struct queue *queue, struct record *sample)
{
	struct chain *chain = &sample->sample.chain;
	/* Cookies are unique only within a thread. */
	struct deferred_key key = { chain->ips[chain->count - 1],
				    sample->event->in_trailer.tid ? sample->id.tid : -1 };
	struct chain user = find_frames(chains, queue, key);

	chain->count -= 2;
	if (!user.count)
		return;
	chains->joined.count = 0;
	for (size_t i = 0; i < chain->count; i++)
		vec_push(&chains->joined, chain->ips[i]);
	if (user.ips[0] != (u64)PERF_CONTEXT_USER)
		vec_push(&chains->joined, (u64)PERF_CONTEXT_USER);
	for (size_t i = 0; i < user.count; i++)
		vec_push(&chains->joined, user.ips[i]);
	*chain = (struct chain){ chains->joined.items, chains->joined.count };
}

void deferred_deinit(struct deferred_chains *chains)
{
	decoder_deinit(&chains->decoder);
	intern_deinit(&chains->keys);
	vec_deinit(&chains->entries);
	vec_deinit(&chains->joined);
}
