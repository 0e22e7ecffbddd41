#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <time.h>

#include "builtin.h"
#include "util/base/log.h"
#include "util/view/stat/ratios.h"
#include "util/view/stat/stat.h"

#define UNSET UINT32_MAX

struct options {
	struct stat_options counting;
	struct stat_view view;
	u32 repeat;
	bool compare;
	enum choice big_numbers;
	const char *output;
	bool append;
	bool quiet;
	bool no_csv_summary;
	u32 log_fd;
};

static struct error *set_separator(void *field, const char *arg)
{
	*(const char **)field = strcmp(arg, "\\t") ? arg : "\t";
	return NULL;
}

#define OPTIONS struct options
static const struct option_spec option_table[] = {
	OPT_GROUP(counting, stat_option_table),
	OPT_VALUE('r', "repeat", "n", repeat,
		  "run n times and show the means; 0 runs until interrupted"),
	OPT_FLAG(0, "table", view.run_table, "with -r, list each run's time"),
	OPT_FLAG(0, "compare", compare, "run two quoted commands in turns, and show their ratios"),
	OPT_CALL('x', "field-separator", ARG_REQUIRED, "text", view.separator, set_separator,
		 "print CSV with this separator"),
	OPT_FLAG('j', "json-output", view.json, "print a line of JSON for each count"),
	OPT_FLAG(0, "metric-only", view.metric_only, "print only ratios such as IPC, in columns"),
	OPT_FLAG(0, "interval-clear", view.clears_screen, "with -I, clear the screen each time"),
	OPT_FLAG(0, "no-csv-summary", no_csv_summary,
		 "with -x, do not mark the lines of --summary"),
	OPT_FLAG('B', "big-num", big_numbers, "group digits in text as the locale does; on"),
	OPT_VALUE('o', "output", "file", output, "print to this file instead of standard error"),
	OPT_FLAG(0, "append", append, "with -o, add to the file"),
	OPT_VALUE(0, "log-fd", "fd", log_fd, "print to this descriptor instead of standard error"),
	OPT_FLAG(0, "quiet", quiet, "print no counts"),
	OPT_VERBOSE,
	OPT_UNSUPPORTED(
		"-M --metrics -T --transaction --iostat --metric-no-group --metric-no-merge "
		"--percore-show-thread --smi-cost --td-level --topdown"),
	{},
};

static const struct command_syntax syntax = {
	"stat [<options>] [--] [<command>]\n    or: perf stat [<options>] --compare '<command A>' "
	"'<command B>'",
	option_table, true
};

static void options_deinit(struct options *options)
{
	stat_options_deinit(&options->counting);
	output_deinit(&options->view.out);
}

static struct error *check_comparison(const struct options *options, char **commands)
{
	const struct stat_options *counting = &options->counting;

	if (!commands[0] || !commands[1] || commands[2])
		return error_usage(
			"--compare takes two commands after the options, each in quotes");
	if (counting->interval_ns || counting->split || options->view.run_table ||
	    options->view.metric_only || counting->cgroup_patterns.count)
		return error_usage("--compare cannot be used with -I, -A, --per-*, --table, "
				   "--metric-only or --for-each-cgroup");
	if (options->repeat != UNSET && (!options->repeat || options->repeat > MAX_PAIRS))
		return error_usage("--compare takes from 1 to %d pairs of runs", MAX_PAIRS);
	return NULL;
}

/* Before we open anything, which could take its number. */
static struct error *check_log_fd(u32 fd)
{
	int flags = fcntl((int)fd, F_GETFL);

	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
		return error_new("descriptor %u is not open for writing", fd);
	return NULL;
}

static struct error *check_options(const struct options *options, char **command)
{
	bool repeats = options->repeat != UNSET && options->repeat != 1;

	if (options->view.separator && options->view.json)
		return error_usage("give either -x or -j, not both");
	if (options->output && options->log_fd != UNSET)
		return error_usage("give either -o or --log-fd, not both");
	if (options->log_fd != UNSET)
		TRY(check_log_fd(options->log_fd));
	if (options->view.metric_only && options->counting.split == SPLIT_THREAD)
		return error_usage("give either --metric-only or --per-thread, not both");
	if (options->compare)
		return check_comparison(options, command);
	if (repeats && options->counting.interval_ns)
		return error_usage("give either -r or -I, not both");
	if (repeats && !*command && !options->counting.timeout_ns)
		return error_usage("-r needs a command or --timeout");
	if (options->view.run_table && (!repeats || !stat_view_is_text(&options->view)))
		return error_usage("--table needs -r, and cannot be used with -x or -j");
	return NULL;
}

