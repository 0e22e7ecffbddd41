#include "util/data/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "util/base/log.h"
#include "util/data/deferred.h"

#define DEFAULT_PATH "perf.data"

/* A counter that is inherited counts for each thread apart. */
struct counter_key {
	u64 id;
	s64 tid;
};

struct reader {
	struct recording recording;
	struct queue queue;
	struct decoder decoder;
	struct record record;
	struct deferred_chains deferred;
	/* A sample that read its group, and the next of its counters; NULL between such samples. */
	const struct recorded_event *group_reader;
	size_t next_counter;
	INTERN(struct counter_key) counters;
	VEC(u64) counter_values;
	u64 skipped;
	bool warned;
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
	reader->decoder.recording = &reader->recording;
	reader->deferred.decoder.recording = &reader->recording;
	TRY(queue_init(&reader->queue, &reader->recording, fd, options->as_stored));
	*opened = TAKE(reader);
	return NULL;
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	queue_deinit(&reader->queue);
	decoder_deinit(&reader->decoder);
	deferred_deinit(&reader->deferred);
	intern_deinit(&reader->counters);
	vec_deinit(&reader->counter_values);
	recording_deinit(&reader->recording);
	free(reader);
}

const struct recording *reader_recording(const struct reader *reader)
{
	return &reader->recording;
}

void reader_flush_before_waiting(struct reader *reader, struct output *out)
{
	reader->queue.stream.output = out;
}

u64 reader_offset(const struct reader *reader)
{
	return reader->queue.offsets.items[reader->queue.order.next - 1];
}

/* Turns the record into a sample of the next group member that has counted anything since. */
static bool next_group_member(struct reader *reader)
{
	struct record *record = &reader->record;
	struct counter_value counter;

	record->event = reader->group_reader;
	while (decode_counter(record, reader->recording.swapped, reader->next_counter++,
			      &counter)) {
		const struct recorded_event *event =
			recording_event_of_id(&reader->recording, counter.id);
		u32 index =
			intern(&reader->counters,
			       { counter.id, record->event->attr.inherit ? record->id.tid : -1 });
		u64 *previous = vec_at_grown(&reader->counter_values, index);

		/* A count that fell belongs to a new thread with an old tid. */
		record->sample.period = counter.value - (counter.value < *previous ? 0 : *previous);
		*previous = counter.value;
		if (event && record->sample.period) {
			record->event = event;
			record->id.id = counter.id;
			return true;
		}
	}
	reader->group_reader = NULL;
	return false;
}

/* Returns whether the record is a sample to hand out. */
static ALWAYS_INLINE bool complete_sample(struct reader *reader)
{
	struct record *record = &reader->record;
	const struct perf_event_attr *attr = &record->event->attr;

	if (UNLIKELY(chain_is_deferred(record->sample.chain)))
		deferred_join(&reader->deferred, &reader->queue, record);
	if (LIKELY(!(attr->sample_type & PERF_SAMPLE_READ) ||
		   !(attr->read_format & PERF_FORMAT_ID)))
		return true;
	reader->group_reader = record->event;
	reader->next_counter = 0;
	return next_group_member(reader);
}

static struct error *finish(struct reader *reader)
{
	struct recording *recording = &reader->recording;

	recording->unfinished |= reader->queue.stream.cut;
	if (reader->queue.error || reader->warned)
		return TAKE(reader->queue.error);
	reader->warned = true;
	if (recording->unfinished)
		log_warning("%s is unfinished or cut off; it was read up to its last whole record",
			    recording->name);
	if (reader->skipped)
		log_warning("%s has %" PRIu64
			    " records that are damaged or of no known event; they were left out",
			    recording->name, reader->skipped);
	return NULL;
}

static NOINLINE struct error *next_in_general(struct reader *reader, const struct record **result)
{
	struct record *record = &reader->record;
	const struct order_entry *entry;

	*result = record;
	if (UNLIKELY(reader->group_reader) && next_group_member(reader))
		return NULL;
	while ((entry = queue_next(&reader->queue))) {

		bool decoded = decode_record(&reader->decoder, entry->bytes, entry->event, record);

		if (UNLIKELY(!decoded || (!entry->event && is_kernel_record(record->type))))
			reader->skipped++;
		else if (record->type != PERF_RECORD_SAMPLE || reader->queue.as_stored ||
			 complete_sample(reader))
			return NULL;
	}
	*result = NULL;
	return finish(reader);
}

struct error *reader_next(struct reader *reader, const struct record **result)
{
	struct order *order = &reader->queue.order;
	struct record *record = &reader->record;

	if (UNLIKELY(order->next == order->ready || reader->group_reader))
		return next_in_general(reader, result);

	const struct order_entry *entry = &order->entries.items[order->next];

	order_prefetch(order);
	if (UNLIKELY(!decode_common_sample(entry->bytes, entry->event, record) ||
		     chain_is_deferred(record->sample.chain)))
		return next_in_general(reader, result);
	order->next++;
	*result = record;
	return NULL;
}
