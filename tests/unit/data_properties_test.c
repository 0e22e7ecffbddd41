/* What must hold of any recording, tried on random ones. SEED in the environment gives others. */
#include <fcntl.h>
#include <sys/mman.h>

#include "tests/unit/unit.h"
#include "util/data/order.h"
#include "util/data/reader.h"
#include "util/data/writer.h"

#define DEFAULT_SEED "1"
#define EVENTS 3
#define MAX_RINGS 5

/* A record as it was written. */
struct written {
	u64 time_ns;
	size_t offset;
	size_t size;
	u32 event;
};

struct trial {
	int fd;
	char *path;
	struct output bytes;
	/* In the order written. */
	VEC(struct written) records;
	u64 sample_types[EVENTS];
};

static u64 below(void *chance, u64 limit)
{
	return (u64)nrand48(chance) % limit;
}

static int by_time_then_offset(const void *left, const void *right)
{
	const struct written *a = left;
	const struct written *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->offset, b->offset);
}

static void put_words(struct output *out, void *chance, u64 count)
{
	while (count--)
		put_u64(out, below(chance, 1 << 20));
}

static void put_sample(struct trial *trial, void *chance, u64 time_ns, u64 max_frames)
{
	struct output *out = &trial->bytes;
	u32 event = (u32)below(chance, EVENTS);
	u64 type = trial->sample_types[event];
	size_t start = put_record_start(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);

	put_u64(out, event + 1);
	put_words(out, chance,
		  (u64)__builtin_popcountll(type & (PERF_SAMPLE_IP | PERF_SAMPLE_TID)));
	put_u64(out, time_ns);
	put_words(out, chance,
		  (u64)__builtin_popcountll(type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD)));
	if (type & PERF_SAMPLE_CALLCHAIN) {
		u64 frames = below(chance, max_frames);

		put_u64(out, frames);
		put_words(out, chance, frames);
	}
	assert_true(put_record_end(out, start));
	vec_push(&trial->records, { time_ns, start, output_size(out) - start, event });
}

static void add_events(struct trial *trial, void *chance, struct recording *recording)
{
	const u64 optional = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR |
			     PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;

	for (u64 id = 1; id <= EVENTS; id++) {
		struct perf_event_attr attr = { .size = sizeof(attr), .sample_id_all = true };

		attr.sample_type = trial->sample_types[id - 1] =
			PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME | (below(chance, 512) & optional);
		assert_ok(recording_add_event(recording, cursor_over(&attr, sizeof(attr), false),
					      cursor_over(&id, sizeof(id), false)));
		recording->events.items[id - 1]->name = "event";
	}
}

/* Each round drains some rings, whose records overlap in time with those of the round before. */
static void write_trial(struct trial *trial, void *chance, u32 form, u64 scale)
{
	*trial = (struct trial){ memfd_create("recording", 0), .bytes = output_for_memory() };
	trial->path = xasprintf("/proc/self/fd/%d", trial->fd);

	struct destination destination = { .name = "test", .fd = trial->fd, .is_stream = form & 1 };
	CLEANUP(recording_deinit) struct recording recording = {};
	CLEANUP(writer_deinit) struct writer writer;
	u64 floor_ns = 1;
	u64 previous_ns = 1;
	u64 newest_ns = 1;

	add_events(trial, chance, &recording);
	writer_init(&writer, &destination, form & 2);
	assert_ok(writer_start(&writer, &recording));
	for (u32 round = 0; round < 4; round++) {
		for (u64 rings = 1 + below(chance, MAX_RINGS); rings; rings--) {
			size_t start = output_size(&trial->bytes);
			u64 time_ns = floor_ns + 1 + below(chance, scale);

			for (u64 left = 1 + below(chance, scale); left; left--)
				put_sample(trial, chance, time_ns += below(chance, 3),
					   MIN(scale, 99));
			newest_ns = MAX(newest_ns, time_ns);
			assert_ok(writer_add_records(&writer, trial->bytes.start + start,
						     output_size(&trial->bytes) - start));
		}
		assert_ok(writer_end_round(&writer));
		floor_ns = previous_ns;
		previous_ns = newest_ns;
	}
	assert_ok(writer_finish(&writer));
}

static void trial_deinit(struct trial *trial)
{
	close(trial->fd);
	free(trial->path);
	output_deinit(&trial->bytes);
	vec_deinit(&trial->records);
}

/* How many samples there are, all of which must be the first of trial->records. */
static size_t read_samples(const struct trial *trial, struct reader *reader)
{
	const struct record *record;

	for (size_t count = 0;;) {
		assert_ok(reader_next(reader, &record));
		if (!record)
			return count;
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		assert_true(count < trial->records.count);

		const struct written *written = &trial->records.items[count++];

		assert_int_equal(record->id.time_ns, written->time_ns);
		assert_int_equal(record->event->index, written->event);
		assert_int_equal(record->size, written->size);
		assert_true(!memcmp(record->bytes, trial->bytes.start + written->offset,
				    written->size));
	}
}

