#include <sys/resource.h>

#include "bench/bench.h"
#include "builtin.h"
#include "util/base/completion.h"
#include "util/base/log.h"
#include "util/base/text.h"

#define ALL "all"
#define MAX_BRIEF_WORDS 4

static const struct suite {
	const char *name;
	const char *summary;
} suites[] = {
	{ "sched", "Scheduler and IPC benchmarks" },
	{ "syscall", "System call benchmarks" },
	{ "mem", "Memory access benchmarks" },
	{ "numa", "NUMA scheduling and placement benchmarks" },
	{ "futex", "Futex benchmarks" },
	{ "epoll", "Epoll benchmarks" },
};

static const struct entry {
	const char *suite;
	const char *name;
	benchmark *run;
	const char *summary;
	/* Its options under `all`, which keep it short. */
	const char *brief[MAX_BRIEF_WORDS];
} entries[] = {
	{ "sched",
	  "messaging",
	  bench_sched_messaging,
	  "Many tasks sending to each other",
	  { "-g2" } },
	{ "sched", "pipe", bench_sched_pipe, "Round trips between two tasks", { "-l20000" } },
	{ "syscall", "basic", bench_syscall_basic, "The cheapest system call", { "-l1000000" } },
	{ "mem", "memcpy", bench_mem_memcpy, "Ways to copy memory", {} },
	{ "mem", "memset", bench_mem_memset, "Ways to fill memory", {} },
	{ "numa", "mem", bench_numa_mem, "Memory bandwidth across nodes", { "-s0.5" } },
	{ "futex", "hash", bench_futex_hash, "The kernel's futex hash table", { "-r0.5" } },
	{ "futex", "wake", bench_futex_wake, "Waking threads from one thread", {} },
	{ "futex", "wake-parallel", bench_futex_wake_parallel, "Waking threads from several", {} },
	{ "futex", "requeue", bench_futex_requeue, "Moving threads to another futex", {} },
	{ "futex", "lock-pi", bench_futex_lock_pi, "Priority-inheriting locks", { "-r0.5" } },
	{ "epoll", "wait", bench_epoll_wait, "Concurrent epoll_wait calls", { "-r0.5" } },
	{ "epoll", "ctl", bench_epoll_ctl, "Concurrent epoll_ctl calls", { "-r0.5" } },
};

static struct error *set_format(void *field, const char *arg)
{
	static const char *const names[] = {
		[BENCH_DEFAULT] = "default", [BENCH_SIMPLE] = "simple", [BENCH_JSON] = "json"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(arg, names[i])) {
			*(enum bench_format *)field = i;
			return NULL;
		}
	return error_usage("'%s' is not default, simple or json", arg);
}

#define OPTIONS struct bench
static const struct option_spec option_table[] = {
	OPT_CALL('f', "format", ARG_REQUIRED, "format", format, set_format,
		 "default, simple or json"),
	OPT_COUNT('r', "repeat", repeat, "timed runs of each benchmark"),
	{},
};

static const struct command_syntax syntax = {
	"bench [<options>] <collection> <benchmark> [<options>]\n\n"
	" 'perf bench' lists the collections, and 'perf bench <collection>' its benchmarks.",
	option_table, true
};

static const char *suite_name(size_t index)
{
	if (index < ARRAY_SIZE(suites))
		return suites[index].name;
	return index == ARRAY_SIZE(suites) ? ALL : NULL;
}

static void complete_entries(struct output *out, const char *suite)
{
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		if (!strcmp(entries[i].suite, suite))
			output_printf(out, "%s ", entries[i].name);
	output_str(out, ALL "\n");
}

static void list_suites(struct output *out)
{
	output_str(
		out,
		"Usage: \n\tperf bench [<common options>] <collection> <benchmark> [<options>]\n\n"
		"        # List of all available benchmark collections:\n\n");
	for (size_t i = 0; i < ARRAY_SIZE(suites); i++)
		output_printf(out, "%14s: %s\n", suites[i].name, suites[i].summary);
	output_printf(out, "%14s: A short run of every benchmark\n\n", ALL);
}

static void list_entries(struct output *out, const char *suite)
{
	output_printf(out, "\n        # List of available benchmarks for collection '%s':\n\n",
		      suite);
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		if (!strcmp(entries[i].suite, suite))
			output_printf(out, "%14s: %s\n", entries[i].name, entries[i].summary);
	output_printf(out, "%14s: A short run of each\n\n", ALL);
}

