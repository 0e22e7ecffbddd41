/*
 * Runs are short and many, and the median is taken: an interrupt or a cold cache spoils a few runs
 * wholly, and would shift the figure of one long run. Time in which other tasks ran is left out.
 */
#include <sys/mman.h>

#include "bench/mem.h"
#include "util/base/clock.h"

#define HUGE_PAGE_BYTES (UINT64_C(2) << 20)
/* Buffers a large power of two apart compete for the same places in the TLB and the caches. */
#define STAGGER_BYTES (UINT64_C(68) << 10)
/* Reading the clock and the counter takes a negligible part of this. */
#define SHORTEST_RUN_NS (NSEC_PER_MSEC / 2)
#define FEWEST_RUNS 5
#define STEADY_PERCENT 1
#define MOST_BUDGETS 3
/* Not 0, since some CPUs skip stores of zeroes over zeroes. */
#define FILL_BYTE 0x5a

struct run {
	u64 elapsed_ns;
	double cycles;
};

typedef VEC(struct run) run_list;

struct error *mem_buffers_map(struct mem_bench *mem)
{
	TRY(memory_check((double)mem->size * mem->kind->buffers));

	size_t stride = ALIGN_UP(mem->size, HUGE_PAGE_BYTES) + STAGGER_BYTES;
	size_t span = mem->kind->buffers * stride;

	TRY(region_map(&mem->region, span + HUGE_PAGE_BYTES, MAP_PRIVATE));
	mem->to = (u8 *)mem->region.start + -(uintptr_t)mem->region.start % HUGE_PAGE_BYTES;
	mem->from = mem->to + span - stride;
	/*
	 * Small pages fall into cache sets by chance, which changes the speed from one process to
	 * the next. This is only advice, and the kernel may have no huge pages to give.
	 */
	madvise(mem->to, span, mem->small_pages ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
	/* A source that was never written would be one page of zeroes, always in the cache. */
	for (u32 i = 0; i < mem->kind->buffers; i++)
		memset(mem->to + i * stride, FILL_BYTE + 1 + (int)i, mem->size);
	return NULL;
}

static struct run run_once(const struct mem_bench *mem, mem_function *function, size_t size,
			   u64 loops)
{
	u8 *to = mem->to;
	const u8 *from = mem->from;
	u64 cpu_start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct count before = mem->count_cycles ? cycles_read(&mem->cycles) : (struct count){};
	u64 start_ns = clock_ns(CLOCK_MONOTONIC_RAW);

	for (u64 i = 0; i < loops; i++)
		function(to, from, FILL_BYTE, size);

	u64 wall_ns = clock_ns(CLOCK_MONOTONIC_RAW) - start_ns ?: 1;
	double cycles = mem->count_cycles ? cycles_since(&mem->cycles, before) : 0;
	/* Costlier to read, and so the longer of the two, unless another task had the CPU. */
	u64 cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start_ns ?: wall_ns;
	u64 elapsed_ns = MIN(wall_ns, cpu_ns);

	/* Unlike the PMU's counter, the TSC goes on while other tasks run. */
	if (mem->cycles.why_tsc)
		cycles *= (double)elapsed_ns / (double)wall_ns;
	return (struct run){ elapsed_ns, cycles };
}

/* Two runs must be long enough, since one may only have been interrupted. */
static u64 choose_loops(const struct mem_bench *mem, mem_function *function, size_t size)
{
	u64 loops = 1;

	for (int long_enough = 0; long_enough < 2;)
		if (run_once(mem, function, size, loops).elapsed_ns >= SHORTEST_RUN_NS) {
			long_enough++;
		} else {
			long_enough = 0;
			loops *= 2;
		}
	return loops;
}

static int compare_runs(const void *a, const void *b)
{
	return COMPARE(((const struct run *)a)->elapsed_ns, ((const struct run *)b)->elapsed_ns);
}

static struct mem_result summarize(run_list *runs, size_t size, u64 loops)
{
	vec_sort(runs, compare_runs);

	size_t middle = (runs->count - 1) / 2;
	const struct run *median = &runs->items[middle];
	u64 below_ns = median->elapsed_ns - runs->items[runs->count / 4].elapsed_ns;
	u64 above_ns = (vec_last(runs) - runs->count / 4)->elapsed_ns - median->elapsed_ns;
	double bytes = (double)size * (double)loops;

	return (struct mem_result){
		.bytes_per_second = bytes / to_seconds(median->elapsed_ns),
		.cycles_per_byte = median->cycles / bytes,
		.spread_percent =
			100 * (double)MAX(below_ns, above_ns) / (double)median->elapsed_ns,
		.loops = loops,
		.runs = runs->count,
	};
}

struct mem_result mem_time(const struct mem_bench *mem, const struct mem_routine *routine,
			   size_t size, u64 budget_ns)
{
	AUTO_VEC run_list runs = {};
	u64 loops = mem->loops ?: choose_loops(mem, routine->run, size);
	u64 spent_ns = 0;

	if (mem->loops)
		/* Leaves the caches as this routine does, not as the one before did. */
		run_once(mem, routine->run, size, 1);
	if (mem->loops || mem->runs) {
		while (runs.count < (mem->runs ?: 1))
			vec_push(&runs, run_once(mem, routine->run, size, loops));
		return summarize(&runs, size, loops);
	}
	for (u64 budgets = 1;; budgets++) {
		while (runs.count < FEWEST_RUNS || spent_ns < budgets * budget_ns)
			spent_ns += vec_push(&runs, run_once(mem, routine->run, size, loops))
					    ->elapsed_ns;

		struct mem_result result = summarize(&runs, size, loops);

		if (result.spread_percent <= STEADY_PERCENT || budgets == MOST_BUDGETS)
			return result;
	}
}

void mem_result_keep(json_object *array, const struct mem_bench *mem,
		     const struct mem_routine *routine, const struct mem_result *result)
{
	json_object *object = json_append(array, json_object_new_object());

	json_set_string(object, "function", routine->name);
	json_set(object, "only_zeroes", json_object_new_boolean(routine->only_zeroes));
	json_set_double(object, "bytes_per_second", result->bytes_per_second);
	if (mem->count_cycles)
		json_set_double(object, "cycles_per_byte", result->cycles_per_byte);
	if (result->runs > 1)
		json_set_double(object, "spread_percent", result->spread_percent);
	json_set_u64(object, "runs", result->runs);
	json_set_u64(object, "loops", result->loops);
}
