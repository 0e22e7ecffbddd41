/* The memory routines against bytes known beforehand, and the arithmetic behind the results. */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "bench/mem.h"
#include "tests/unit/unit.h"

#define BACKGROUND 0xee
#define BYTE 0x3c

static u8 source_byte(size_t at)
{
	return (u8)(at % 199);
}

/* A page between two that fault, so that a read or write past either end is fatal. */
static u8 *guarded_page(struct region *region, size_t page)
{
	assert_ok(region_map(region, 3 * page, MAP_PRIVATE));

	u8 *start = region->start;

	assert_int_equal(mprotect(start, page, PROT_NONE), 0);
	assert_int_equal(mprotect(start + 2 * page, page, PROT_NONE), 0);
	return start + page;
}

static void try_routine(const struct mem_kind *kind, const struct mem_routine *routine, u8 *to,
			const u8 *from, size_t page, size_t size, size_t to_at, size_t from_at)
{
	u8 fill = routine->only_zeroes ? 0 : BYTE;
	size_t low = to_at - MIN(to_at, 80);
	size_t high = MIN(page, to_at + size + 80);

	memset(to, BACKGROUND, page);
	routine->run(to + to_at, from + from_at, BYTE, size);
	for (size_t i = low; i < high; i++) {
		u8 written = kind == &mem_copy ? source_byte(from_at + i - to_at) : fill;

		if (to[i] != (i >= to_at && i < to_at + size ? written : BACKGROUND))
			fail_msg("%s: byte %zu, for %zu bytes at %zu", routine->name, i, size,
				 to_at);
	}
}

static void try_kind(const struct mem_kind *kind)
{
	size_t page = (size_t)getpagesize();
	CLEANUP(region_unmap) struct region to_region = {};
	CLEANUP(region_unmap) struct region from_region = {};
	AUTO_VEC routine_list routines = {};
	u8 *to = guarded_page(&to_region, page);
	u8 *from = guarded_page(&from_region, page);

	for (size_t i = 0; i < page; i++)
		from[i] = source_byte(i);
	assert_ok(mem_routines_find(kind, "all", &routines));
	vec_for_each(routine, &routines) {
		assert_ok(mem_routine_check(kind, routine));
		for (size_t size = 0; size < page - 64; size += size < 400 ? 1 : 331)
			for (size_t offset = 0; offset < 64; offset++) {
				try_routine(kind, routine, to, from, page, size, offset,
					    page - size);
				try_routine(kind, routine, to, from, page, size, page - size,
					    offset);
			}
	}
}

static void copies_are_exact(void **state)
{
	try_kind(&mem_copy);
}

static void fills_are_exact(void **state)
{
	try_kind(&mem_fill);
}

static void copy_whole_words(u8 *to, const u8 *from, u8 byte, size_t size)
{
	memcpy(to, from, size / 8 * 8);
}

static void fill_one_more(u8 *to, const u8 *from, u8 byte, size_t size)
{
	memset(to, byte, size + ((uintptr_t)to % 2));
}

static void the_check_finds_faulty_routines(void **state)
{
	assert_fails(mem_routine_check(&mem_copy, &(struct mem_routine){ .name = "short",
									 .run = copy_whole_words }),
		     "short writes wrong bytes for a size of 1 at offset 0");
	assert_fails(mem_routine_check(&mem_fill, &(struct mem_routine){ .name = "long",
									 .run = fill_one_more }),
		     "long writes wrong bytes for a size of 0 at offset 1");
}

static void the_error_is_that_of_the_mean(void **state)
{
	double values[] = { 8, 12 };
	struct summary two = figures_summarize(&(figures){ values, 2, 2 });
	struct summary one = figures_summarize(&(figures){ values, 1, 1 });

	assert_float_equal(two.mean, 10, 1e-6);
	assert_float_equal(two.error_percent, 20, 1e-6);
	assert_float_equal(one.error_percent, 0, 0);
}

static void sizes_read_as_they_are_typed(void **state)
{
	assert_string_equal(size_text(1023).text, "1023B");
	assert_string_equal(size_text(1536).text, "1.5KB");
	assert_string_equal(size_text(UINT64_MAX).text, "16EB");
}

static void the_tightest_cgroup_limit_counts(void **state)
{
	static const char *const folders[] = { "v2", "v2/job", "v1" };
	static const char *const files[][2] = {
		{ "v2/memory.max", "1000\n" },
		{ "v2/memory.current", "700\n" },
		{ "v2/memory.stat", "anon 400\ninactive_file 200\nactive_file 100\n" },
		{ "v2/job/memory.max", "max\n" },
		{ "v2/job/memory.high", "900\n" },
		{ "v2/job/memory.current", "100\n" },
		{ "v1/memory.limit_in_bytes", "500\n" },
		{ "v1/memory.usage_in_bytes", "600\n" },
		{ "v1/memory.stat", "cache 150\ntotal_inactive_file 150\n" },
	};
	char top[] = "/tmp/bench-test-XXXXXX";

	assert_non_null(mkdtemp(top));
	assert_int_equal(chdir(top), 0);
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		assert_int_equal(mkdir(folders[i], 0700), 0);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		FILE *file = fopen(files[i][0], "we");

		assert_non_null(file);
		fputs(files[i][1], file);
		fclose(file);
	}
	assert_int_equal(cgroup_memory_left(top, "/v2/job"), 600);
	assert_int_equal(cgroup_memory_left("v2/job", "/"), 800);
	/* A container sees the host's path for a cgroup that is mounted as its root. */
	assert_int_equal(cgroup_memory_left("v1", "/docker/1234"), 50);
	assert_int_equal(cgroup_memory_left(top, "/"), UINT64_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		unlink(files[i][0]);
	for (size_t i = ARRAY_SIZE(folders); i--;)
		rmdir(folders[i]);
	rmdir(top);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(copies_are_exact),
		cmocka_unit_test(fills_are_exact),
		cmocka_unit_test(the_check_finds_faulty_routines),
		cmocka_unit_test(the_error_is_that_of_the_mean),
		cmocka_unit_test(sizes_read_as_they_are_typed),
		cmocka_unit_test(the_tightest_cgroup_limit_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
