/* Every routine at every power of two, in a table that shows where the caches end. */
#include <inttypes.h>

#include "bench/mem.h"
#include "util/base/text.h"

#define SMALLEST_SIZE UINT64_C(64)
#define BUDGET_NS (4 * NSEC_PER_MSEC)
/* The buffers end this many times larger than the last cache. */
#define PAST_CACHE 4
#define UNKNOWN_CACHE_BYTES (UINT64_C(64) << 20)
#define NAME_PREFIX "x86-64-"

u64 mem_sweep_default_size(const struct mem_kind *kind)
{
	AUTO_VEC cache_list caches = {};
	u64 available = memory_available();
	u64 size = SMALLEST_SIZE;

	caches_list(&caches);

	u64 wanted = PAST_CACHE * (caches.count ? vec_last(&caches)->size : UNKNOWN_CACHE_BYTES);

	while (size * kind->buffers < wanted && 2 * size * kind->buffers <= available)
		size *= 2;
	return size;
}

static void print_heading(struct bench *bench, const struct mem_bench *mem,
			  const cache_list *caches)
{
	json_object *array = json_set(bench->result, "caches", json_object_new_array());
	const char *cycles = mem->cycles.why_tsc ? "TSC cycles/byte" : "cycles/byte";

	bench_text(bench, "# %s, in %s\n\n#%7s", mem->kind->verb,
		   mem->count_cycles ? cycles : "GB/sec", "size");
	vec_for_each(routine, &mem->routines)
		bench_text(bench, " %9s",
			   routine->name + (starts_with(routine->name, NAME_PREFIX)
						    ? strlen(NAME_PREFIX)
						    : 0));
	bench_text(bench, "  best\n");
	vec_for_each(cache, caches) {
		json_object *object = json_append(array, json_object_new_object());

		json_set_u64(object, "level", cache->level);
		json_set_u64(object, "size", cache->size);
	}
}

static void time_size(struct bench *bench, const struct mem_bench *mem, u64 size, json_object *row)
{
	json_object *array = json_set(row, "functions", json_object_new_array());
	const struct mem_routine *best = mem->routines.items;
	struct mem_result fastest = {};

	bench_text(bench, "%8s", size_text(size).text);
	vec_for_each(routine, &mem->routines) {
		struct mem_result result = mem_time(mem, routine, size, BUDGET_NS);

		mem_result_keep(array, mem, routine, &result);
		if (mem->count_cycles)
			bench_text(bench, " %9.4f", result.cycles_per_byte);
		else
			bench_text(bench, " %9.2f", result.bytes_per_second / BYTES_PER_GB);
		/* One that cannot write every byte is no rival to those that can. */
		if (routine == best ||
		    (!routine->only_zeroes && result.bytes_per_second > fastest.bytes_per_second)) {
			best = routine;
			fastest = result;
		}
	}
	bench_text(bench, "  %s", best->name);
	if (fastest.runs > 1)
		bench_text(bench, " (+- %.1f%%)", fastest.spread_percent);
	bench_text(bench, "\n");
	bench_simple(bench, "%" PRIu64 " %s %f\n", size, best->name,
		     mem->count_cycles ? fastest.cycles_per_byte : fastest.bytes_per_second);
	json_set_u64(row, "size", size);
	json_set_string(row, "best", best->name);
}

struct error *mem_sweep(struct bench *bench, const struct mem_bench *mem)
{
	json_object *rows = json_set(bench->result, "sweep", json_object_new_array());
	AUTO_VEC cache_list caches = {};
	size_t outgrown = 0;

	caches_list(&caches);
	print_heading(bench, mem, &caches);
	for (u64 size = MIN(SMALLEST_SIZE, mem->size);; size = MIN(2 * size, mem->size)) {
		for (; outgrown < caches.count &&
		       caches.items[outgrown].size < size * mem->kind->buffers;
		     outgrown++)
			bench_text(bench, "# ---- the L%u cache (%s) ends here%s\n",
				   caches.items[outgrown].level,
				   size_text(caches.items[outgrown].size).text,
				   mem->kind->buffers > 1 ? ", for source and target together"
							  : "");
		TRY(bench_flush(bench));
		time_size(bench, mem, size, json_append(rows, json_object_new_object()));
		if (size == mem->size)
			return NULL;
	}
}
