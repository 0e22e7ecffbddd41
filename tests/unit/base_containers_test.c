/* Arenas, vectors, interning, sorting, the byte cursor and the workers. */
#include "tests/unit/unit.h"
#include "util/base/build_id.h"
#include "util/base/cursor.h"
#include "util/base/intern.h"
#include "util/base/sort.h"
#include "util/base/workers.h"

static void arena_memory_is_zeroed_aligned_and_stays_put(void **state)
{
	CLEANUP(arena_deinit) struct arena arena = {};
	const char *first = arena_printf(&arena, "%s-%d", "first", 1);

	for (size_t size = 1; size < 3000000; size = size * 3 + 1) {
		u8 *bytes = arena_alloc(&arena, size);

		assert_int_equal((uintptr_t)bytes % 8, 0);
		assert_int_equal(bytes[0] | bytes[size - 1], 0);
		memset(bytes, 0xff, size);
	}
	assert_string_equal(first, "first-1");
}

static void vec_grows_with_zeros(void **state)
{
	AUTO_VEC VEC(int) numbers = {};
	int sum = 0;

	vec_push(&numbers, 5);
	*vec_at_grown(&numbers, 999) = 7;
	vec_for_each(number, &numbers)
		sum += *number;
	assert_int_equal(numbers.count, 1000);
	assert_int_equal(sum, 12);
}

static void ids_follow_first_appearance_through_growth(void **state)
{
	INTERN(u64) table = {};

	assert_int_equal(intern_find(&table, 0), NO_ID);
	for (int pass = 0; pass < 2; pass++)
		for (u64 i = 0; i < 100000; i++)
			assert_int_equal(intern(&table, i << 40), i);
	assert_int_equal(table.count, 100000);
	assert_int_equal(intern_find(&table, UINT64_C(7) << 40), 7);
	assert_int_equal(intern_find(&table, 7), NO_ID);
	intern_deinit(&table);
}

static void strings_differ_beyond_a_nul(void **state)
{
	CLEANUP(strings_deinit) struct strings strings = {};

	assert_int_equal(strings_intern(&strings, ""), 0);
	assert_int_equal(strings_intern_bytes(&strings, "a\0b", 3), 1);
	assert_int_equal(strings_intern_bytes(&strings, "a\0c", 3), 2);
	assert_int_equal(strings_find(&strings, "a"), NO_ID);
	assert_int_equal(strings_intern_bytes(&strings, "abc", 1), 3);
	assert_int_equal(strings_find(&strings, "a"), 3);
	assert_string_equal(strings_text(&strings, 3), "a");
}

/* Spread over all 64 bits, with many repeats. */
static u64 key_for(u64 position)
{
	return position * 7919 % 53 * UINT64_C(0x9e3779b97f4a7c15);
}

static void sorting_is_ascending_and_stable(void **state)
{
	static const size_t counts[] = { 0, 1, 64, 65, 5000 };

	for (size_t c = 0; c < ARRAY_SIZE(counts); c++) {
		AUTO_FREE struct sort_item *items = xcalloc(counts[c] + 1, sizeof(*items));

		for (size_t i = 0; i < counts[c]; i++)
			items[i] = (struct sort_item){ key_for(i), i };
		sort_by_key(items, counts[c]);
		for (size_t i = 1; i < counts[c]; i++) {
			assert_int_equal(items[i].key, key_for(items[i].value));
			assert_true(items[i - 1].key < items[i].key ||
				    (items[i - 1].key == items[i].key &&
				     items[i - 1].value < items[i].value));
		}
	}
}

static void cursor_reads_either_byte_order_unaligned(void **state)
{
	static const u8 bytes[] = { 9, 1, 2, 3, 4, 'h', 'i', 0 };
	struct cursor cursor = cursor_over(bytes, sizeof(bytes), false);

	assert_int_equal(cursor_u8(&cursor), 9);

	struct cursor swapped = cursor_over(cursor.at, 4, true);

	assert_int_equal(cursor_u32(&swapped), __builtin_bswap32(cursor_u32(&cursor)));
	assert_string_equal(cursor_string(&cursor), "hi");
	assert_false(cursor.overrun);
}

static void cursor_overrun_stays_set(void **state)
{
	struct cursor cursor = cursor_over("abcdefgh", 8, false);
	struct cursor unterminated = cursor;

	assert_null(cursor_take_array(&cursor, UINT64_C(1) << 61, 8));
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_true(cursor_slice(&cursor, 0).overrun);
	assert_string_equal(cursor_string(&unterminated), "");
	assert_true(unterminated.overrun);
}

static void build_ids_ignore_padding(void **state)
{
	struct build_id exact = build_id_from("\xab\x01", 2);
	struct build_id padded = build_id_from("\xab\x01\0\0", 4);
	struct build_id longer = build_id_from("\xab\x01\x02", 3);
	char text[BUILD_ID_TEXT_SIZE];

	assert_true(build_id_equal(&exact, &padded));
	assert_false(build_id_equal(&exact, &longer));
	assert_string_equal(build_id_format(&exact, text), "ab01");
}

static void count_visit(void *visits, size_t index, size_t worker)
{
	((int *)visits)[index]++;
}

static void workers_visit_each_index_once(void **state)
{
	int visits[1000] = {};

	workers_run(0, count_visit, visits);
	workers_run(ARRAY_SIZE(visits), count_visit, visits);
	for (size_t i = 0; i < ARRAY_SIZE(visits); i++)
		assert_int_equal(visits[i], 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arena_memory_is_zeroed_aligned_and_stays_put),
		cmocka_unit_test(vec_grows_with_zeros),
		cmocka_unit_test(ids_follow_first_appearance_through_growth),
		cmocka_unit_test(strings_differ_beyond_a_nul),
		cmocka_unit_test(sorting_is_ascending_and_stable),
		cmocka_unit_test(cursor_reads_either_byte_order_unaligned),
		cmocka_unit_test(cursor_overrun_stays_set),
		cmocka_unit_test(build_ids_ignore_padding),
		cmocka_unit_test(workers_visit_each_index_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
