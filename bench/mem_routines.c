#include "bench/mem.h"
#include "bench/random.h"
#include "util/base/text.h"

/* Before and after the target, and more than any routine's alignment. */
#define MARGIN 128
#define LARGEST_CHECK 4099
#define UNTOUCHED 0xee
#define FILL_BYTE 0xa5

static void copy_with_libc(u8 *to, const u8 *from, u8 byte, size_t size)
{
	memcpy(to, from, size);
}

static void fill_with_libc(u8 *to, const u8 *from, u8 byte, size_t size)
{
	memset(to, byte, size);
}

const struct mem_kind mem_copy = { 2,
				   "Copying",
				   { "default", "the C library's memcpy", copy_with_libc, NULL,
				     false },
				   x86_copy_routines };

const struct mem_kind mem_fill = { 1,
				   "Setting",
				   { "default", "the C library's memset", fill_with_libc, NULL,
				     false },
				   x86_fill_routines };

struct error *mem_routines_find(const struct mem_kind *kind, const char *name,
				routine_list *routines)
{
	bool all = !strcasecmp(name, "all");
	struct nearest nearest = { .word = name };

	for (const struct mem_routine *routine = &kind->from_libc; routine->name;
	     routine = routine == &kind->from_libc ? kind->from_arch : routine + 1) {
		nearest_offer(&nearest, routine->name);
		if (!all && strcasecmp(name, routine->name))
			continue;
		if (!routine->is_supported || routine->is_supported())
			vec_push(routines, *routine);
		else if (!all)
			return error_new("this CPU cannot run %s", routine->name);
	}
	if (routines->count)
		return NULL;

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "");

	return error_new("unknown function '%s'%s", name,
			 *suggestion ? suggestion : "; '-f help' lists them");
}

struct trial {
	_Alignas(MARGIN) u8 to[LARGEST_CHECK + 3 * MARGIN];
	_Alignas(MARGIN) u8 from[LARGEST_CHECK + MARGIN];
	u8 expected[LARGEST_CHECK + 3 * MARGIN];
};

static bool writes_right_bytes(const struct mem_kind *kind, const struct mem_routine *routine,
			       struct trial *trial, size_t size, size_t to_offset,
			       size_t from_offset)
{
	size_t span = size + 3 * MARGIN;
	size_t at = MARGIN + to_offset;
	const u8 *from = trial->from + from_offset;

	memset(trial->to, UNTOUCHED, span);
	memset(trial->expected, UNTOUCHED, span);
	kind->from_libc.run(trial->expected + at, from, routine->only_zeroes ? 0 : FILL_BYTE, size);
	routine->run(trial->to + at, from, FILL_BYTE, size);
	return !memcmp(trial->to, trial->expected, span);
}

struct error *mem_routine_check(const struct mem_kind *kind, const struct mem_routine *routine)
{
	static const u16 sizes[] = { 0,	 1,   3,   7,	8,   9,	  31,  33,   63,	   64,
				     65, 127, 129, 255, 256, 257, 321, 1023, LARGEST_CHECK };
	static const u8 offsets[] = { 0, 1, 7, 8, 31, 32, 63 };
	struct trial trial;
	u64 seed = 1;

	for (size_t i = 0; i < sizeof(trial.from); i++)
		trial.from[i] = (u8)random_next(&seed);
	for (const u16 *size = sizes; size < sizes + ARRAY_SIZE(sizes); size++)
		for (const u8 *to = offsets; to < offsets + ARRAY_SIZE(offsets); to++)
			for (const u8 *from = offsets; from < offsets + ARRAY_SIZE(offsets); from++)
				if (!writes_right_bytes(kind, routine, &trial, *size, *to, *from))
					return error_new("%s writes wrong bytes for a size of %u "
							 "at offset %u",
							 routine->name, *size, *to);
	return NULL;
}
