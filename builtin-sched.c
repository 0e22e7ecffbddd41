#include "builtin.h"
#include "util/base/completion.h"
#include "util/base/text.h"
#include "util/capture/recorder.h"
#include "util/sched/sched_record.h"
#include "util/view/dump.h"
#include "util/view/pager.h"
#include "util/view/sched/latency.h"
#include "util/view/sched/map.h"
#include "util/view/sched/replay.h"
#include "util/view/sched/timehist.h"
#include "util/view/sched/why.h"

#define DEFAULT_SORT "avg,max,switch,runtime"
#define DEFAULT_REPEAT 10
#define DEFAULT_MAX_STACK 5
/* As in Linux perf, "lat" will do for "latency". */
#define SHORTEST_NAME 3

struct sched_command {
	struct session_options session;
	struct filter filter;
	const char *sort;
	struct latency_options latency;
	struct why_options why;
	struct timehist_options timehist;
	struct map_options map;
	bool dump;
	u32 repeat;
};

#define OPTIONS struct sched_command
#define OPT_DUMP OPT_FLAG('D', "dump-raw-trace", dump, "show every record, in place of the view")
static const struct option_spec common_table[] = {
	OPT_GROUP(session.reader, reader_option_table),
	OPT_DUMP,
	OPT_VERBOSE,
	{},
};

static const struct option_spec latency_table[] = {
	{ .group = common_table },
	OPT_VALUE('s', "sort", "keys", sort,
		  "avg, max, switch, runtime, pid, p50, p99 or total, largest\nfirst "
		  "(default: " DEFAULT_SORT ")"),
	OPT_WORDS(latency_key_name),
	OPT_FLAG('p', "pids", latency.by_thread, "a row for each thread, not for each name"),
	OPT_GROUP(filter, task_filter_option_table),
	OPT_CALL(0, "CPU", ARG_REQUIRED, "list", filter.cpus, option_set_cpus, NULL),
	OPT_FLAG(0, "histogram", latency.histogram, "also show how the delays are spread"),
	OPT_FLAG(0, "json", latency.json, "print JSON"),
	{},
};

static const struct option_spec why_table[] = {
	{ .group = common_table },
	OPT_GROUP(filter, task_filter_option_table),
	OPT_VALUE(0, "top", "n", why.top,
		  "explain this many tasks (default: those named, or the worst 5)"),
	OPT_FLAG(0, "json", why.json, "print JSON"),
	{},
};

static const struct option_spec timehist_table[] = {
	OPT_GROUP(session, session_option_table),
	OPT_GROUP(session.symbols, vmlinux_option_table),
	OPT_FLAG('s', "summary", timehist.summary_only, "show only a summary of tasks and CPUs"),
	OPT_FLAG('S', "with-summary", timehist.with_summary, "show that summary at the end"),
	OPT_FLAG('I', "idle-hist", timehist.only_idle, "show only switches to and from idle"),
	OPT_FLAG('w', "wakeups", timehist.wakeups, "show wakeups"),
	OPT_FLAG('M', "migrations", timehist.migrations, "show migrations"),
	OPT_FLAG('n', "next", timehist.next, "show the task that comes next"),
	OPT_FLAG('V', "cpu-visual", timehist.cpu_visual,
		 "mark each line's CPU in a column of its own"),
	OPT_FLAG(0, "state", timehist.state, "show the state in which each task leaves"),
	OPT_FLAG('g', "call-graph", timehist.call_graph,
		 "show call chains, if they were recorded (default)"),
	OPT_VALUE(0, "max-stack", "frames", timehist.max_stack,
		  "show this many frames (default: 5)"),
	OPT_GROUP(filter, task_filter_option_table),
	OPT_VALUE('p', NULL, "pid,...", filter.pids, "the same as --pid"),
	OPT_VALUE('t', NULL, "tid,...", filter.tids, "the same as --tid"),
	OPT_DUMP,
	OPT_VERBOSE,
	OPT_UNSUPPORTED("-k --vmlinux"),
	{},
};

static const struct option_spec map_table[] = {
	{ .group = common_table },
	OPT_FLAG(0, "compact", map.compact, "give columns only to CPUs that have switches"),
	OPT_VALUE(0, "color-pids", "pid,...", map.color_pids, "colour these processes or threads"),
	OPT_CALL(0, "color-cpus", ARG_REQUIRED, "list", map.color_cpus, option_set_cpus,
		 "colour these CPUs"),
	OPT_GROUP(filter, task_filter_option_table),
	OPT_CALL(0, "cpus", ARG_REQUIRED, "list", filter.cpus, option_set_cpus,
		 "the same as --cpu"),
	{},
};

static const struct option_spec replay_table[] = {
	{ .group = common_table },
	OPT_VALUE('r', "repeat", "n", repeat, "act it out this many times (default: 10)"),
	{},
};

static struct error *show_latency(struct output *out, struct sched *sched,
				  struct sched_command *command)
{
	TRY(latency_keys_parse(&command->latency.keys, command->sort));
	return latency_print(out, sched, &command->latency);
}

static struct error *show_why(struct output *out, struct sched *sched,
			      struct sched_command *command)
{
	return why_print(out, sched, &command->why);
}

