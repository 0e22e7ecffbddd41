/* Compiled print formats must give libtraceevent's text, and neither may trust a sample. */
#include <glob.h>

#include "tests/unit/unit.h"
#include "util/base/file.h"
#include "util/data/tracepoint_print.h"

#define FIELDS                                                                   \
	"name: demo\nID: 7\nformat:\n"                                           \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n" \
	"\tfield:short small;\toffset:2;\tsize:2;\tsigned:1;\n"                  \
	"\tfield:int zero;\toffset:4;\tsize:4;\tsigned:1;\n"                     \
	"\tfield:long big;\toffset:8;\tsize:8;\tsigned:1;\n"                     \
	"\tfield:char comm[4];\toffset:16;\tsize:4;\tsigned:0;\n"                \
	"\tfield:__data_loc char[] path;\toffset:20;\tsize:4;\tsigned:0;\n\n"    \
	"print fmt: "

static const u8 demo[] = "\7\0\xfe\xff\0\0\0\0\x13\x10\0\0\1\0\0\0a\033cd\x18\0\4\0/ab";

#ifdef __SANITIZE_ADDRESS__
/* libtraceevent 1.7 leaks a token when it gives up on one of the kernel's print formats. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:tep_parse_format";
}
#endif

static const char *name_code(void *context, u64 *addr)
{
	if (!(*addr & 2))
		return NULL;
	*addr &= ~UINT64_C(0xff);
	return "function";
}

static const struct code_namer namer = { name_code, NULL };

static struct tracepoint_printer *parse(const char *text)
{
	struct tep_handle *tep = tep_alloc();
	struct tep_event *format = NULL;

	tep_set_long_size(tep, sizeof(u64));
	assert_int_equal(tep_parse_format(tep, &format, text, strlen(text), "test"), 0);
	return tracepoint_printer_create(format, &namer);
}

static void release(struct tracepoint_printer *printer)
{
	tep_free(printer->format->tep);
	tracepoint_printer_destroy(printer);
}

static void expect(const char *print_format, size_t size, bool planned, const char *wanted)
{
	AUTO_FREE char *text = xasprintf(FIELDS "%s\n", print_format);
	struct tracepoint_printer *printer = parse(text);

	assert_int_equal(printer->plan != NULL, planned);
	/* The second time may come from memory, and the third comes from the library. */
	for (int round = 0; round < 3; round++) {
		CLEANUP(output_deinit) struct output out = output_for_memory();

		if (round == 2)
			printer->plan = NULL;
		tracepoint_print(printer, &out, (struct raw_data){ demo, size });
		assert_string_equal(output_string(&out), wanted);
	}
	release(printer);
}

