/* What the writer is given, the reader gives back: in each format, finished or not. */
#include <sys/mman.h>

#include "tests/unit/unit.h"
#include "util/data/reader.h"
#include "util/data/writer.h"
#include "util/event/event_parse.h"

/* Enough to fill several COMPRESSED records, and to straddle them. */
#define SAMPLES 20000

struct form {
	bool is_stream;
	u32 zstd_level;
	bool finished;
};

/* Addresses that do not compress. */
static u64 ip_of(u64 sample)
{
	return (sample + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

static void write_recording(int fd, struct form form)
{
	struct destination destination = { .name = "test", .fd = fd, .is_stream = form.is_stream };
	CLEANUP(output_deinit) struct output records = output_for_memory();
	CLEANUP(event_list_deinit) struct event_list events = {};
	CLEANUP(writer_deinit) struct writer writer;
	CLEANUP(recording_deinit) struct recording recording = {};
	const u64 ids[] = { 70, 71 };

	assert_ok(event_list_parse(&events, "pair{faults:u,cs}"));
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		struct perf_event_attr *attr = &events.items[i].attr;

		attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP;
		assert_ok(recording_add_event(&recording, cursor_over(attr, sizeof(*attr), false),
					      cursor_over(&ids[i], sizeof(u64), false)));
		recording.events.items[i]->name = events.items[i].name;
	}
	for (u64 i = 0; i < SAMPLES; i++) {
		size_t start = put_record_start(&records, PERF_RECORD_SAMPLE, 0);

		put_u64(&records, ids[i % 2]);
		put_u64(&records, ip_of(i));
		put_record_end(&records, start);
	}
	writer_init(&writer, &destination, form.zstd_level);
	features_add_build_id(&writer.features, "/early", &(struct build_id){ { 1, 2 }, 8 }, 0);
	assert_ok(features_describe_events(&writer.features, &events));
	assert_ok(writer_start(&writer, &recording));
	assert_ok(writer_add_records(&writer, records.start, output_size(&records)));
	features_add_build_id(&writer.features, "/late", &(struct build_id){ { 3 }, 20 }, 0);
	if (form.finished)
		assert_ok(writer_finish(&writer));
	assert_int_equal(writer.size, lseek(fd, 0, SEEK_END));
}

static void check_form(struct form form)
{
	AUTO_CLOSE int fd = memfd_create("recording", 0);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	CLEANUP(cleanup_reader) struct reader *reader = NULL;
	const struct record *record;

	write_recording(fd, form);
	assert_ok(reader_open(&(struct reader_options){ .path = path }, &reader));
	for (u64 i = 0; i < SAMPLES; i++) {
		assert_ok(reader_next(reader, &record));
		assert_non_null(record);
		assert_int_equal(record->sample.ip, ip_of(i));
		assert_string_equal(record->event->name, i % 2 ? "cs" : "faults:u");
	}
	assert_ok(reader_next(reader, &record));
	assert_null(record);

	const struct recording *recording = reader_recording(reader);

	assert_string_equal(recording->events.items[0]->group_name, "pair");
	assert_int_equal(recording->unfinished, !form.is_stream && !form.finished);
	assert_int_equal(recording->build_ids.count, !form.is_stream && form.finished ? 2 : 1);
	assert_int_equal(recording->build_ids.items[0].id.size, 8);
}

static void every_form_reads_back(void **state)
{
	for (u32 bits = 0; bits < 8; bits++)
		check_form((struct form){ bits & 1, bits & 2, bits & 4 });
}

static void a_record_too_long_for_its_header_is_taken_back(void **state)
{
	CLEANUP(output_deinit) struct output out = output_for_memory();
	size_t start = put_record_start(&out, RECORD_HEADER_FEATURE, 0);

	output_repeat(&out, 'x', UINT16_MAX);
	assert_false(put_record_end(&out, start));
	assert_int_equal(output_size(&out), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_reads_back),
		cmocka_unit_test(a_record_too_long_for_its_header_is_taken_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
