#include "bench/numa.h"

#include <dlfcn.h>
#include <math.h>
#include <sys/mman.h>

#include "bench/machine.h"
#include "util/base/text.h"
#include "util/base/workers.h"

#define MB (UINT64_C(1) << 20)
#define DEFAULT_BYTES (64 * MB)
/* Linux perf's unit here, though not in `mem`. */
#define DECIMAL_GB 1e9

/* A bare number is in MB. */
static struct error *set_megabytes(void *field, const char *arg)
{
	bool is_bare = *arg && !arg[strspn(arg, "0123456789.")];
	AUTO_FREE char *size = xasprintf("%s%s", arg, is_bare ? "MB" : "");

	TRY(parse_size(size, field));
	*(u64 *)field = ALIGN_UP(*(u64 *)field, sizeof(u64));
	return NULL;
}

/* Numbers and ranges, each of which may be followed by xCOUNT to repeat its numbers. */
static struct error *set_placements(void *field, const char *arg)
{
	placement_list *list = field;
	AUTO_FREE char *copy = xstrdup(arg);

	for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
		AUTO_VEC number_set numbers = {};
		u32 repeats = 1;

		TRY(parse_cpu_list(strsep(&item, "xX"), &numbers));
		if (item)
			TRY(bench_set_tasks(&repeats, item));
		if (list->count + numbers.count * repeats > BENCH_MAX_TASKS)
			return error_usage("the list is longer than %d", BENCH_MAX_TASKS);
		for (size_t i = 0; i < numbers.count * repeats; i++)
			vec_push(list, numbers.items[i / repeats]);
	}
	return NULL;
}

static struct error *set_page_advice(void *field, const char *arg)
{
	u64 value;

	TRY(parse_u64(arg + (*arg == '-'), UINT32_MAX, &value));
	*(int *)field = !value ? MADV_NORMAL : *arg == '-' ? MADV_NOHUGEPAGE : MADV_HUGEPAGE;
	return NULL;
}

#define OPTIONS struct numa_options
#define OPT_MB(letter, name, field, help) \
	OPT_CALL(letter, name, ARG_REQUIRED, "MB", field, set_megabytes, help)
static const struct option_spec option_table[] = {
	OPT_TASKS('p', "nr_proc", processes, "processes (default: 1)"),
	OPT_TASKS('t', "nr_threads", threads, "threads in each process (default: 1)"),
	OPT_MB('G', "mb_global", global_bytes, "memory that all processes share (default: 1)"),
	OPT_MB('P', "mb_proc", process_bytes, "memory for each process (default: 64, without -T)"),
	OPT_MB('L', "mb_proc_locked", locked_bytes,
	       "how much of that is also worked on under a lock"),
	OPT_MB('T', "mb_thread", thread_bytes, "memory for each thread"),
	OPT_COUNT('l', "nr_loops", loops, "stop after this many passes"),
	OPT_SECONDS('s', "nr_secs", runtime_ns, "stop after this long (default: 5)"),
	OPT_VALUE('u', "usleep", "n", pause_us, "microseconds to sleep after each pass"),
	OPT_FLAG('R', "data_reads", reads, "read the memory (default)"),
	OPT_FLAG('W', "data_writes", writes, "write the memory (default)"),
	OPT_FLAG('B', "data_backwards", backwards, "go backwards in every other pass (default)"),
	OPT_FLAG('r', "data_rand_walk", random_walk, "jump to a random place every 8 KB (default)"),
	OPT_FLAG('Z', "data_zero_memset", only_memset, "only clear the memory, with memset"),
	OPT_FLAG('z', "init_zero", init_zero, "first fill the memory with zeroes"),
	OPT_FLAG('I', "init_random", init_random, "first fill it with random numbers (default)"),
	OPT_FLAG('0', "init_cpu0", init_on_first_cpu, "do that on the first CPU"),
	OPT_FLAG('S', "serialize-startup", serial_start, "do that for one task at a time"),
	OPT_CALL('H', "thp", ARG_REQUIRED, "n", page_advice, set_page_advice,
		 "huge pages: 1 asks for them and -1 refuses them"),
	OPT_CALL('C', "cpus", ARG_REQUIRED, "list", cpus, set_placements,
		 "a CPU for each of the first tasks, as in 0,4-7,2x3"),
	OPT_CALL('M', "memnodes", ARG_REQUIRED, "list", nodes, set_placements,
		 "a memory node for each of the first tasks"),
	OPT_SECONDS('x', "perturb_secs", perturb_ns, "move the first task away this often"),
	OPT_FLAG('c', "show_convergence", show_convergence,
		 "show how many processes are on one node each"),
	OPT_FLAG('m', "measure_convergence", until_converged,
		 "stop when all are, and show how long that took"),
	OPT_FLAG('d', "show_details", details, "show each task's figures"),
	OPT_FLAG('q', "quiet", quiet, "show only the results, in words"),
	OPT_FLAG('a', "all", all, "try several layouts of processes and threads"),
	{},
};

