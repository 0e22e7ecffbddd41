#include "builtin.h"
#include "util/view/dump.h"
#include "util/view/header.h"
#include "util/view/pager.h"
#include "util/view/processes.h"
#include "util/view/quality.h"
#include "util/view/report_plan.h"
#include "util/view/stats.h"
#include "util/view/tui.h"
#include "util/view/waits.h"

#define DEFAULT_QUANTUM_NS (100 * NSEC_PER_MSEC)
#define MAX_COLUMN_WIDTH 4096
#define DEFAULT_STALL_NS (10 * NSEC_PER_MSEC)

struct report_command {
	struct input_options input;
	struct report_plan plan;
	struct annotation_options annotation;
	enum choice tui;
	bool header;
	bool header_only;
	bool all_features;
	bool stats;
	bool dump;
	bool locks;
	/* 0 without --stalls. */
	u64 stall_ns;
	bool processes;
	bool has_percent_limit;
};

static struct error *set_separator(void *field, const char *arg)
{
	return *arg ? option_set_string(field, arg) : error_usage("the separator is empty");
}

static struct error *set_percent_limit(void *field, const char *arg)
{
	struct report_command *command = field;

	command->has_percent_limit = true;
	return option_set_percent(&command->plan.report.table.min_percent, arg);
}

static struct error *set_stall_limit(void *field, const char *arg)
{
	*(u64 *)field = DEFAULT_STALL_NS;
	if (arg)
		TRY(parse_duration(arg, NSEC_PER_MSEC, field));
	return *(u64 *)field ? NULL : error_usage("it must be longer than 0");
}

static struct error *set_quantum(void *field, const char *arg)
{
	TRY(parse_duration(arg, 1, field));
	return *(u64 *)field ? NULL : error_usage("it must be longer than 0");
}

static struct error *set_widths(void *field, const char *arg)
{
	CLEANUP(string_list_deinit) string_list words = {};
	width_list *widths = field;

	TRY(option_set_strings(&words, arg));
	widths->count = 0;
	vec_for_each(word, &words) {
		u64 width;

		TRY(parse_u64(*word, MAX_COLUMN_WIDTH, &width));
		vec_push(widths, (u32)width);
	}
	return NULL;
}

static struct error *set_percentage(void *field, const char *arg)
{
	*(bool *)field = !strcasecmp(arg, "relative");
	return *(bool *)field || !strcasecmp(arg, "absolute")
		       ? NULL
		       : error_usage("use relative or absolute");
}

static struct error *set_colors(void *field, const char *arg)
{
	bool always = !arg || !strcasecmp(arg, "always");

	*(bool *)field = always || (!strcasecmp(arg, "auto") && isatty(STDOUT_FILENO));
	return always || !strcasecmp(arg, "auto") || !strcasecmp(arg, "never")
		       ? NULL
		       : error_usage("use always, never or auto");
}

