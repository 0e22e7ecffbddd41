/*
 * Reads ahead in a stream and hands out its records in order: by time, or as stored.
 *
 * A FINISHED_ROUND record says that every ring has been drained once more. No later record can
 * then be older than the newest one from before the previous round, so those are ready.
 */
#pragma once

#include "util/data/order.h"
#include "util/data/stream.h"

struct queue {
	struct stream stream;
	struct order order;
	bool as_stored;
	bool ended;
	/* An error that ended the stream, held back until the records before it are handed out. */
	struct error *error;
	/* The newest time read so far, the newest before the last round, and the newest ready. */
	u64 newest_ns;
	u64 previous_round_ns;
	u64 ready_ns;
	/* The entries up to here are in their final order, and are made ready a part at a time. */
	size_t flushed;
	/* For each retired block of the stream, a time that none of its records exceeds. */
	VEC(u64) block_times;
	/* How many of those the entries that are now ready use up. */
	size_t finished_blocks;
	/* Under as_stored, the offset of each entry of the order. */
	VEC(u64) offsets;
	/* Entries keep their places in the order until this changes. */
	u64 flush_count;
	struct output pieces;
	/* If not NULL, called before a record changes the recording. */
	void (*before_change)(void *context);
	void *context;
};

/* Takes over `fd`. Needs queue_deinit even if it fails. */
MUST_CHECK struct error *queue_init(struct queue *queue, struct recording *recording, int fd,
				    bool as_stored);
void queue_deinit(struct queue *queue);

/* Reads one more round without making it ready. Returns false at the end of the stream. */
bool queue_read_ahead(struct queue *queue);
const struct order_entry *queue_next_slow(struct queue *queue);

/* The next record, whose bytes last until the next call. At the end, NULL: see queue->error. */
static ALWAYS_INLINE const struct order_entry *queue_next(struct queue *queue)
{
	return order_take(&queue->order) ?: queue_next_slow(queue);
}