enum figure {
	RUNTIME_MAX,
	RUNTIME_MIN,
	RUNTIME_MEAN,
	RUNTIME_SPREAD,
	THREAD_DATA,
	TOTAL_DATA,
	BYTE_TIME,
	THREAD_SPEED,
	TOTAL_SPEED,
	CONVERGENCE,
	FIGURE_COUNT,
};

static const struct {
	const char *unit, *name, *key, *in_words;
} figure_names[FIGURE_COUNT] = {
	{ "secs,", "runtime-max/thread", "max_seconds", "secs slowest (max) thread-runtime" },
	{ "secs,", "runtime-min/thread", "min_seconds", "secs fastest (min) thread-runtime" },
	{ "secs,", "runtime-avg/thread", "mean_seconds", "secs average thread-runtime" },
	{ "%,", "spread-runtime/thread", "spread_percent", "% difference between max/avg runtime" },
	{ "GB,", "data/thread", "thread_gb", "GB data processed, per thread" },
	{ "GB,", "data-total", "total_gb", "GB data processed, total" },
	{ "nsecs,", "runtime/byte/thread", "ns_per_byte", "nsecs/byte/thread runtime" },
	{ "GB/sec,", "thread-speed", "thread_gb_per_second", "GB/sec/thread speed" },
	{ "GB/sec,", "total-speed", "total_gb_per_second", "GB/sec total speed" },
	{ "secs,", "NUMA-convergence-latency", "convergence_seconds",
	  "secs latency to NUMA-converge" },
};

/* By figure, its value in each run. */
struct history {
	figures of[FIGURE_COUNT];
};

static void history_deinit(struct history *history)
{
	for (size_t i = 0; i < FIGURE_COUNT; i++)
		vec_deinit(&history->of[i]);
}

static void history_add(struct history *history, const struct numa_result *result)
{
	double tasks = (double)result->tasks.count;
	double values[FIGURE_COUNT] = { [RUNTIME_MIN] = INFINITY };

	vec_for_each(task, &result->tasks) {
		values[RUNTIME_MAX] = fmax(values[RUNTIME_MAX], to_seconds(task->elapsed_ns));
		values[RUNTIME_MIN] = fmin(values[RUNTIME_MIN], to_seconds(task->elapsed_ns));
		values[RUNTIME_MEAN] += to_seconds(task->elapsed_ns) / tasks;
		values[TOTAL_DATA] += (double)task->bytes / DECIMAL_GB;
	}
	values[RUNTIME_SPREAD] = 50 * (1 - values[RUNTIME_MIN] / values[RUNTIME_MAX]);
	values[THREAD_DATA] = values[TOTAL_DATA] / tasks;
	values[THREAD_SPEED] = values[THREAD_DATA] / values[RUNTIME_MAX];
	values[TOTAL_SPEED] = values[TOTAL_DATA] / values[RUNTIME_MAX];
	values[BYTE_TIME] = 1 / values[THREAD_SPEED];
	values[CONVERGENCE] = to_seconds(result->converged_ns);
	for (size_t i = 0; i < (result->converged_ns ? FIGURE_COUNT : CONVERGENCE); i++)
		vec_push(&history->of[i], values[i]);
}

static void print_history(struct bench *bench, const struct numa_options *options, const char *name,
			  const struct history *history)
{
	for (size_t i = 0; i < FIGURE_COUNT && history->of[i].count; i++) {
		struct summary summary = bench_keep(bench, figure_names[i].key, &history->of[i]);

		if (options->quiet)
			bench_text(bench, " %14.3f %s", summary.mean, figure_names[i].in_words);
		else
			bench_text(bench, " %s,%*s %15.3f, %-15s %s", name, 29 - (int)strlen(name),
				   "", summary.mean, figure_names[i].unit, figure_names[i].name);
		if (history->of[i].count > 1)
			bench_text(bench, "  ( +- %.2f%% )", summary.error_percent);
		bench_text(bench, "\n");
		if (i == TOTAL_SPEED)
			bench_simple(bench, "%.3f\n", summary.mean);
	}
	if (options->until_converged && history->of[CONVERGENCE].count < history->of[0].count)
		bench_text(bench, " # %zu of %zu runs converged\n", history->of[CONVERGENCE].count,
			   history->of[0].count);
}

static void print_layout(struct bench *bench, const struct numa_options *options, int nodes)
{
	u32 tasks = options->processes * options->threads;

	bench_text(bench, "\n ###\n # %u tasks will execute (on %d nodes, %zu CPUs):\n", tasks,
		   nodes, workers_available());
	bench_text(bench, " # %10ux %5gMB global  shared mem operations\n", tasks,
		   (double)options->global_bytes / MB);
	bench_text(bench, " # %10ux %5gMB process shared mem operations\n", tasks,
		   (double)options->process_bytes / MB);
	bench_text(bench, " # %10ux %5gMB thread  local  mem operations\n ###\n\n", tasks,
		   (double)options->thread_bytes / MB);
}