#define OPTIONS struct report_command
static const struct option_spec option_table[] = {
	OPT_GROUP(input, input_option_table),
	OPT_GROUP(tui, tui_option_table),
	OPT_GROUP(input.session.symbols, vmlinux_option_table),
	OPT_CALL('s', "sort", ARG_REQUIRED, "keys", plan.fields.sort, option_set_row_fields,
		 "what makes a row: comm, pid, tid, dso, symbol, cpu, srcline, srcfile,\n"
		 "cmdline, parent, time, trace; and for branches dso_from, dso_to,\n"
		 "symbol_from, symbol_to, mispredict, in_tx, abort, cycles\n"
		 "(default: " DEFAULT_KEYS "; +key adds to that)"),
	OPT_WORDS(row_field_name),
	OPT_CALL('F', "fields", ARG_REQUIRED, "fields", plan.fields.shown, option_set_row_fields,
		 "the columns: keys, overhead, overhead_children, overhead_sys,\n"
		 "overhead_us, sample, period; +field adds to the usual ones"),
	OPT_WORDS(row_field_name),
	OPT_FLAG('H', "hierarchy", plan.report.hierarchy,
		 "nest the rows, with a level for each key"),
	OPT_FLAG('n', "show-nr-samples", plan.report.show_samples,
		 "add a column with the number of samples"),
	OPT_FLAG(0, "show-total-period", plan.report.show_period,
		 "add a column with the sum of their periods"),
	OPT_FLAG(0, "show-cpu-utilization", plan.report.show_modes,
		 "add columns for kernel and user code"),
	OPT_FLAG(0, "children", plan.children,
		 "count a function's callees towards it (default with call chains)"),
	OPT_CALL('g', "call-graph", ARG_OPTIONAL, "style,threshold,order", plan.report.graph,
		 option_set_graph,
		 "graph, fractal, flat, folded or none; the least percentage\n"
		 "to show (0.5); caller or callee first; percent, period or count;\n"
		 "function, srcline or address"),
	OPT_FLAG('G', "inverted", plan.report.graph.caller_first,
		 "put callers first in call graphs"),
	OPT_ACTION(0, "percent-limit", ARG_REQUIRED, "percent", set_percent_limit,
		   "leave out rows below this percentage"),
	OPT_CALL(0, "percentage", ARG_REQUIRED, "basis", plan.reshape.relative, set_percentage,
		 "100% is all samples (absolute), or what the filters leave (relative)"),
	OPT_VALUE(0, "symbol-filter", "text", input.filter.symbol_part,
		  "only symbols whose names hold this text"),
	OPT_FLAG('U', "hide-unresolved", plan.reshape.hide_unresolved,
		 "leave out samples and frames without a symbol"),
	OPT_CALL('p', "parent", ARG_REQUIRED, "regex", plan.reshape.parent, option_set_pattern,
		 "tell rows apart by the innermost function that matches"),
	OPT_FLAG('x', "exclude-other", plan.reshape.exclude_other,
		 "only samples with such a function"),
	OPT_CALL(0, "ignore-callees", ARG_REQUIRED, "regex", plan.reshape.ignored_callees_of,
		 option_set_pattern, "end stacks at the outermost function that matches"),
	OPT_CALL(0, "time-quantum", ARG_REQUIRED, "length", plan.labels.quantum_ns, set_quantum,
		 "the step of the key time (default: 100ms)"),
	OPT_FLAG(0, "ns", plan.labels.in_nanoseconds, "show that key to the nanosecond"),
	OPT_FLAG(0, "full-source-path", plan.profile.full_source_path,
		 "show whole paths of source files"),
	OPT_CALL('w', "column-widths", ARG_REQUIRED, "width,...", plan.report.widths, set_widths,
		 "pad or cut the columns to these widths; 0 fits the text"),
	OPT_CALL(0, "stdio-color", ARG_OPTIONAL, "when", plan.report.colors, set_colors,
		 "colour the rows' percentages: always, never or auto"),
	OPT_CALL('M', "disassembler-style", ARG_REQUIRED, "syntax", annotation.intel_syntax,
		 option_set_syntax, "att (default) or intel, for the browser's annotations"),
	OPT_CALL('t', "field-separator", ARG_REQUIRED, "text", plan.report.separator, set_separator,
		 "separate columns by this, without padding"),
	OPT_FLAG(0, "group", plan.report.group,
		 "show the events of a group side by side (default)"),
	OPT_FLAG(0, "no-hybrid-merge", plan.profile.split_hybrid,
		 "show each kind of core of a hybrid CPU apart"),
	OPT_FLAG('b', "branch-stack", plan.branch_stack,
		 "count taken branches (default if they were recorded)"),
	OPT_GROUP(plan.weighing, weighing_option_table),
	OPT_FLAG(0, "locks", locks, "list the locks that threads waited for (record --off-cpu)"),
	OPT_CALL(0, "stalls", ARG_OPTIONAL, "length", stall_ns, set_stall_limit,
		 "list the waits and unbroken runs longer than this (default: 10ms)"),
	OPT_FLAG(0, "processes", processes, "show the process tree, and when one task or none ran"),
	OPT_FLAG(0, "json", plan.report.json, "print JSON"),
	OPT_FLAG(0, "header", header, "first show what the recording says about itself"),
	OPT_FLAG(0, "header-only", header_only, "show only that"),
	OPT_FLAG('I', "show-info", all_features, "include topologies and caches in the header"),
	OPT_FLAG(0, "stats", stats, "count the records of each type"),
	OPT_FLAG('D', "dump-raw-trace", dump, "show every record"),
	OPT_FLAG('q', "quiet", plan.report.quiet, "leave out headings and comments"),
	OPT_VERBOSE,
	OPT_ACTION('m', "modules", ARG_NONE, NULL, option_set_nothing,
		   "accepted; modules always have their symbols"),
	OPT_ACTION(0, "skip-empty", ARG_NONE, NULL, option_set_nothing,
		   "accepted; events without samples are always left out"),
	OPT_UNSUPPORTED(
		"-T --threads --asm-raw --branch-history --disable-order --group-sort-idx "
		"--gtk --ignore-vmlinux --itrace --mem-mode --mmaps --no-skip-empty --objdump "
		"--percent-type --prefix --prefix-strip --pretty --raw-trace --samples "
		"--show-on-off-events --show-ref-call-graph --socket-filter --source "
		"--stitch-lbr --switch-off --switch-on --tasks --total-cycles"),
	{},
};

