/*
 * Runs a sequence on a second thread, a few batches ahead of its reader. Finding, decompressing,
 * ordering and decoding records costs about as much as what most commands then do with them.
 *
 * Only for a mapped file in host byte order. The recording changes only while the reader waits.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "util/data/sequence.h"

#define READ_AHEAD_BATCHES 4

/* The head of a decoded record in a batch. */
struct decoded {
	/* Up to the next one. A common sample has no room for `extras`. A chain or digests follow.
	 */
	size_t size;
	struct record record;
};

struct decoded_batch {
	char *start;
	/* Equal to `start` in the batch that ends the sequence. */
	char *end;
	/* Blocks that no later batch refers to. */
	block_list finished;
};

struct read_ahead {
	/* The reader's. */
	const char *at;
	const char *end;
	size_t taken;
	bool ended;
	char gap[128];

	struct sequence *sequence;
	struct decoded_batch batches[READ_AHEAD_BATCHES];
	sem_t free_batches;
	sem_t full_batches;
	atomic_bool stop;
	pthread_t thread;
};

/* NULL if there is one CPU or no thread, or the recording is small or unsuitable. */
struct read_ahead *read_ahead_start(struct sequence *sequence);
/* Afterwards the sequence is the caller's again. */
void read_ahead_stop(struct read_ahead *ahead);

/* Waits for the next batch. Returns false at the end. */
bool read_ahead_next_batch(struct read_ahead *ahead);

/* The next record of the current batch, or NULL. */
static ALWAYS_INLINE const struct record *read_ahead_take(struct read_ahead *ahead)
{
	const size_t distance = 16 * offsetof(struct decoded, record.sample.extras);
	const struct decoded *decoded = (const struct decoded *)ahead->at;

	if (UNLIKELY(ahead->at == ahead->end))
		return NULL;
	ahead->at += decoded->size;
	/* All of it is in the other CPU's cache. */
	__builtin_prefetch(ahead->at + distance);
	__builtin_prefetch(ahead->at + distance + 64);
	return &decoded->record;
}