static void print_tasks(struct bench *bench, u32 threads, const struct numa_result *result)
{
	for (size_t i = 0; i < result->tasks.count; i++)
		bench_text(bench, " # process %2zu, thread %2zu: %10.3f GB in %.3f secs\n",
			   i / threads, i % threads,
			   (double)result->tasks.items[i].bytes / DECIMAL_GB,
			   to_seconds(result->tasks.items[i].elapsed_ns));
}

static struct error *check_layout(const struct numa_options *options)
{
	double tasks = (double)options->processes * options->threads;

	if (tasks > BENCH_MAX_TASKS)
		return error_usage("%.0f tasks are above the limit of %d", tasks, BENCH_MAX_TASKS);
	if (options->locked_bytes > options->process_bytes)
		return error_usage("-L cannot be more than -P");
	if (!options->reads && !options->writes && !options->only_memset)
		return error_usage("without reads and writes there is nothing to measure");
	if (!options->global_bytes && !options->process_bytes && !options->thread_bytes)
		return error_usage("one of -G, -P and -T must be above 0");
	return memory_check((double)options->global_bytes +
			    (double)options->process_bytes * options->processes +
			    (double)options->thread_bytes * tasks);
}

/* Its JSON goes into an object of its own, at the end of `layouts`. */
static struct error *run_layout(struct bench *bench, const struct numa_options *options,
				const struct numa_library *library, json_object *layouts)
{
	AUTO_FREE char *name = options->all
				       ? xasprintf("%ux%u", options->processes, options->threads)
				       : xstrdup("main");
	CLEANUP(history_deinit) struct history history = {};
	json_object *whole = bench->result;

	TRY(check_layout(options));
	if (!options->quiet)
		print_layout(bench, options, library->count_nodes());
	for (u32 i = 0; i < (bench->repeat ?: 1); i++) {
		struct numa_result result = {};

		TRY(numa_run(bench, options, library, &result));
		history_add(&history, &result);
		if (options->details)
			print_tasks(bench, options->threads, &result);
		vec_deinit(&result.tasks);
	}
	bench->result = json_append(layouts, json_object_new_object());
	json_set_u64(bench->result, "processes", options->processes);
	json_set_u64(bench->result, "threads", options->threads);
	print_history(bench, options, name, &history);
	bench->result = whole;
	return NULL;
}

/* One task; then every CPU busy, with one process, one for each node, and one for each CPU. */
static struct error *run_all_layouts(struct bench *bench, struct numa_options options,
				     const struct numa_library *library, json_object *layouts)
{
	u32 cpus = (u32)workers_available();
	u32 nodes = (u32)MAX(library->count_nodes(), 1);
	const u32 process_counts[] = { 1, MIN(nodes, cpus), cpus };

	options.processes = options.threads = 1;
	TRY(run_layout(bench, &options, library, layouts));
	for (size_t i = 0; cpus > 1 && i < ARRAY_SIZE(process_counts); i++) {
		if (i && process_counts[i] == options.processes)
			continue;
		options.processes = process_counts[i];
		options.threads = cpus / options.processes;
		TRY(run_layout(bench, &options, library, layouts));
	}
	return NULL;
}

static bool load_library(struct numa_library *library)
{
	void *handle = dlopen("libnuma.so.1", RTLD_NOW);

	if (!handle)
		return false;
	library->count_nodes = dlsym(handle, "numa_num_configured_nodes");
	library->set_policy = dlsym(handle, "set_mempolicy");
	return library->count_nodes && library->set_policy;
}

static void numa_options_deinit(struct numa_options *options)
{
	vec_deinit(&options->cpus);
	vec_deinit(&options->nodes);
}

struct error *bench_numa_mem(struct bench *bench, char **argv)
{
	const u64 unset = UINT64_MAX;
	struct numa_library library;
	CLEANUP(numa_options_deinit)
	struct numa_options options = {
		.global_bytes = MB,
		.process_bytes = unset,
		.runtime_ns = 5 * NSEC_PER_SEC,
		.reads = true,
		.writes = true,
		.backwards = true,
		.random_walk = true,
		.init_random = true,
	};

	TRY(bench_parse(bench, option_table, &options, argv));
	if (options.all && (options.processes || options.threads))
		return error_usage(
			"-a chooses the processes and threads itself, so -p and -t do not apply");
	if (!load_library(&library))
		return error_new("cannot load libnuma: %s", dlerror());
	if (options.process_bytes == unset)
		options.process_bytes = options.thread_bytes ? 0 : DEFAULT_BYTES;
	options.processes = options.processes ?: 1;
	options.threads = options.threads ?: 1;

	json_object *layouts = json_set(bench->result, "layouts", json_object_new_array());

	return options.all ? run_all_layouts(bench, options, &library, layouts)
			   : run_layout(bench, &options, &library, layouts);
}
