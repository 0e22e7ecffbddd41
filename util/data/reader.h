/*
 * The one reader of recordings: files and pipes, either byte order, compressed or not. It hands
 * out decoded records one at a time. A cut or unfinished recording ends at its last whole record,
 * with a warning.
 */
#pragma once

#include "util/base/output.h"
#include "util/data/record.h"
#include "util/data/recording.h"

struct reader_options {
	/* "-" is standard input. NULL is standard input if that is a pipe, and else perf.data. */
	const char *path;
	/* Read a file that belongs to neither this user nor root. */
	bool force;
	/*
	 * Hand out every record exactly once and in the file's order. Without this, records come in
	 * time order, a sample that reads its group becomes a sample for each member, deferred user
	 * frames are joined to their samples, and the tools' own record types are left out.
	 */
	bool as_stored;
};

struct reader;
struct digester;

/* In a pipe this reads as far as the first sample, so that the events and features are known. */
MUST_CHECK struct error *reader_open(const struct reader_options *options, struct reader **reader);
void reader_close(struct reader *reader);

static inline void cleanup_reader(struct reader **reader)
{
	reader_close(*reader);
}

const struct recording *reader_recording(const struct reader *reader);
/* Adds to the recording's build-ids, as a record in a pipe would. The path is copied. */
void reader_add_build_id(struct reader *reader, struct recorded_build_id entry);

/* Has `out` flushed whenever the reader may wait for a pipe. A write error ends the read. */
void reader_flush_before_waiting(struct reader *reader, struct output *out);

/* How much of a file has been read. Use it only before the first record and after the last. */
struct progress *reader_progress(struct reader *reader);

/* Sets *record to the next record, which lasts until the next call, or to NULL at the end. */
MUST_CHECK struct error *reader_next(struct reader *reader, const struct record **record);

/*
 * For a caller that does so little with most records that decoding them in full, or passing them
 * between CPUs, would be most of its time. Those that the digester takes then come as digests. It
 * may run on another thread until reader_stop. Set it before the first record.
 */
void reader_set_digester(struct reader *reader, const struct digester *digester);
/* Gives up on the remaining records. */
void reader_stop(struct reader *reader);

/*
 * Where the last record starts in the file or pipe, under `as_stored`. For a record inside
 * compressed data it is the offset of the COMPRESSED record that completed it.
 */
u64 reader_offset(const struct reader *reader);