static const struct command_syntax syntax = { "report [<options>]", option_table, false };

static void command_deinit(struct report_command *command)
{
	input_options_deinit(&command->input);
	report_plan_deinit(&command->plan);
	options_release(option_table, command);
}

static struct error *print_records(struct output *out, const struct report_command *command,
				   struct input *input)
{
	vec_for_each(session, &input->sessions) {
		if (command->header || command->header_only)
			header_print(out, session->recording, command->all_features);
		if (command->header_only)
			continue;
		if (command->dump)
			TRY(dump_print(out, session->reader));
		else if (command->stats)
			TRY(stats_print(out, session->reader));
	}
	return NULL;
}

/* The pager starts after the counting, whose progress bar needs the terminal. */
static struct error *print_text(struct report_command *command, struct input *input)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);
	bool has_table = !command->header_only && !command->dump && !command->stats;

	if (has_table)
		TRY(report_plan_count(&command->plan, input, 0));

	struct pager pager = pager_start();
	struct error *error = print_records(&out, command, input);

	if (has_table && !command->plan.report.quiet && !command->plan.report.json)
		quality_print(&out, &input->profile);
	if (has_table)
		report_print(&out, &input->profile, &command->plan.report);
	TRY(pager_finish(&pager, error_first(error, output_flush(&out))));
	if (has_table)
		input_warn(input);
	return NULL;
}

static struct error *print_list(struct report_command *command, struct input *input)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);
	CLEANUP(locks_deinit) struct locks locks = {};
	CLEANUP(stalls_deinit) struct stalls stalls = { .limit_ns = command->stall_ns };
	CLEANUP(processes_deinit) struct processes processes = {};
	const struct report_options *report = &command->plan.report;
	struct session *session = input->sessions.items;

	if (command->processes) {
		TRY(filter_prepare(&command->input.filter, session->recording));
		TRY(processes_read(&processes, session, &command->input.filter));
	} else if (command->locks) {
		TRY(locks_read(&locks, input, command->plan.weighing.idle));
	} else {
		TRY(stalls_read(&stalls, input, command->plan.weighing.idle));
	}

	struct pager pager = pager_start();
	struct error *error = print_records(&out, command, input);

	if (command->processes)
		processes_print(&out, &processes,
				&(struct processes_options){ report->json, report->quiet,
							     command->has_percent_limit
								     ? report->table.min_percent
								     : PROCESSES_MIN_PERCENT });
	else if (command->locks)
		locks_print(&out, &locks, report);
	else
		stalls_print(&out, &stalls, report);
	TRY(pager_finish(&pager, error_first(error, output_flush(&out))));
	session_warn(session);
	return NULL;
}

/* What an option belongs to. */
enum {
	/* Not to the terminal UI. */
	IS_TEXT = 1 << 0,
	/* Of these, only one can be given. */
	IS_VIEW = 1 << 1,
	/* A view that is not a table of samples; and an option of such tables. */
	IS_LIST = 1 << 2,
	OF_TABLE = 1 << 3,
	NOT_JSON = 1 << 4,
	/* It needs the rows side by side. */
	NOT_NESTED = 1 << 5,
	/* It needs each sample to count as it is. */
	NOT_WEIGHED = 1 << 6,
	TEXT_TABLE = IS_TEXT | NOT_JSON | OF_TABLE,
};