/* A file of our own is returned in *file. */
static struct error *open_output(struct options *options, int *file)
{
	struct output *out = &options->view.out;

	*out = output_for_fd(options->log_fd == UNSET ? STDERR_FILENO : (int)options->log_fd);
	if (options->quiet) {
		log_level = LOG_QUIET;
		options->output = "/dev/null";
	}
	if (!options->output || !strcmp(options->output, "-"))
		return NULL;
	*file = open(options->output,
		     O_WRONLY | O_CREAT | O_CLOEXEC | (options->append ? O_APPEND : O_TRUNC), 0666);
	if (*file < 0)
		return error_errno(errno, "cannot write %s", options->output);
	*out = output_for_fd(*file);
	/* JSON has no comments. */
	if (!options->view.json)
		output_printf(out, "# started on %s\n",
			      ctime_r(&(time_t){ time(NULL) }, (char[32]){}));
	return NULL;
}

static struct error *show_interval(void *context, const struct stat_table *table)
{
	struct stat_view *view = context;

	stat_print_interval(view, table);
	return output_flush(&view->out);
}

static struct error *exit_with(int status)
{
	return status ? error_status(status) : NULL;
}

/* What was counted is shown even if a later run or --post fails. */
static struct error *count_runs(struct runner *runner, struct stat_view *view, char **command,
				u32 runs)
{
	CLEANUP(stat_table_deinit) struct stat_table total;
	struct error *error = NULL;
	int status = 0;

	stat_table_init(&total, runner->options, &runner->places);
	for (u32 run = 0; run < runs && !error && !runner->stop_signal; run++) {
		error = runner_run(runner, command);
		/* A run that was cut short would spoil the mean of whole ones. */
		if (runner->table.elapsed_ns.count && !(run && runner->stop_signal))
			stat_table_add(&total, &runner->table);
		status = runner->status ?: status;
	}
	if (total.elapsed_ns.count && (!runner->options->interval_ns || runner->options->summary))
		stat_print_totals(view, &total, command);
	if (total.elapsed_ns.count < runs && runner->stop_signal)
		status = -runner->stop_signal;
	return error_first(error, output_flush(&view->out)) ?: exit_with(status);
}

static struct error *count_forever(struct runner *runner, struct stat_view *view, char **command)
{
	while (!runner->stop_signal)
		TRY(count_runs(runner, view, command, 1));
	return error_status(-runner->stop_signal);
}

static struct error *compare(struct runner *runner, struct stat_view *view, char **commands,
			     u32 pairs)
{
	CLEANUP(comparison_deinit) struct comparison comparison = {};

	TRY(comparison_run(&comparison, runner, commands, pairs));
	if (comparison.pair_count)
		stat_print_comparison(view, &comparison);
	TRY(output_flush(&view->out));
	return exit_with(-runner->stop_signal);
}

struct error *cmd_stat(char **argv)
{
	CLEANUP(options_deinit) struct options options = { .repeat = UNSET, .log_fd = UNSET };
	CLEANUP(control_deinit) struct control control = {};
	CLEANUP(runner_deinit) struct runner runner = { .signal_fd = -1 };
	struct stat_view *view = &options.view;
	AUTO_CLOSE int file = -1;
	char **command;

	TRY(options_parse(&syntax, &options, argv, &command));
	if (command == argv + 1 && *command &&
	    (!strcmp(*command, "record") || !strcmp(*command, "report")))
		return error_usage(
			"'stat %s' is only in Linux perf; keep counts with -o and -x or -j, "
			"or put -- before a program of that name",
			*command);
	TRY(check_options(&options, command));
	options.counting.needs_duration = options.compare;
	TRY(stat_options_settle(&options.counting, *command));
	if (view->metric_only && !stat_has_ratios(&options.counting))
		return error_usage("--metric-only needs an event that has a ratio, as in "
				   "-e cycles,instructions");
	view->marks_summary = options.counting.summary && !options.no_csv_summary;
	TRY(control_open(&control, &options.counting.control));
	TRY(open_output(&options, &file));
	TRY(runner_init(&runner, &options.counting, &control));
	runner.show_interval = show_interval;
	runner.context = view;
	if (stat_view_is_text(view) && choice_or(options.big_numbers, true))
		setlocale(LC_NUMERIC, "");
	if (options.compare)
		return compare(&runner, view, command,
			       options.repeat == UNSET ? 0 : options.repeat);
	if (!options.repeat)
		return count_forever(&runner, view, command);
	return count_runs(&runner, view, command, options.repeat == UNSET ? 1 : options.repeat);
}
