/*
 * The bytes of a recording, cut into records in the order stored. This is the only part of the
 * reader that knows files from pipes and compressed data from plain.
 *
 * A record's bytes stay where they are until released. They lie in blocks: stretches of the mapped
 * file, or buffers. A block that has been read to its end is retired, and the caller releases
 * retired blocks, oldest first, when it is done with their records.
 */
#pragma once

#include "util/base/output.h"
#include "util/base/progress.h"
#include "util/data/recording.h"

/* Bytes that are not yet cut into records. */
struct window {
	const u8 *at;
	const u8 *end;
	/* The buffer that they lie in, or NULL in a mapped file. */
	u8 *buffer;
};

struct block {
	u8 *start;
	/* 0 for a buffer. */
	size_t mapped_size;
};

typedef VEC(struct block) block_list;

/* Releases the blocks and empties the list. */
void blocks_release(block_list *blocks);

struct stream {
	/* The window that records now come from: `outer`, or `inner` during a compressed record. */
	struct window *current;
	struct window outer;
	struct window inner;
	struct recording *recording;
	bool swap;
	/* What is left of the recording is less than a record. */
	bool cut;
	int fd;
	/* Flushed before each read from a pipe, unless it is NULL. */
	struct output *output;
	/* The whole file: mapped, or read from a pipe if it is not in a pipe's layout. */
	u8 *file;
	size_t file_size;
	bool mapped;
	/* In a file: the end of the data, and of the part that is retired. */
	const u8 *data_end;
	u8 *retired_end;
	/* The offset in the file or pipe of outer.end. */
	u64 end_offset;
	struct ZSTD_DCtx_s *zstd;
	struct cursor compressed;
	u64 compressed_offset;
	/* What that record has given so far. */
	size_t decompressed_size;
	block_list retired;
	/* If not NULL, blocks go here instead of being released. */
	block_list *postponed;
	struct progress progress;
};

/* Takes over `fd` and reads the header into `recording`. Needs stream_deinit even if it fails. */
MUST_CHECK struct error *stream_init(struct stream *stream, struct recording *recording, int fd);
void stream_deinit(struct stream *stream);

static ALWAYS_INLINE u32 raw_record_type(const u8 *bytes, bool swap)
{
	return load_u32(bytes, swap);
}

static ALWAYS_INLINE u16 raw_record_size(const u8 *bytes, bool swap)
{
	return load_u16(bytes + offsetof(struct perf_event_header, size), swap);
}

/* Steps over the window's next record, or returns NULL if it holds no whole one. */
static ALWAYS_INLINE const u8 *window_take(struct window *window, bool swap)
{
	const u8 *bytes = window->at;
	size_t left = (size_t)(window->end - bytes);

	if (UNLIKELY(left < sizeof(struct perf_event_header)))
		return NULL;

	size_t size = raw_record_size(bytes, swap);

	if (UNLIKELY(size < sizeof(struct perf_event_header) || size > left))
		return NULL;
	window->at += size;
	return bytes;
}

MUST_CHECK struct error *stream_next_slow(struct stream *stream, const u8 **bytes);

/* Sets *bytes to the next whole record, or to NULL at the end. */
static ALWAYS_INLINE struct error *stream_next(struct stream *stream, const u8 **bytes)
{
	*bytes = window_take(stream->current, stream->swap);
	return LIKELY(*bytes) ? NULL : stream_next_slow(stream, bytes);
}

/*
 * Must follow stream_next for each of the tools' own record types, since some hold more records
 * and some are followed by a payload that their size leaves out.
 */
MUST_CHECK struct error *stream_enter(struct stream *stream, const u8 *bytes);

/* Where the record just taken starts; inside compressed data, where its container does. */
u64 stream_offset(const struct stream *stream, const u8 *bytes);
/*
 * Lets go of the pages of the mapped blocks that still wait to be released, if they are many. Their
 * records stay valid: a page comes back when it is next read.
 */
void stream_trim(const struct stream *stream);
/* Releases the oldest `count` retired blocks. */
void stream_release(struct stream *stream, size_t count);