/* The name of the first option with a trait that was given, after `skip` others. Or NULL. */
static const char *find_given(const struct report_command *command, u32 trait, size_t skip)
{
	const struct report_options *report = &command->plan.report;
	const struct graph_options *graph = &report->graph;
	const struct reshape_options *reshape = &command->plan.reshape;
	const struct {
		bool given;
		u32 traits;
		const char *name;
	} options[] = {
		{ command->header, IS_TEXT | NOT_JSON, "--header" },
		{ command->header_only, TEXT_TABLE, "--header-only" },
		{ command->stats, TEXT_TABLE, "--stats" },
		{ command->dump, TEXT_TABLE, "-D" },
		{ report->quiet, IS_TEXT, "-q" },
		{ report->json, IS_TEXT, "--json" },
		{ report->separator, TEXT_TABLE | NOT_NESTED, "-t" },
		{ command->plan.fields.shown.fields.count, TEXT_TABLE | NOT_NESTED, "--fields" },
		{ report->widths.count, TEXT_TABLE | NOT_NESTED, "--column-widths" },
		{ report->hierarchy, TEXT_TABLE, "--hierarchy" },
		{ report->colors, NOT_JSON | OF_TABLE, "--stdio-color" },
		{ report_plan_wants_modes(&command->plan), TEXT_TABLE, "--show-cpu-utilization" },
		{ report_fields_detail(&command->plan.fields) & DETAIL_LABEL, NOT_WEIGHED,
		  "the key time or trace" },
		{ reshape->hide_unresolved, OF_TABLE, "--hide-unresolved" },
		{ reshape->parent || reshape->exclude_other, OF_TABLE, "--parent" },
		{ reshape->ignored_callees_of, OF_TABLE, "--ignore-callees" },
		{ reshape->relative, OF_TABLE, "--percentage relative" },
		{ command->input.filter.symbol_part, OF_TABLE, "--symbol-filter" },
		{ report->group == CHOICE_YES, TEXT_TABLE, "--group" },
		{ graph->style == GRAPH_FLAT, TEXT_TABLE, "-g flat" },
		{ graph->style == GRAPH_FOLDED, TEXT_TABLE, "-g folded" },
		{ graph->print_limit, TEXT_TABLE, "-g with a limit on branches" },
		{ graph->style == GRAPH_FRACTAL || graph->value || graph->detail ||
			  graph->has_threshold || graph->caller_first == CHOICE_YES,
		  OF_TABLE, "the shape of a call graph" },
		{ command->plan.fields.sort.fields.count, OF_TABLE, "--sort" },
		{ command->plan.children == CHOICE_YES, OF_TABLE, "--children" },
		{ command->plan.branch_stack == CHOICE_YES, OF_TABLE, "--branch-stack" },
		{ command->input.paths.count > 1, OF_TABLE, "more than one recording" },
		{ command->plan.weighing.wall, IS_VIEW, "--wall" },
		{ command->plan.weighing.latency, IS_VIEW, "--latency" },
		{ command->locks, IS_TEXT | IS_VIEW | IS_LIST, "--locks" },
		{ command->stall_ns, IS_TEXT | IS_VIEW | IS_LIST, "--stalls" },
		{ command->processes, IS_TEXT | IS_VIEW | IS_LIST, "--processes" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (options[i].given && options[i].traits & trait && !skip--)
			return options[i].name;
	return NULL;
}

static struct error *check_options(const struct report_command *command)
{
	const char *pairs[][2] = {
		{ find_given(command, IS_VIEW, 0), find_given(command, IS_VIEW, 1) },
		{ find_given(command, IS_LIST, 0), find_given(command, OF_TABLE, 0) },
		{ command->plan.report.json ? "--json" : NULL, find_given(command, NOT_JSON, 0) },
		{ command->plan.report.hierarchy ? "--hierarchy" : NULL,
		  find_given(command, NOT_NESTED, 0) },
		{ command->plan.report.separator ? "-t" : NULL,
		  command->plan.report.widths.count ? "--column-widths" : NULL },
		{ find_given(command, IS_VIEW, 0), find_given(command, NOT_WEIGHED, 0) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		if (pairs[i][0] && pairs[i][1])
			return error_usage("%s cannot be used with %s", pairs[i][0], pairs[i][1]);
	return NULL;
}

struct error *cmd_report(char **argv)
{
	CLEANUP(command_deinit)
	struct report_command command = { .plan.labels.quantum_ns = DEFAULT_QUANTUM_NS };
	CLEANUP(input_close) struct input input = {};
	bool interactive;

	TRY(options_parse(&syntax, &command, argv, NULL));
	TRY(check_options(&command));
	TRY(tui_choose(command.tui, find_given(&command, IS_TEXT, 0), &interactive));
	command.input.session.reader.as_stored = command.dump || command.stats;
	command.plan.report.collapse_templates = isatty(STDOUT_FILENO);
	TRY(input_open(&input, &command.input));
	if (find_given(&command, IS_LIST, 0))
		return print_list(&command, &input);
	if (!interactive)
		return print_text(&command, &input);
	TRY(report_plan_count(&command.plan, &input, TUI_DETAIL));
	return tui_run(&(struct tui_options){ &command.plan.report, .input = &input,
					      .annotation = command.annotation });
}
