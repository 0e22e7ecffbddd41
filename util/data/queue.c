#include "util/data/queue.h"

#include "util/data/decode.h"
#include "util/data/metadata.h"

/* Records that need no ordering are handed out in batches that fit the cache. */
#define BATCH_SIZE 2048
/* Large rings make large rounds. Their pages are let go after each part of this many records. */
#define PART_SIZE 32768
/* Room that is never used costs nothing, while growing copies, and touches twice the memory. */
#define MAX_FIRST_ENTRIES ((size_t)1 << 20)
#define SMALL_SAMPLE_SIZE 40
/* Each record's size leads to the next, so without this the loop waits on memory at every step. */
#define PREFETCH_DISTANCE 2048
#define CACHE_LINE_SIZE ((size_t)64)

/* It is quicker to fetch all that lies between two headers than to wait for the second. */
static ALWAYS_INLINE void prefetch_ahead(const u8 *bytes, size_t size)
{
	__builtin_prefetch(bytes + PREFETCH_DISTANCE);
	if (size <= 2 * CACHE_LINE_SIZE || size >= PREFETCH_DISTANCE)
		return;
	for (size_t at = CACHE_LINE_SIZE; at < size; at += CACHE_LINE_SIZE)
		__builtin_prefetch(bytes + PREFETCH_DISTANCE + at);
}

static bool orders_by_time(const struct queue *queue)
{
	const struct recording *recording = queue->stream.recording;

	return !queue->as_stored && (recording_has_times(recording) || !recording->events.count);
}

static struct error *read_tool_record(struct queue *queue, const u8 *bytes)
{
	struct stream *stream = &queue->stream;
	struct cursor record =
		cursor_over(bytes, raw_record_size(bytes, stream->swap), stream->swap);
	u32 type = raw_record_type(bytes, stream->swap);
	bool only_holds_data = type == RECORD_FINISHED_ROUND || type == RECORD_COMPRESSED ||
			       type == RECORD_COMPRESSED2 || type == RECORD_AUXTRACE;

	if (!only_holds_data && queue->before_change)
		queue->before_change(queue->context);
	TRY(metadata_read_record(stream->recording, record, &queue->pieces));
	return stream_enter(stream, bytes);
}

static ALWAYS_INLINE void add_kernel_record(struct queue *queue, const u8 *bytes, u32 type,
					    bool by_time)
{
	bool swap = queue->stream.swap;
	size_t size = raw_record_size(bytes, swap);
	bool is_sample = type == PERF_RECORD_SAMPLE;
	const struct recorded_event *event =
		record_find_event(queue->stream.recording, bytes, size, is_sample, swap);
	u64 time_ns = by_time && event ? record_find_time(event, bytes, size, is_sample, swap) : 0;

	queue->newest_ns = MAX(queue->newest_ns, time_ns);
	order_add(&queue->order, (struct order_entry){ time_ns, bytes });
}

/*
 * Queues the samples at the start of the window for as long as they are in time order and there is
 * room. That is nearly all records, so this loop keeps its state in registers.
 */
static NOINLINE void add_run_of_samples(struct queue *queue)
{
	const struct recording *recording = queue->stream.recording;
	const struct recorded_event *event =
		recording->events.count ? recording->events.items[0] : NULL;
	struct order *order = &queue->order;
	struct order_entry *to = order->entries.items + order->entries.count;
	const struct order_entry *to_end = order->entries.items + order->entries.capacity;
	const u8 *at = queue->stream.current->at;
	const u8 *end = queue->stream.current->end;
	const size_t id_offset = recording->events.count > 1 ? event->in_sample.id : 0;
	u64 last_ns = order->last_ns;

	while (event && to < to_end && (size_t)(end - at) >= id_offset + sizeof(u64)) {
		size_t size = raw_record_size(at, false);

		prefetch_ahead(at, size);
		if (UNLIKELY(raw_record_type(at, false) != PERF_RECORD_SAMPLE ||
			     size > (size_t)(end - at)))
			break;
		if (id_offset)
			event = recording_find_id(recording, load_u64(at + id_offset, false));
		if (UNLIKELY(!event || size < MAX(event->in_sample.end, id_offset + sizeof(u64)) ||
			     !event->in_sample.time))
			break;

		u64 time_ns = load_u64(at + event->in_sample.time, false);

		if (UNLIKELY(time_ns < last_ns || time_ns == UINT64_MAX))
			break;
		*to++ = (struct order_entry){ last_ns = time_ns, at };
		at += size;
	}
	queue->stream.current->at = at;
	order->entries.count = (size_t)(to - order->entries.items);
	order->last_ns = last_ns;
	queue->newest_ns = MAX(queue->newest_ns, last_ns);
}

