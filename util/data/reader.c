#include "util/data/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "util/base/log.h"
#include "util/data/read_ahead.h"

#define DEFAULT_PATH "perf.data"

struct reader {
	/* NULL unless a second thread has the sequence. */
	struct read_ahead *ahead;
	bool started;
	bool warned;
	struct recording recording;
	struct sequence sequence;
	/* For digests, without a second thread. */
	u64 room[2048];
};

static struct error *open_input(const struct reader_options *options, const char **name, int *fd)
{
	struct stat status;
	bool piped = !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode);
	const char *path = options->path ?: piped ? "-" : DEFAULT_PATH;

	if (!strcmp(path, "-")) {
		*name = "standard input";
		if (isatty(STDIN_FILENO))
			return error_new("standard input is a terminal, not a perf recording");
		*fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
		return *fd < 0 ? error_errno(errno, "cannot read %s", *name) : NULL;
	}
	*name = path;
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (*fd < 0 && errno == ENOENT && !options->path)
		return error_new(
			"there is no %s here; make one with 'perf record', or name a file with -i",
			path);
	if (*fd < 0)
		return error_errno(errno, "cannot open %s", path);
	if (options->force || fstat(*fd, &status) || !status.st_uid || status.st_uid == geteuid())
		return NULL;
	close(*fd);
	return error_new("%s belongs to neither you nor root; add -f to read it", path);
}

struct error *reader_open(const struct reader_options *options, struct reader **opened)
{
	const char *name;
	int fd = -1;

	TRY(open_input(options, &name, &fd));

	CLEANUP(cleanup_reader) struct reader *reader = xcalloc(1, sizeof(*reader));

	reader->recording.name = name;
	TRY(sequence_init(&reader->sequence, &reader->recording, fd, options->as_stored));
	*opened = TAKE(reader);
	return NULL;
}

void reader_stop(struct reader *reader)
{
	read_ahead_stop(TAKE(reader->ahead));
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	reader_stop(reader);
	sequence_deinit(&reader->sequence);
	recording_deinit(&reader->recording);
	free(reader);
}

const struct recording *reader_recording(const struct reader *reader)
{
	return &reader->recording;
}

void reader_add_build_id(struct reader *reader, struct recorded_build_id entry)
{
	entry.path = arena_strdup(&reader->recording.arena, entry.path);
	vec_push(&reader->recording.build_ids, entry);
}

void reader_flush_before_waiting(struct reader *reader, struct output *out)
{
	reader->sequence.queue.stream.output = out;
}

struct progress *reader_progress(struct reader *reader)
{
	return &reader->sequence.queue.stream.progress;
}

u64 reader_offset(const struct reader *reader)
{
	return reader->sequence.queue.offsets.items[reader->sequence.queue.order.next - 1];
}

void reader_set_digester(struct reader *reader, const struct digester *digester)
{
	reader->sequence.digester = *digester;
}

static struct error *finish(struct reader *reader)
{
	struct recording *recording = &reader->recording;

	recording->unfinished |= reader->sequence.queue.stream.cut;
	if (reader->sequence.queue.error || reader->warned)
		return TAKE(reader->sequence.queue.error);
	reader->warned = true;
	if (recording->unfinished)
		log_warning("%s is unfinished or cut off; it was read up to its last whole record",
			    recording->name);
	if (reader->sequence.skipped)
		log_warning("%s has %" PRIu64
			    " records that are damaged or of no known event; they were left out",
			    recording->name, reader->sequence.skipped);
	return NULL;
}

static NOINLINE struct error *next_slowly(struct reader *reader, const struct record **record)
{
	/* Not before the first call, since until then the caller may be using the recording. */
	if (!reader->started)
		reader->ahead = read_ahead_start(&reader->sequence);
	reader->started = true;
	if (!reader->ahead)
		*record = sequence_next(&reader->sequence);
	else
		*record = read_ahead_next_batch(reader->ahead) ? read_ahead_take(reader->ahead)
							       : NULL;
	return *record ? NULL : finish(reader);
}

static ALWAYS_INLINE bool next_quickly(struct reader *reader)
{
	struct sequence *sequence = &reader->sequence;

	return (UNLIKELY(sequence->digester.digest) &&
		sequence_digest(sequence, reader->room, sizeof(reader->room), &sequence->record)) ||
	       sequence_next_common(sequence, &sequence->record);
}

struct error *reader_next(struct reader *reader, const struct record **record)
{
	if (reader->ahead)
		*record = read_ahead_take(reader->ahead);
	else
		*record = next_quickly(reader) ? &reader->sequence.record : NULL;
	return LIKELY(*record) ? NULL : next_slowly(reader, record);
}
