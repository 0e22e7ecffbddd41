#include "util/data/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>

#include "util/base/file.h"
#include "util/data/metadata.h"

/* Both hold several of the largest record. The step is a multiple of every page size. */
#define BUFFER_SIZE ((size_t)256 << 10)
#define MAPPED_STEP ((size_t)4 << 20)
#define MAX_RESIDENT_STEPS 3
#define MAX_RECORD_SIZE ((size_t)UINT16_MAX)
/* Linux perf compresses at most one ring's contents at a time. */
#define MAX_DECOMPRESSED_MIB 256
/* Linux perf's closing line, which ends up in a pipe when standard error goes there too. */
#define STATUS_TEXT "[ perf record:"

static size_t window_size(const struct window *window)
{
	return (size_t)(window->end - window->at);
}

/* Returns the free room at window->end, after moving to a new buffer if there was little. */
static size_t window_make_room(struct stream *stream, struct window *window)
{
	size_t kept = window_size(window);

	if (window->buffer &&
	    window->buffer + BUFFER_SIZE - window->end > (ptrdiff_t)MAX_RECORD_SIZE)
		return (size_t)(window->buffer + BUFFER_SIZE - window->end);

	u8 *buffer = xmalloc(BUFFER_SIZE);

	if (window->buffer) {
		memcpy(buffer, window->at, kept);
		vec_push(&stream->retired, { window->buffer, 0 });
	}
	*window = (struct window){ buffer, buffer + kept, buffer };
	return BUFFER_SIZE - kept;
}

static struct error *extend_pipe(struct stream *stream, size_t *added)
{
	if (stream->output)
		TRY(output_flush(stream->output));

	size_t room = window_make_room(stream, &stream->outer);
	ssize_t got = TEMP_FAILURE_RETRY(read(stream->fd, (u8 *)stream->outer.end, room));

	*added = got < 0 ? 0 : (size_t)got;
	return got < 0 ? error_errno(errno, "cannot read %s", stream->recording->name) : NULL;
}

void stream_trim(const struct stream *stream)
{
	size_t size = 0;

	vec_for_each(block, &stream->retired)
		size += block->mapped_size;
	if (size > MAX_RESIDENT_STEPS * MAPPED_STEP)
		madvise(stream->retired_end - size, size, MADV_DONTNEED);
}

static size_t extend_file(struct stream *stream)
{
	size_t done = (size_t)(stream->outer.at - stream->retired_end) / MAPPED_STEP * MAPPED_STEP;

	if (stream->mapped && done) {
		vec_push(&stream->retired, { stream->retired_end, done });
		stream->retired_end += done;
		stream_trim(stream);
	}
	progress_update(&stream->progress, stream->end_offset, stream->file_size);
	return MIN((size_t)(stream->data_end - stream->outer.end), MAPPED_STEP);
}

/* Adds bytes to the outer window: none only at the end. */
static struct error *extend_outer(struct stream *stream, size_t *added)
{
	if (stream->file)
		*added = extend_file(stream);
	else
		TRY(extend_pipe(stream, added));
	stream->outer.end += *added;
	stream->end_offset += *added;
	return NULL;
}

/* Adds bytes to the inner window: none only when the compressed record is used up. */
static struct error *extend_inner(struct stream *stream, size_t *added)
{
	size_t room = window_make_room(stream, &stream->inner);
	ZSTD_outBuffer out = { (u8 *)stream->inner.end, room, 0 };
	ZSTD_inBuffer in = { stream->compressed.at, cursor_left(&stream->compressed), 0 };

	do {
		size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);

		if (ZSTD_isError(result))
			return error_new(
				"%s is damaged: cannot decompress the record at offset %" PRIu64
				": %s",
				stream->recording->name, stream->compressed_offset,
				ZSTD_getErrorName(result));
	} while (!out.pos && in.pos < in.size);
	stream->decompressed_size += out.pos;
	if (stream->decompressed_size > (size_t)MAX_DECOMPRESSED_MIB << 20)
		return error_new("%s has a record at offset %" PRIu64
				 " that expands to more than %d MiB, which is the limit",
				 stream->recording->name, stream->compressed_offset,
				 MAX_DECOMPRESSED_MIB);
	cursor_take(&stream->compressed, in.pos);
	stream->inner.end += out.pos;
	*added = out.pos;
	return NULL;
}

static struct error *read_whole_pipe(struct stream *stream)
{
	struct output all = output_for_memory();
	struct error *error = NULL;

	for (size_t added = 1; added && !error; stream_release(stream, stream->retired.count)) {
		output_bytes(&all, stream->outer.at, window_size(&stream->outer));
		stream->outer.at = stream->outer.end;
		error = extend_outer(stream, &added);
	}
	free(TAKE(stream->outer.buffer));
	stream->file = (u8 *)all.start;
	stream->file_size = output_size(&all);
	return error;
}

static struct error *open_pipe(struct stream *stream)
{
	struct window *window = &stream->outer;

	for (size_t added = 1; added && window_size(window) < PIPE_HEADER_SIZE;)
		TRY(extend_outer(stream, &added));
	TRY(header_read_magic(stream->recording, window->at, window_size(window)));
	if (!stream->recording->is_pipe)
		return read_whole_pipe(stream);
	window->at += PIPE_HEADER_SIZE;
	return NULL;
}

static struct error *open_file(struct stream *stream, size_t size)
{
	void *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, stream->fd, 0);

	if (file == MAP_FAILED)
		return error_errno(errno, "cannot map %s", stream->recording->name);
	stream->file = file;
	stream->file_size = size;
	stream->mapped = true;
	return header_read_magic(stream->recording, file, size);
}

