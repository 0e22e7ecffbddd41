#include "bench/mem.h"

#include <ctype.h>
#include <inttypes.h>

#include "util/base/log.h"
#include "util/base/text.h"

#define DEFAULT_SIZE (UINT64_C(1) << 20)
#define BUDGET_NS (50 * NSEC_PER_MSEC)

struct mem_options {
	struct mem_bench mem;
	const char *function;
	bool sweep;
};

static struct error *set_size(void *field, const char *arg)
{
	TRY(parse_size(arg, field));
	return *(u64 *)field ? NULL : error_usage("the size must be at least 1 byte");
}

/* -l once meant the length, which a unit gives away. */
static struct error *set_loops_or_size(void *field, const char *arg)
{
	struct mem_bench *mem = field;

	if (isdigit((u8)*arg) && isalpha((u8)arg[strlen(arg) - 1]) && strncasecmp(arg, "0x", 2))
		return set_size(&mem->size, arg);
	return bench_set_count(&mem->loops, arg);
}

#define OPTIONS struct mem_options
static const struct option_spec option_table[] = {
	OPT_CALL('s', "size", ARG_REQUIRED, "size", mem.size, set_size,
		 "bytes in a buffer, as in 4096, 64KB or 1.5GiB (default: 1MB)"),
	OPT_VALUE('f', "function", "name", function,
		  "one routine, 'all' (default), or 'help' to list them"),
	OPT_CALL('l', "nr_loops", ARG_REQUIRED, "n", mem, set_loops_or_size,
		 "calls to time (default: until the figure is steady);\nwith a unit, the size"),
	OPT_FLAG('c', "cycles", mem.count_cycles, "show cycles/byte, from the PMU or else the TSC"),
	OPT_FLAG(0, "sweep", sweep, "try sizes from 64B to past the last cache, or to --size"),
	OPT_FLAG(0, "no-huge-pages", mem.small_pages, "keep the buffers in small pages"),
	OPT_CALL(0, "length", ARG_REQUIRED, "size", mem.size, set_size, "the same as --size"),
	OPT_VALUE('r', "routine", "name", function, "the same as --function"),
	OPT_COUNT('i', "iterations", mem.loops, "the same as --nr_loops"),
	{},
};

static void mem_options_deinit(struct mem_options *options)
{
	vec_deinit(&options->mem.routines);
	cycles_close(&options->mem.cycles);
	region_unmap(&options->mem.region);
}

static struct error *list_routines(struct bench *bench, struct mem_bench *mem)
{
	json_object *array = json_set(bench->result, "functions", json_object_new_array());

	TRY(mem_routines_find(mem->kind, "all", &mem->routines));
	bench_text(bench, "Available functions:\n");
	vec_for_each(routine, &mem->routines) {
		bench_text(bench, "\t%s ... %s\n", routine->name, routine->description);
		bench_simple(bench, "%s\n", routine->name);
		json_set_string(json_append(array, json_object_new_object()), "function",
				routine->name);
	}
	return NULL;
}

static struct error *open_cycles(struct bench *bench, struct cycles *cycles)
{
	TRY(cycles_open(cycles));
	json_set_string(bench->result, "cycles_source", cycles->why_tsc ? "tsc" : "pmu");
	if (!cycles->why_tsc)
		return NULL;
	bench_text(bench, "# Counting TSC cycles, which tick at a fixed rate: %s\n",
		   cycles->why_tsc);
	if (bench->format == BENCH_SIMPLE)
		log_warning("counting TSC cycles: %s", cycles->why_tsc);
	return NULL;
}

static void print_result(struct bench *bench, const struct mem_bench *mem,
			 const struct mem_result *result)
{
	bool is_tsc = mem->cycles.why_tsc;
	double gb_per_second = result->bytes_per_second / BYTES_PER_GB;

	bench_simple(bench, "%f\n",
		     mem->count_cycles ? result->cycles_per_byte : result->bytes_per_second);
	if (mem->count_cycles)
		bench_text(bench, " %14f cycles/byte%s", result->cycles_per_byte,
			   is_tsc ? " (TSC)" : "");
	else
		bench_text(bench, " %14f GB/sec", gb_per_second);
	if (result->runs > 1)
		bench_text(bench, "  ( +- %.2f%%, %zu runs of %" PRIu64 " )",
			   result->spread_percent, result->runs, result->loops);
	if (mem->count_cycles)
		bench_text(bench, "\n# %13f GB/sec at %.3f GHz", gb_per_second,
			   result->cycles_per_byte * result->bytes_per_second / 1e9);
	bench_text(bench, "\n");
}

static struct error *time_each_routine(struct bench *bench, const struct mem_bench *mem)
{
	json_object *array = json_set(bench->result, "functions", json_object_new_array());

	json_set_u64(bench->result, "size", mem->size);
	vec_for_each(routine, &mem->routines) {
		if (bench->format != BENCH_JSON)
			output_printf(&bench->out, "# function '%s' (%s)\n", routine->name,
				      routine->description);
		bench_text(bench, "# %s %s bytes ...\n\n", mem->kind->verb,
			   size_text(mem->size).text);
		TRY(bench_flush(bench));

		struct mem_result result = mem_time(mem, routine, mem->size, BUDGET_NS);

		print_result(bench, mem, &result);
		mem_result_keep(array, mem, routine, &result);
	}
	return NULL;
}

static struct error *run(struct bench *bench, const struct mem_kind *kind, char **argv)
{
	CLEANUP(mem_options_deinit)
	struct mem_options options = { .mem = { .kind = kind, .runs = bench->repeat },
				       .function = "all" };
	struct mem_bench *mem = &options.mem;

	TRY(bench_parse(bench, option_table, &options, argv));
	if (!strcasecmp(options.function, "help"))
		return list_routines(bench, mem);
	TRY(mem_routines_find(kind, options.function, &mem->routines));
	vec_for_each(routine, &mem->routines)
		TRY(mem_routine_check(kind, routine));
	if (!mem->size)
		mem->size = options.sweep ? mem_sweep_default_size(kind) : DEFAULT_SIZE;
	TRY(mem_buffers_map(mem));
	if (mem->count_cycles)
		TRY(open_cycles(bench, &mem->cycles));
	return options.sweep ? mem_sweep(bench, mem) : time_each_routine(bench, mem);
}

struct error *bench_mem_memcpy(struct bench *bench, char **argv)
{
	return run(bench, &mem_copy, argv);
}

struct error *bench_mem_memset(struct bench *bench, char **argv)
{
	return run(bench, &mem_fill, argv);
}