static void known_answers(void **state)
{
	static const char *const cases[][2] = {
		{ "\"%hd %d %03d|%-3u|\", REC->small, REC->small, REC->zero, REC->zero",
		  "-2 65534 000|0  |" },
		{ "\"%x %012lx %#x 100%%\", REC->big, REC->big, (u8)REC->big",
		  "1013 000100001013 0x13 100%" },
		{ "\"%s %5s\", REC->comm, __get_str(path)", "a\\x1bcd   /ab" },
		{ "\"%s\", __print_flags(REC->big & 0xff, \"|\", {1, \"A\"}, {2, \"B\"}, {4, "
		  "\"C\"})",
		  "A|B|0x10" },
		{ "\"%s\", __print_symbolic(REC->zero, {1, \"on\"}, {0, \"off\"})", "off" },
		{ "\"%s %lu\", REC->zero ? \"y\" : \"n\", (REC->big >> 32) + 2 * 3", "n 7" },
		{ "\"%ps %pS %ps %p\", REC->big, REC->big, REC->zero, REC->zero",
		  "function function+0x13 0x0 (nil)" },
		{ "\"%d\", REC->zero ? 10 / REC->zero : 5", "5" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect(cases[i][0], sizeof(demo), true, cases[i][1]);
	expect("\"%s\", __print_hex(REC->comm, 2)", sizeof(demo), false, "61 1b");
}

static void bad_samples(void **state)
{
	const char *misfit = "[fields do not fit the format]";

	expect("\"%ld\", REC->big", 12, true, "[fields are cut short]");
	expect("\"<%s>\", __get_str(path)", 24, true, "<>");
	expect("\"%s\", __print_hex(REC->comm, REC->big)", sizeof(demo), false, misfit);
	expect("\"%% %d %*d\", 1, REC->big, 2", sizeof(demo), false, misfit);
	expect("\"%2000000000d\", 1", sizeof(demo), false, misfit);
	expect("\"%% %lx %*d\", REC->big, 3, 2", sizeof(demo), false, "% 100001013   2");
	expect("\"%s\", __print_hex(REC->comm, 2 / REC->zero)", sizeof(demo), false, misfit);
	expect("\"%s\", __print_hex(__get_str(path), 2)", sizeof(demo), false, misfit);
	expect("\"%s\", __get_cpumask(absent)", sizeof(demo), false, misfit);
	expect("\"%c\", 1 / __get_dynamic_array_len(big)", sizeof(demo), false, misfit);
}

static u64 next_random(u64 *seed)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return *seed ^ *seed >> 29;
}

/* Numbers of every magnitude, so that tables and conditions are both hit and missed. */
static size_t make_sample(const struct tracepoint_printer *printer, u8 *bytes, u64 *seed)
{
	size_t size = printer->min_size;

	memcpy(bytes, &(u16){ (u16)printer->format->id }, sizeof(u16));
	for (struct tep_format_field *field = printer->format->format.fields; field;
	     field = field->next) {
		const u64 masks[] = { 0, 1, 7, 0xff, 0xffffff, UINT64_MAX };
		u64 value = next_random(seed);

		value &= masks[next_random(seed) % ARRAY_SIZE(masks)];
		if (field->flags & TEP_FIELD_IS_DYNAMIC) {
			size_t base = field->flags & TEP_FIELD_IS_RELATIVE
					      ? (size_t)(field->offset + field->size)
					      : 0;

			memcpy(bytes + size, "dynamic", 8);
			value = 8 << 16 | (size - base);
			size += 8;
		}
		for (int i = 0; i < field->size; i++)
			bytes[field->offset + i] = (u8)(value >> i % 8 * 8);
	}
	return size;
}

static size_t count_disagreements(struct tracepoint_printer *printer, u64 *seed)
{
	struct plan_step *plan = printer->plan;

	for (int round = 0; round < 50; round++) {
		CLEANUP(output_deinit) struct output ours = output_for_memory();
		CLEANUP(output_deinit) struct output theirs = output_for_memory();
		AUTO_FREE u8 *bytes = xcalloc(3, printer->min_size);
		struct raw_data raw = { bytes, make_sample(printer, bytes, seed) };

		printer->plan = plan;
		tracepoint_print(printer, &ours, raw);
		printer->plan = NULL;
		tracepoint_print(printer, &theirs, raw);
		/* A random divisor can be 0, and a random string can end the line. */
		if (strcmp(output_string(&ours), output_string(&theirs)) != 0 &&
		    !strstr(theirs.start, "[fields do not fit") && !strstr(ours.start, "\\x0a")) {
			print_error("%s:\n  %s\n  %s\n", printer->format->name, ours.start,
				    theirs.start);
			return 1;
		}
	}
	return 0;
}

static void agrees_on_this_kernels_formats(void **state)
{
	CLEANUP(globfree) glob_t paths = {};
	size_t disagreements = 0;
	size_t planned = 0;
	u64 seed = 1;

	if (glob("/sys/kernel/tracing/events/*/*/format", 0, NULL, &paths)) {
		print_message("needs a readable tracefs\n");
		skip();
	}
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		AUTO_FREE char *text = NULL;

		assert_ok(file_read(paths.gl_pathv[i], &text, NULL));

		struct tracepoint_printer *printer = parse(text);

		if (printer->plan) {
			planned++;
			disagreements += count_disagreements(printer, &seed);
		}
		release(printer);
	}
	print_message("%zu of %zu formats have a plan\n", planned, paths.gl_pathc);
	assert_true(planned > paths.gl_pathc / 2);
	assert_int_equal(disagreements, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(known_answers),
		cmocka_unit_test(bad_samples),
		cmocka_unit_test(agrees_on_this_kernels_formats),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