struct error *stream_init(struct stream *stream, struct recording *recording, int fd)
{
	struct stat status;

	*stream = (struct stream){ .current = &stream->outer, .recording = recording, .fd = fd };
	if (fstat(fd, &status))
		return error_errno(errno, "cannot read %s", recording->name);
	recording->modified = status.st_mtime;
	TRY(S_ISREG(status.st_mode) && status.st_size ? open_file(stream, (size_t)status.st_size)
						      : open_pipe(stream));
	stream->swap = recording->swapped;
	if (!stream->file)
		return NULL;

	struct file_section data = { PIPE_HEADER_SIZE, stream->file_size - PIPE_HEADER_SIZE };

	if (!recording->is_pipe) {
		TRY(header_read(recording, stream->file, stream->file_size));
		data = recording->data;
	}
	stream->outer.at = stream->outer.end = stream->file + data.offset;
	stream->end_offset = data.offset;
	stream->data_end = stream->outer.at + data.size;
	stream->retired_end = stream->file;
	return NULL;
}

void stream_deinit(struct stream *stream)
{
	stream_release(stream, stream->retired.count);
	vec_deinit(&stream->retired);
	free(stream->outer.buffer);
	free(stream->inner.buffer);
	ZSTD_freeDCtx(stream->zstd);
	if (stream->mapped)
		munmap(stream->file, stream->file_size);
	else
		free(stream->file);
	close(stream->fd);
}

u64 stream_offset(const struct stream *stream, const u8 *bytes)
{
	if (stream->current == &stream->inner)
		return stream->compressed_offset;
	return stream->end_offset - (u64)(stream->outer.end - bytes);
}

static void release_block(struct block block)
{
	if (block.mapped_size)
		madvise(block.start, block.mapped_size, MADV_DONTNEED);
	else
		free(block.start);
}

void blocks_release(block_list *blocks)
{
	vec_for_each(block, blocks)
		release_block(*block);
	blocks->count = 0;
}

void stream_release(struct stream *stream, size_t count)
{
	struct block *blocks = stream->retired.items;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		if (stream->postponed)
			vec_push(stream->postponed, blocks[i]);
		else
			release_block(blocks[i]);
	}
	stream->retired.count -= count;
	memmove(blocks, blocks + count, stream->retired.count * sizeof(*blocks));
}

static bool is_status_text(const struct window *window)
{
	return window_size(window) >= strlen(STATUS_TEXT) &&
	       !memcmp(window->at, STATUS_TEXT, strlen(STATUS_TEXT));
}

struct error *stream_next_slow(struct stream *stream, const u8 **bytes)
{
	while (!(*bytes = window_take(stream->current, stream->swap))) {
		struct window *window = stream->current;
		size_t added = 0;

		if (window_size(window) >= sizeof(struct perf_event_header) &&
		    raw_record_size(window->at, stream->swap) < sizeof(struct perf_event_header)) {
			/* After a crash, a file can end in zeros. */
			stream->cut = true;
			return stream->recording->unfinished
				       ? NULL
				       : error_new("%s is damaged: the record at offset %" PRIu64
						   " has no size",
						   stream->recording->name,
						   stream_offset(stream, window->at));
		}
		TRY(window == &stream->inner ? extend_inner(stream, &added)
					     : extend_outer(stream, &added));
		if (added)
			continue;
		if (window == &stream->outer) {
			stream->cut |= window_size(&stream->inner) ||
				       (window_size(window) && !is_status_text(window));
			return NULL;
		}
		stream->current = &stream->outer;
	}
	return NULL;
}

/* Steps over the bytes that follow a record. `copy` may be NULL. */
static struct error *take_payload(struct stream *stream, u64 size, struct output *copy)
{
	struct window *window = &stream->outer;

	for (size_t added = 1; size && added;) {
		size_t step = MIN(size, window_size(window));

		if (copy)
			output_bytes(copy, window->at, step);
		window->at += step;
		size -= step;
		if (size)
			TRY(extend_outer(stream, &added));
	}
	stream->cut |= size;
	return NULL;
}

static struct error *take_tracing_data(struct stream *stream, u64 size)
{
	CLEANUP(output_deinit) struct output data = output_for_memory();

	TRY(take_payload(stream, size, &data));
	metadata_copy_feature(stream->recording, FEATURE_TRACING_DATA,
			      cursor_over(data.start, output_size(&data), stream->swap));
	return NULL;
}

/* All of a recording's compressed records are one zstd stream, and records straddle them. */
static void start_compressed(struct stream *stream, const u8 *bytes, struct cursor data)
{
	stream->zstd = stream->zstd ?: xcheck(ZSTD_createDCtx());
	stream->compressed = data;
	stream->decompressed_size = 0;
	stream->compressed_offset = stream_offset(stream, bytes);
	stream->current = &stream->inner;
}

struct error *stream_enter(struct stream *stream, const u8 *bytes)
{
	struct cursor body = cursor_over(bytes, raw_record_size(bytes, stream->swap), stream->swap);

	if (stream->current == &stream->inner)
		return NULL;
	cursor_take(&body, sizeof(struct perf_event_header));
	switch (raw_record_type(bytes, stream->swap)) {
	case RECORD_COMPRESSED:
		start_compressed(stream, bytes, body);
		return NULL;
	case RECORD_COMPRESSED2:
		start_compressed(stream, bytes, cursor_slice(&body, cursor_u64(&body)));
		return NULL;
	case RECORD_AUXTRACE:
		return take_payload(stream, cursor_u64(&body), NULL);
	case RECORD_HEADER_TRACING_DATA:
		return stream->recording->is_pipe ? take_tracing_data(stream, cursor_u32(&body))
						  : NULL;
	default:
		return NULL;
	}
}
