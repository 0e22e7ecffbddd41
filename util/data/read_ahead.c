#include "util/data/read_ahead.h"

#include <errno.h>

#include "util/base/workers.h"

#define BATCH_SIZE ((size_t)256 << 10)
/* One more record must fit, with a chain that was joined from two. */
#define BATCH_SLACK (sizeof(struct decoded) + 2 * ((size_t)UINT16_MAX + 1))
/* A batch also ends after this much input, so that the input can be released. */
#define MAX_BATCH_INPUT ((size_t)1 << 20)
#define MIN_FILE_SIZE ((size_t)1 << 20)
#define COMMON_SIZE offsetof(struct decoded, record.sample.extras)

static void wait_for(sem_t *semaphore)
{
	TEMP_FAILURE_RETRY(sem_wait(semaphore));
}

/* The reader gives a batch back only to wait for the next, so with all the others back it waits. */
static void wait_for_idle_reader(void *context)
{
	struct read_ahead *ahead = context;

	for (size_t i = 1; i < READ_AHEAD_BATCHES; i++)
		wait_for(&ahead->free_batches);
	for (size_t i = 1; i < READ_AHEAD_BATCHES; i++)
		sem_post(&ahead->free_batches);
}

static void copy_record(const struct sequence *sequence, const struct record *record,
			struct decoded *to)
{
	struct chain *chain = &to->record.sample.chain;

	*to = (struct decoded){ sizeof(*to), *record };
	if (record->type == PERF_RECORD_SAMPLE && chain->count &&
	    chain->ips == sequence->deferred.joined.items) {
		chain->ips = memcpy(to + 1, chain->ips, chain->count * sizeof(u64));
		to->size += chain->count * sizeof(u64);
	}
}

static bool put_digests(struct sequence *sequence, struct decoded *to, size_t room)
{
	size_t size = sequence_digest(sequence, to + 1, room, &to->record);

	to->size = sizeof(*to) + size;
	return size;
}

static ALWAYS_INLINE bool put_common(struct sequence *sequence, struct decoded *to)
{
	to->size = COMMON_SIZE;
	return sequence_next_common(sequence, &to->record);
}

static void fill_batch(struct sequence *sequence, struct decoded_batch *batch)
{
	bool digests = sequence->digester.digest;
	const char *end = batch->start + BATCH_SIZE;
	char *at = batch->start;

	for (size_t input = 0; at < end && input < MAX_BATCH_INPUT;) {
		struct decoded *decoded = (struct decoded *)at;

		if (UNLIKELY(!(digests && put_digests(sequence, decoded, (size_t)(end - at))) &&
			     !put_common(sequence, decoded))) {
			const struct record *record = sequence_next(sequence);

			if (!record)
				break;
			copy_record(sequence, record, decoded);
		}
		at += decoded->size;
		input += decoded->record.size;
	}
	batch->end = at;
}

static void *fill_batches(void *argument)
{
	struct read_ahead *ahead = argument;

	for (size_t turn = 0;; turn++) {
		struct decoded_batch *batch = &ahead->batches[turn % READ_AHEAD_BATCHES];

		wait_for(&ahead->free_batches);
		if (ahead->stop)
			return NULL;
		blocks_release(&batch->finished);
		ahead->sequence->queue.stream.postponed = &batch->finished;
		fill_batch(ahead->sequence, batch);

		bool is_last = batch->end == batch->start;

		sem_post(&ahead->full_batches);
		if (is_last)
			return NULL;
	}
}

static void destroy(struct read_ahead *ahead)
{
	ahead->sequence->queue.stream.postponed = NULL;
	ahead->sequence->queue.before_change = NULL;
	for (size_t i = 0; i < READ_AHEAD_BATCHES; i++) {
		blocks_release(&ahead->batches[i].finished);
		vec_deinit(&ahead->batches[i].finished);
		free(ahead->batches[i].start);
	}
	free(ahead);
}

struct read_ahead *read_ahead_start(struct sequence *sequence)
{
	struct queue *queue = &sequence->queue;

	if (!queue->stream.mapped || queue->stream.swap || queue->as_stored ||
	    queue->stream.file_size < MIN_FILE_SIZE || workers_available() < 2)
		return NULL;

	struct read_ahead *ahead = xcalloc(1, sizeof(*ahead));

	ahead->sequence = sequence;
	for (size_t i = 0; i < READ_AHEAD_BATCHES; i++)
		ahead->batches[i].start = xmalloc(BATCH_SIZE + BATCH_SLACK);
	sem_init(&ahead->free_batches, 0, READ_AHEAD_BATCHES);
	sem_init(&ahead->full_batches, 0, 0);
	queue->before_change = wait_for_idle_reader;
	queue->context = ahead;
	if (!pthread_create(&ahead->thread, NULL, fill_batches, ahead))
		return ahead;
	destroy(ahead);
	return NULL;
}

void read_ahead_stop(struct read_ahead *ahead)
{
	if (!ahead)
		return;
	ahead->stop = true;
	for (size_t i = 0; i < READ_AHEAD_BATCHES; i++)
		sem_post(&ahead->free_batches);
	pthread_join(ahead->thread, NULL);
	destroy(ahead);
}

bool read_ahead_next_batch(struct read_ahead *ahead)
{
	if (ahead->ended)
		return false;
	if (ahead->taken)
		sem_post(&ahead->free_batches);
	wait_for(&ahead->full_batches);

	const struct decoded_batch *batch = &ahead->batches[ahead->taken++ % READ_AHEAD_BATCHES];

	ahead->at = batch->start;
	ahead->end = batch->end;
	ahead->ended = batch->start == batch->end;
	return !ahead->ended;
}