/* Reads until a round or a batch is complete, or if `to_sample` until the first sample. */
static struct error *read_round(struct queue *queue, bool to_sample)
{
	struct stream *stream = &queue->stream;
	bool by_time = orders_by_time(queue);

	for (size_t left = by_time || to_sample ? SIZE_MAX : BATCH_SIZE; left; left--) {
		const u8 *bytes;

		TRY(stream_next(stream, &bytes));
		if (UNLIKELY(!bytes)) {
			queue->ended = true;
			return NULL;
		}
		prefetch_ahead(bytes, raw_record_size(bytes, stream->swap));

		u32 type = raw_record_type(bytes, stream->swap);

		if (UNLIKELY(queue->as_stored))
			*vec_at_grown(&queue->offsets, queue->order.entries.count) =
				stream_offset(stream, bytes);
		if (LIKELY(type == PERF_RECORD_SAMPLE)) {
			add_kernel_record(queue, bytes, PERF_RECORD_SAMPLE, by_time);
			if (UNLIKELY(to_sample))
				return NULL;
			if (by_time && !stream->swap)
				add_run_of_samples(queue);
			continue;
		}
		if (is_kernel_record(type)) {
			add_kernel_record(queue, bytes, type, by_time);
			continue;
		}
		if (queue->as_stored)
			order_add(&queue->order, (struct order_entry){ .bytes = bytes });
		if (type == RECORD_FINISHED_ROUND) {
			queue->ready_ns = queue->previous_round_ns;
			queue->previous_round_ns = queue->newest_ns;
			if (!to_sample)
				return NULL;
		}
		TRY(read_tool_record(queue, bytes));
		if (type == RECORD_HEADER_ATTR)
			by_time = orders_by_time(queue);
	}
	return NULL;
}

static void read_more(struct queue *queue, bool to_sample)
{
	queue->error = read_round(queue, to_sample);
	queue->ended |= queue->error != NULL;
	metadata_name_events(queue->stream.recording);
	while (queue->block_times.count < queue->stream.retired.count)
		vec_push(&queue->block_times, queue->newest_ns);
}

bool queue_read_ahead(struct queue *queue)
{
	if (queue->ended)
		return false;
	read_more(queue, false);
	return true;
}

static void release_finished_blocks(struct queue *queue)
{
	size_t count = queue->finished_blocks;

	if (!count)
		return;
	stream_release(&queue->stream, count);
	queue->block_times.count -= count;
	memmove(queue->block_times.items, queue->block_times.items + count,
		queue->block_times.count * sizeof(u64));
	queue->finished_blocks = 0;
}

static const struct order_entry *start_part(struct queue *queue)
{
	queue->order.ready = MIN(queue->flushed, queue->order.next + PART_SIZE);
	stream_trim(&queue->stream);
	return order_take(&queue->order);
}

const struct order_entry *queue_next_slow(struct queue *queue)
{
	struct order *order = &queue->order;

	if (order->next < queue->flushed)
		return start_part(queue);
	/* Offsets are kept by position, so the order drops what was taken before more is added. */
	queue->flushed = 0;
	if (queue->as_stored)
		order_flush(order, 0);
	while (order->next == order->ready) {
		release_finished_blocks(queue);
		if (!queue_read_ahead(queue) && order->next == order->entries.count)
			return NULL;

		u64 limit_ns = queue->ended ? UINT64_MAX : queue->ready_ns;

		order_flush(order, limit_ns);
		queue->flush_count++;
		while (queue->finished_blocks < queue->block_times.count &&
		       queue->block_times.items[queue->finished_blocks] <= limit_ns)
			queue->finished_blocks++;
	}
	queue->flushed = order->ready;
	return start_part(queue);
}

struct error *queue_init(struct queue *queue, struct recording *recording, int fd, bool as_stored)
{
	*queue = (struct queue){ .as_stored = as_stored, .pieces = output_for_memory() };
	TRY(stream_init(&queue->stream, recording, fd));
	vec_reserve(&queue->order.entries,
		    MIN(queue->stream.file_size / SMALL_SAMPLE_SIZE, MAX_FIRST_ENTRIES));
	/* Pipes and simpleperf's files describe their events in records before the first sample. */
	read_more(queue, true);
	if (!recording->events.count)
		return TAKE(queue->error)
			       ?: error_new("%s ends before its list of events", recording->name);
	return NULL;
}

void queue_deinit(struct queue *queue)
{
	stream_deinit(&queue->stream);
	order_deinit(&queue->order);
	error_free(queue->error);
	vec_deinit(&queue->block_times);
	vec_deinit(&queue->offsets);
	output_deinit(&queue->pieces);
}
