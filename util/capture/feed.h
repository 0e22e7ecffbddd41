/*
 * Turns batches into decoded records in time order. Batches are in host byte order. No record may
 * be older than the newest of the batch before last, so each comes out no later than with the batch
 * after its own.
 */
#pragma once

#include "util/capture/backlog.h"
#include "util/data/decode.h"
#include "util/data/order.h"
#include "util/task/mappings.h"

/* Zeroed, except for decoder.recording. */
struct feed {
	struct decoder decoder;
	struct order order;
	/* The last two batches, some of which still waits in the order. */
	struct output held[2];
	u64 newest_ns;
};

/*
 * Takes over the batch's records, once feed_next has given all that it had. Unless `pinning` is
 * NULL, the files that the batch maps are pinned in its objects.
 */
void feed_add(struct feed *feed, struct batch *batch, struct mappings *pinning);
/* No more batches will come. */
void feed_end(struct feed *feed);
void feed_deinit(struct feed *feed);

/* False when the rest has to wait for another batch. */
static ALWAYS_INLINE bool feed_next(struct feed *feed, struct record *record)
{
	const struct recording *recording = feed->decoder.recording;

	for (const struct order_entry *entry; (entry = order_take(&feed->order));)
		if (decode_common_sample(recording, entry->bytes, record) ||
		    decode_record(&feed->decoder, entry->bytes,
				  record_event(recording, entry->bytes), record))
			return true;
	return false;
}
