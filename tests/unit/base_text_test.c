/* Values as people type them, and text on its way out. */
#include <errno.h>
#include <fcntl.h>

#include "tests/unit/unit.h"
#include "util/base/file.h"
#include "util/base/options.h"
#include "util/base/text.h"

static void assert_wrote(struct output *out, const char *text)
{
	assert_string_equal(output_string(out), text);
	output_clear(out);
}

static void numbers_print_as_printf_does(void **state)
{
	CLEANUP(output_deinit) struct output out = output_for_memory();

	for (int width = -70; width <= 70; width += 7) {
		for (int shift = 0; shift < 64; shift += 3) {
			u64 value = UINT64_MAX >> shift;
			AUTO_FREE char *expected = xasprintf("%*lu%*lx%*ld", width, value, width,
							     value, width, (s64)~value);

			output_u64(&out, value, width);
			output_hex(&out, value, width);
			output_s64(&out, (s64)~value, width);
			assert_wrote(&out, expected);
		}
	}
	for (u64 power = 10, left = 19; left; left--, power *= 10) {
		AUTO_FREE char *expected = xasprintf("%lu%lu%019lu", power - 1, power, power);

		output_u64(&out, power - 1, 0);
		output_u64(&out, power, 0);
		output_zero_padded(&out, power, 19);
		assert_wrote(&out, expected);
	}
	output_fixed(&out, 5, 3, 7);
	output_fixed(&out, 123456, 2, 8);
	output_zero_padded(&out, 7, 3);
	assert_wrote(&out, "  0.005 1234.56007");
}

static void control_characters_and_bad_utf8_are_escaped(void **state)
{
	CLEANUP(output_deinit) struct output out = output_for_memory();

	output_text(&out, "long plain text é\033[2J\n\xff\xc2\x9b\x7f");
	assert_wrote(&out, "long plain text é\\x1b[2J\\x0a\\xff\\xc2\\x9b\\x7f");
}

static void widths_count_columns(void **state)
{
	assert_int_equal(text_width("aé漢"), 4);
	assert_int_equal(text_fit("aé漢", 3), strlen("aé"));
}

static void a_failed_write_is_reported_by_flush(void **state)
{
	AUTO_CLOSE int fd = open("/dev/full", O_WRONLY | O_CLOEXEC);
	CLEANUP(output_deinit) struct output out = output_for_fd(fd);

	output_repeat(&out, 'x', 1000000);
	output_char(&out, 'x');
	assert_fails(output_flush(&out), strerror(ENOSPC));
}

static void only_regular_files_are_read(void **state)
{
	AUTO_FREE char *system = file_read_value("/proc/sys/kernel/%s", "ostype");

	assert_string_equal(system, "Linux");
	assert_int_equal(open_regular("/dev/zero"), -1);
	assert_fails(file_read("/", &(char *){ NULL }, NULL), strerror(EISDIR));
}

static void whole_numbers_are_checked(void **state)
{
	u64 value;

	assert_ok(parse_u64(" 010 ", 10, &value));
	assert_int_equal(value, 10);
	assert_ok(parse_u64("0xFF", 255, &value));
	assert_int_equal(value, 255);
	assert_fails(parse_u64("-1", UINT64_MAX, &value), "not a whole number");
	assert_fails(parse_u64("", UINT64_MAX, &value), "not a whole number");
	assert_fails(parse_u64("18446744073709551616", UINT64_MAX, &value), "above the limit");
}

static void units_are_exact(void **state)
{
	u64 value;
	double percent;

	assert_ok(parse_size("1.5 kib", &value));
	assert_int_equal(value, 1536);
	assert_fails(parse_size("99999999999T", &value), "too large");
	assert_fails(parse_size("4Q", &value), "not a size");
	assert_ok(parse_duration("9007199.254740993", NSEC_PER_SEC, &value));
	assert_int_equal(value, 9007199254740993);
	assert_ok(parse_duration("20MS", NSEC_PER_SEC, &value));
	assert_int_equal(value, 20000000);
	assert_ok(parse_percent("0.5%", &percent));
	assert_true(percent == 0.5);
	assert_fails(parse_percent("100.1", &percent), "above 100%");
}

static void lists_keep_commas_inside_brackets(void **state)
{
	CLEANUP(string_list_deinit) string_list list = {};

	string_list_split(&list, " map<int, int>::at ,, f(a, b),operator<,g");
	assert_int_equal(list.count, 4);
	assert_string_equal(list.items[0], "map<int, int>::at");
	assert_string_equal(list.items[1], "f(a, b)");
	assert_string_equal(list.items[2], "operator<");
}

static void cpu_lists_become_sets(void **state)
{
	AUTO_VEC number_set cpus = {};

	assert_ok(parse_cpu_list("8, 1-3,2", &cpus));
	assert_int_equal(cpus.count, 4);
	assert_memory_equal(cpus.items, ((u32[]){ 1, 2, 3, 8 }), 4 * sizeof(u32));
	assert_fails(parse_cpu_list("3-1", &cpus), "backwards");
	assert_fails(parse_cpu_list("0-4000000000", &cpus), "above the limit");
}

struct demo_options {
	bool force;
	enum choice children;
	u32 count;
	const char *level;
};

#define OPTIONS struct demo_options
static const struct option_spec option_table[] = {
	OPT_FLAG('f', "force", force, ""),
	OPT_FLAG(0, "children", children, ""),
	OPT_VALUE('c', "count", "n", count, ""),
	OPT_CALL('z', "level", ARG_ATTACHED, "n", level, option_set_string, ""),
	{},
};

static struct error *parse(struct demo_options *options, char **argv, char ***operands)
{
	return options_parse(&(struct command_syntax){ "demo", option_table, operands != NULL },
			     options, argv, operands);
}

static void options_end_at_the_first_operand(void **state)
{
	char *argv[] = { "demo", "-fc3", "--no-child", "-z=5", "ls", "-c", "9", NULL };
	struct demo_options options = {};
	char **operands;

	assert_ok(parse(&options, argv, &operands));
	assert_true(options.force);
	assert_int_equal(options.count, 3);
	assert_int_equal(options.children, CHOICE_NO);
	assert_string_equal(options.level, "5");
	assert_ptr_equal(operands, argv + 4);
}

static void option_mistakes_are_named(void **state)
{
	static char *const mistakes[][2] = {
		{ "--c", "ambiguous option '--c'" },
		{ "--cuont", "did you mean '--count'?" },
		{ "--count=x", "--count: 'x' is not" },
		{ "-c", "-c: needs a value" },
		{ "--force=1", "--force: takes no value" },
		{ "word", "unexpected argument 'word'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
		assert_fails(parse(&(struct demo_options){},
				   (char *[]){ "demo", mistakes[i][0], NULL }, NULL),
			     mistakes[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_print_as_printf_does),
		cmocka_unit_test(control_characters_and_bad_utf8_are_escaped),
		cmocka_unit_test(widths_count_columns),
		cmocka_unit_test(a_failed_write_is_reported_by_flush),
		cmocka_unit_test(only_regular_files_are_read),
		cmocka_unit_test(whole_numbers_are_checked),
		cmocka_unit_test(units_are_exact),
		cmocka_unit_test(lists_keep_commas_inside_brackets),
		cmocka_unit_test(cpu_lists_become_sets),
		cmocka_unit_test(options_end_at_the_first_operand),
		cmocka_unit_test(option_mistakes_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