static struct error *show_timehist(struct output *out, struct sched *sched,
				   struct sched_command *command)
{
	return timehist_print(out, sched, &command->timehist);
}

static struct error *show_map(struct output *out, struct sched *sched,
			      struct sched_command *command)
{
	return map_print(out, sched, &command->map);
}

static struct error *show_replay(struct output *out, struct sched *sched,
				 struct sched_command *command)
{
	return replay_print(out, sched, command->repeat);
}

static struct error *run_record(struct sched_command *command, char **argv)
{
	static const struct command_syntax syntax = { "sched record [<options>] [--] [<command>]",
						      recorder_option_table, true };
	CLEANUP(recorder_options_deinit) struct recorder_options options = {};
	char **workload;

	TRY(options_parse(&syntax, &options, argv, &workload));
	TRY(sched_record_configure(&options.capture));
	return recorder_run(&options, workload);
}

static struct error *run_script(struct sched_command *command, char **argv)
{
	AUTO_VEC VEC(const char *) words = {};

	vec_push(&words, "script");
	if (command->session.reader.force)
		vec_push(&words, "--force");
	if (command->dump)
		vec_push(&words, "--dump-raw-trace");
	if (command->session.reader.path) {
		vec_push(&words, "--input");
		vec_push(&words, command->session.reader.path);
	}
	while (*argv)
		vec_push(&words, *++argv);
	return cmd_script((char **)words.items);
}

/* Each has either `run`, or the options and `show` of a view. */
static const struct subcommand {
	const char *name;
	struct error *(*run)(struct sched_command *command, char **argv);
	const struct option_spec *options;
	struct error *(*show)(struct output *out, struct sched *sched,
			      struct sched_command *command);
} subcommands[] = {
	{ "record", .run = run_record },
	{ "latency", NULL, latency_table, show_latency },
	{ "why", NULL, why_table, show_why },
	{ "timehist", NULL, timehist_table, show_timehist },
	{ "map", NULL, map_table, show_map },
	{ "script", .run = run_script },
	{ "replay", NULL, replay_table, show_replay },
};

static const struct command_syntax syntax = {
	"sched [<options>] <subcommand> [<options>]\n\n"
	"    record    record the scheduler's events on every CPU\n"
	"    latency   how long each task waited for a CPU\n"
	"    why       who was in the way of the tasks that waited\n"
	"    timehist  each stretch that a task ran, with the wait before it\n"
	"    map       which task was on which CPU\n"
	"    script    the events themselves, as 'perf script' shows them\n"
	"    replay    act out the recording with threads",
	common_table, true
};

static const char *subcommand_name(size_t index)
{
	return index < ARRAY_SIZE(subcommands) ? subcommands[index].name : NULL;
}

static struct error *run_view(const struct subcommand *subcommand, struct sched_command *command,
			      char **argv)
{
	AUTO_FREE char *usage = xasprintf("sched %s [<options>]", subcommand->name);
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);
	CLEANUP(session_close) struct session session = {};
	CLEANUP(sched_deinit) struct sched sched = {};

	TRY(options_parse(&(struct command_syntax){ usage, subcommand->options, false }, command,
			  argv, NULL));
	command->session.reader.as_stored = command->dump;
	TRY(session_open(&session, &command->session));
	if (!command->dump)
		TRY(sched_init(&sched, &session, &command->filter));
	TRY(filter_prepare(&command->filter, session.recording));
	reader_flush_before_waiting(session.reader, &out);

	/* A replay's results come slowly, and the pager would compete with its threads. */
	struct pager pager = subcommand->show == show_replay ? (struct pager){} : pager_start();
	struct error *error = command->dump ? dump_print(&out, session.reader)
					    : subcommand->show(&out, &sched, command);

	TRY(pager_finish(&pager, error_first(error, output_flush(&out))));
	sched_warn(&sched);
	return NULL;
}

static void command_deinit(struct sched_command *command)
{
	filter_deinit(&command->filter);
	options_release(map_table, command);
	vec_deinit(&command->latency.keys);
}

struct error *cmd_sched(char **argv)
{
	CLEANUP(command_deinit)
	struct sched_command command = { .sort = DEFAULT_SORT,
					 .timehist.max_stack = DEFAULT_MAX_STACK,
					 .repeat = DEFAULT_REPEAT };

	TRY(completion_answer_commands(subcommand_name, argv[1]));
	TRY(options_parse(&syntax, &command, argv, &argv));
	if (!*argv)
		return error_usage("sched needs a subcommand, such as 'record' or 'latency'; see "
				   "'perf help sched'");

	struct nearest nearest = { .word = *argv };

	for (const struct subcommand *sub = subcommands;
	     sub < subcommands + ARRAY_SIZE(subcommands); sub++) {
		if (strlen(*argv) >= SHORTEST_NAME && starts_with(sub->name, *argv))
			return sub->run ? sub->run(&command, argv) : run_view(sub, &command, argv);
		nearest_offer(&nearest, sub->name);
	}

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "");

	return error_usage("'%s' is not a subcommand of sched%s", *argv,
			   *suggestion ? suggestion : "; see 'perf help sched'");
}