static void assert_reads_all(const struct trial *trial, bool as_stored)
{
	CLEANUP(cleanup_reader) struct reader *reader = NULL;

	assert_ok(reader_open(&(struct reader_options){ trial->path, .as_stored = as_stored },
			      &reader));
	assert_int_equal(read_samples(trial, reader), trial->records.count);
}

static void what_is_written_is_read_as_stored_and_in_time_order(void **chance)
{
	for (u32 i = 0; i < 48; i++) {
		CLEANUP(trial_deinit) struct trial trial;

		/* The last are large enough for several buffers and a second thread. */
		write_trial(&trial, *chance, i % 4, i < 44 ? 1 + i : 8000);
		assert_reads_all(&trial, true);
		vec_sort(&trial.records, by_time_then_offset);
		assert_reads_all(&trial, false);
	}
}

static void every_prefix_gives_a_prefix_of_the_records(void **chance)
{
	AUTO_CLOSE int terminal = dup(STDERR_FILENO);
	AUTO_CLOSE int null = open("/dev/null", O_WRONLY);

	/* There is a warning for each. */
	dup2(null, STDERR_FILENO);
	for (u32 form = 0; form < 4; form++) {
		CLEANUP(trial_deinit) struct trial trial;
		bool refused = false;

		write_trial(&trial, *chance, form, 2);

		size_t longer = trial.records.count;

		for (off_t size = lseek(trial.fd, 0, SEEK_END); size >= 0; size--) {
			CLEANUP(cleanup_reader) struct reader *reader = NULL;

			assert_int_equal(ftruncate(trial.fd, size), 0);

			struct error *error = reader_open(
				&(struct reader_options){ trial.path, .as_stored = true }, &reader);

			/* Only a cut before the first sample is refused. */
			assert_true(error ? !longer : !refused);
			refused = error;
			error_free(error);

			size_t count = refused ? 0 : read_samples(&trial, reader);

			/* Without compression, one byte less loses at most one record. */
			assert_in_range(longer - count, 0, form & 2 ? longer : 1);
			longer = count;
		}
		assert_true(refused);
	}
	dup2(terminal, STDERR_FILENO);
}

static void the_merge_is_a_stable_sort(void **chance)
{
	static const u8 places[1000];

	for (u32 i = 0; i < 500; i++) {
		CLEANUP(order_deinit) struct order order = {};
		AUTO_VEC VEC(struct written) waiting = {};
		u64 spread = 1 + below(*chance, 200);
		u64 time_ns = 0;

		for (size_t added = 0, taken = 0; taken < sizeof(places);) {
			for (u64 left = below(*chance, 300); left && added < sizeof(places);
			     left--) {
				time_ns = below(*chance, 8) ? time_ns + below(*chance, 2)
							    : below(*chance, spread);
				order_add(&order, (struct order_entry){ time_ns, places + added });
				vec_push(&waiting, { time_ns, .offset = added++ });
			}

			u64 limit_ns = added < sizeof(places) ? below(*chance, spread) : UINT64_MAX;
			size_t kept = 0;

			order_flush(&order, limit_ns);
			vec_sort(&waiting, by_time_then_offset);
			vec_for_each(expected, &waiting) {
				const struct order_entry *entry = order_take(&order);

				assert_ptr_equal(entry ? entry->bytes : NULL,
						 expected->time_ns <= limit_ns
							 ? places + expected->offset
							 : NULL);
				if (entry)
					taken++;
				else
					waiting.items[kept++] = *expected;
			}
			waiting.count = kept;
		}
	}
}

/* Each test starts from the seed, so that it fails in the same way by itself. */
static int seed_chance(void **chance)
{
	unsigned long seed = strtoul(getenv("SEED") ?: DEFAULT_SEED, NULL, 0);

	print_message("SEED=%lu\n", seed);
	*chance = xmemdup((unsigned short[]){ 0x330e, (u16)seed, (u16)(seed >> 16) },
			  3 * sizeof(u16));
	return 0;
}

static int free_chance(void **chance)
{
	free(*chance);
	return 0;
}

#define PROPERTY(test) cmocka_unit_test_setup_teardown(test, seed_chance, free_chance)

int main(void)
{
	const struct CMUnitTest tests[] = {
		PROPERTY(what_is_written_is_read_as_stored_and_in_time_order),
		PROPERTY(every_prefix_gives_a_prefix_of_the_records),
		PROPERTY(the_merge_is_a_stable_sort),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