static struct error *run_entry(struct bench *bench, json_object *results, const struct entry *entry,
			       char **argv)
{
	AUTO_FREE char *name = xasprintf("%s %s", entry->suite, entry->name);

	bench->name = name;
	bench->result = xcheck(json_object_new_object());
	json_set_string(bench->result, "collection", entry->suite);
	json_set_string(bench->result, "benchmark", entry->name);
	bench_text(bench, "# Running '%s/%s' benchmark:\n", entry->suite, entry->name);

	struct error *error = entry->run(bench, argv);

	if (error) {
		json_object_put(bench->result);
		output_clear(&bench->out);
		return error;
	}
	json_append(results, bench->result);
	return bench_flush(bench);
}

/* One that fails does not keep the others from running. `suite` may be ALL. */
static struct error *run_all(struct bench *bench, json_object *results, const char *suite,
			     char **rest)
{
	bool failed = false;

	if (*rest)
		return error_usage("'" ALL "' takes no options, but got '%s'", *rest);
	for (const struct entry *entry = entries; entry < entries + ARRAY_SIZE(entries); entry++) {
		const char *argv[1 + MAX_BRIEF_WORDS + 1] = { entry->name };

		if (strcmp(suite, ALL) && strcmp(suite, entry->suite))
			continue;
		memcpy(argv + 1, entry->brief, sizeof(entry->brief));

		struct error *error = run_entry(bench, results, entry, (char **)argv);

		if (bench->out.errnum)
			return error;
		if (error)
			log_error("%s %s: %s", entry->suite, entry->name, error->message);
		failed |= !!error;
		error_free(error);
		bench_text(bench, "\n");
	}
	return failed ? error_status(EXIT_FAILURE) : NULL;
}

static struct error *refuse_name(const struct nearest *nearest, const char *what, const char *suite)
{
	static const char *const absent[] = { "internals", "breakpoint", "find_bit" };
	AUTO_FREE char *suggestion = nearest_suggestion(nearest, "");

	for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
		if (!strcasecmp(nearest->word, absent[i]))
			return error_new("'%s' is a %s only in Linux perf", absent[i], what);
	if (*suggestion)
		return error_new("'%s' is not a %s%s", nearest->word, what, suggestion);
	return error_new("'%s' is not a %s; see 'perf bench%s%s'", nearest->word, what,
			 *suite ? " " : "", suite);
}

static struct error *run_in_suite(struct bench *bench, json_object *results, const char *suite,
				  char **argv)
{
	struct nearest nearest = { .word = *argv };

	if (!*argv || !strcmp(*argv, "-h") || !strcmp(*argv, "--help")) {
		list_entries(&bench->out, suite);
		return NULL;
	}
	if (!strcmp(*argv, LIST_COMMANDS)) {
		complete_entries(&bench->out, suite);
		return NULL;
	}
	if (!strcasecmp(*argv, ALL))
		return run_all(bench, results, suite, argv + 1);
	for (const struct entry *entry = entries; entry < entries + ARRAY_SIZE(entries); entry++) {
		if (strcmp(entry->suite, suite))
			continue;
		if (!strcasecmp(entry->name, *argv))
			return run_entry(bench, results, entry, argv);
		nearest_offer(&nearest, entry->name);
	}
	return refuse_name(&nearest, "benchmark of this collection", suite);
}

static struct error *run_named(struct bench *bench, json_object *results, char **argv)
{
	struct nearest nearest = { .word = *argv };

	if (!*argv) {
		list_suites(&bench->out);
		return NULL;
	}
	if (!strcasecmp(*argv, ALL))
		return run_all(bench, results, ALL, argv + 1);
	for (size_t i = 0; i < ARRAY_SIZE(suites); i++) {
		if (!strcasecmp(suites[i].name, *argv))
			return run_in_suite(bench, results, suites[i].name, argv + 1);
		nearest_offer(&nearest, suites[i].name);
	}
	return refuse_name(&nearest, "collection of benchmarks", "");
}

struct error *cmd_bench(char **argv)
{
	struct bench bench = { .out = output_for_fd(STDOUT_FILENO) };
	struct rlimit files = {};

	TRY(completion_answer_commands(suite_name, argv[1]));
	TRY(options_parse(&syntax, &bench, argv, &argv));
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	json_object *results = xcheck(json_object_new_array());
	struct error *error = run_named(&bench, results, argv);

	if (bench.format == BENCH_JSON && json_object_array_length(results))
		json_print(&bench.out, results);
	else
		json_object_put(results);
	error = error_first(error, bench_flush(&bench));
	output_deinit(&bench.out);
	return error;
}
