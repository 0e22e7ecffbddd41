/*
 * The one writer of recordings: files in the kill-safe layout of format.h, and streams in the pipe
 * format. Nothing is held back, compressed or not: what a call was given is with the kernel when
 * it returns, so the output can be read at any moment.
 */
#pragma once

#include "util/data/writer_destination.h"
#include "util/data/writer_features.h"

struct writer {
	const struct destination *destination;
	/* Those present at writer_start are stored ahead of the data. */
	struct feature_set features;
	/* The bytes written so far. */
	u64 size;

	struct file_header header;
	struct file_section early[FEATURE_BITS];
	struct ZSTD_CCtx_s *zstd;
	u32 zstd_level;
	u64 uncompressed_size;
	/* What the next write sends. */
	struct output pending;
	/* The ids that a pipe has no room to list, and for each, the one that stands in for it. */
	INTERN(u64) unlisted_ids;
	VEC(u64) listed_ids;
	struct output relabeled;
};

/* A zstd_level of 0 stores the records as they are. */
void writer_init(struct writer *writer, const struct destination *destination, u32 zstd_level);
void writer_deinit(struct writer *writer);

/* Writes everything that comes before the records: the events of `recording`, and the features. */
MUST_CHECK struct error *writer_start(struct writer *writer, const struct recording *recording);
/* Appends whole records. */
MUST_CHECK struct error *writer_add_records(struct writer *writer, const void *records,
					    size_t size);
/* Promises that no later record is older than any that came before the previous round's end. */
MUST_CHECK struct error *writer_end_round(struct writer *writer);
/*
 * Adds the features that have appeared or grown since the start, and marks the file as finished. A
 * stream carries no late features. After an error the file is unfinished but readable.
 */
MUST_CHECK struct error *writer_finish(struct writer *writer);
/*
 * Adds the names to a finished file, whose other features must all have lower numbers. After
 * an error, or a kill at any moment, the file is as it was.
 */
MUST_CHECK struct error *writer_add_names(struct writer *writer, const struct output *names);
