#include "builtin.h"
#include "util/base/log.h"
#include "util/profile/input.h"
#include "util/view/dump.h"
#include "util/view/header.h"
#include "util/view/pager.h"
#include "util/view/processes.h"
#include "util/view/quality.h"
#include "util/view/report.h"
#include "util/view/stats.h"
#include "util/view/tui.h"
#include "util/view/waits.h"
#include "util/wall/weighing.h"

#define DEFAULT_KEYS "comm,dso,symbol"
#define DEFAULT_WALL_KEYS "comm"
#define DEFAULT_BRANCH_KEYS "comm,dso_from,symbol_from,symbol_to,cycles"
#define DEFAULT_STALL_NS (10 * NSEC_PER_MSEC)

struct report_command {
	struct input_options input;
	struct profile_options profile;
	struct report_options report;
	string_list sort;
	sort_key_list keys;
	enum choice children;
	enum choice branch_stack;
	enum choice tui;
	bool header;
	bool header_only;
	bool all_features;
	bool stats;
	bool dump;
	struct weighing weighing;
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
	return option_set_percent(&command->report.table.min_percent, arg);
}

static struct error *set_stall_limit(void *field, const char *arg)
{
	*(u64 *)field = DEFAULT_STALL_NS;
	if (arg)
		TRY(parse_duration(arg, NSEC_PER_MSEC, field));
	return *(u64 *)field ? NULL : error_usage("it must be longer than 0");
}

#define OPTIONS struct report_command
static const struct option_spec option_table[] = {
	OPT_GROUP(input, input_option_table),
	OPT_GROUP(tui, tui_option_table),
	OPT_VALUE('s', "sort", "keys", sort,
		  "what makes a row: comm, pid, tid, dso, symbol, cpu, srcline,\n"
		  "srcfile; and for branches dso_from, dso_to, symbol_from, symbol_to,\n"
		  "mispredict, in_tx, abort, cycles (default: " DEFAULT_KEYS ")"),
	OPT_WORDS(sort_key_name),
	OPT_FLAG('n', "show-nr-samples", report.show_samples,
		 "add a column with the number of samples"),
	OPT_FLAG(0, "show-total-period", report.show_period,
		 "add a column with the sum of their periods"),
	OPT_FLAG(0, "children", children,
		 "count a function's callees towards it (default with call chains)"),
	OPT_CALL('g', "call-graph", ARG_OPTIONAL, "style,threshold,order", report.graph,
		 option_set_graph,
		 "graph, fractal, flat, folded or none; the least percentage\n"
		 "to show (0.5); caller or callee first; percent, period or count"),
	OPT_FLAG('G', "inverted", report.graph.caller_first, "put callers first in call graphs"),
	OPT_ACTION(0, "percent-limit", ARG_REQUIRED, "percent", set_percent_limit,
		   "leave out rows below this percentage"),
	OPT_CALL('t', "field-separator", ARG_REQUIRED, "text", report.separator, set_separator,
		 "separate columns by this, without padding"),
	OPT_FLAG(0, "group", report.group, "show the events of a group side by side (default)"),
	OPT_FLAG(0, "no-hybrid-merge", profile.split_hybrid,
		 "show each kind of core of a hybrid CPU apart"),
	OPT_FLAG('b', "branch-stack", branch_stack,
		 "count taken branches (default if they were recorded)"),
	OPT_GROUP(weighing, weighing_option_table),
	OPT_FLAG(0, "locks", locks, "list the locks that threads waited for (record --off-cpu)"),
	OPT_CALL(0, "stalls", ARG_OPTIONAL, "length", stall_ns, set_stall_limit,
		 "list the waits and unbroken runs longer than this (default: 10ms)"),
	OPT_FLAG(0, "processes", processes, "show the process tree, and when one task or none ran"),
	OPT_FLAG(0, "json", report.json, "print JSON"),
	OPT_FLAG(0, "header", header, "first show what the recording says about itself"),
	OPT_FLAG(0, "header-only", header_only, "show only that"),
	OPT_FLAG('I', "show-info", all_features, "include topologies and caches in the header"),
	OPT_FLAG(0, "stats", stats, "count the records of each type"),
	OPT_FLAG('D', "dump-raw-trace", dump, "show every record"),
	OPT_FLAG('q', "quiet", report.quiet, "leave out headings and comments"),
	OPT_VERBOSE,
	{},
};

static const struct command_syntax syntax = { "report [<options>]", option_table, false };

static void command_deinit(struct report_command *command)
{
	input_options_deinit(&command->input);
	vec_deinit(&command->keys);
	options_release(option_table, command);
}

/* Branch records that stand in for call chains are not a sample of taken branches. */
static bool has_taken_branches(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
		    !((*event)->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
			return true;
	return false;
}

static struct error *choose_keys(struct report_command *command, const struct recording *recording)
{
	bool branch_keys = sort_keys_detail(&command->keys) & DETAIL_BRANCH;
	bool branches =
		choice_or(command->branch_stack,
			  branch_keys || (has_taken_branches(recording) &&
					  !command->weighing.wall && !command->weighing.latency));

	if (branch_keys && !branches)
		return error_usage("--no-branch-stack rules out the sort keys of branches");
	if (branches && !recording_has_field(recording, PERF_SAMPLE_BRANCH_STACK))
		return error_new("%s has no branch records; record with -b", recording->name);
	if (!command->keys.count) {
		string_list_split(&command->sort, branches		   ? DEFAULT_BRANCH_KEYS
						  : command->weighing.wall ? DEFAULT_WALL_KEYS
									   : DEFAULT_KEYS);
		TRY(sort_keys_parse(&command->keys, &command->sort));
	}
	command->profile.detail = sort_keys_detail(&command->keys) | (branches ? DETAIL_BRANCH : 0);
	if (command->profile.detail & DETAIL_CPU &&
	    !recording_has_field(recording, PERF_SAMPLE_CPU))
		log_warning("the samples in %s do not say which CPU they are from; record with "
			    "--sample-cpu",
			    recording->name);
	if (sort_keys_have_cmdline(&command->keys) &&
	    !recording_has_feature(recording, FEATURE_ARGUMENTS))
		log_warning("%s has no command lines, so names stand in for them; use "
			    "'perf record --cmdlines'",
			    recording->name);
	return NULL;
}

static void choose_chains(struct report_command *command, const struct input *input)
{
	struct report_options *report = &command->report;
	bool chains = input_has_field(input, PERF_SAMPLE_CALLCHAIN) &&
		      !(command->profile.detail & DETAIL_BRANCH);
	/* The rows are threads, each with the one tree of its states and their stacks. */
	bool by_thread = command->weighing.wall && !(command->profile.detail & DETAIL_SYMBOL);
	/* A wait is under the code that the filter names, and hardly ever in it. */
	bool by_code = command->input.filter.symbols.count || command->input.filter.dsos.count;

	if (by_thread && report->graph.caller_first == CHOICE_AUTO)
		report->graph.caller_first = CHOICE_YES;
	report->table.children = chains && choice_or(command->children, !by_thread || by_code);
	if (!chains)
		report->graph.style = GRAPH_NONE;
	if (report->graph.style != GRAPH_NONE)
		command->profile.detail |= DETAIL_CHAIN | DETAIL_SYMBOL;
	if (report->table.children)
		command->profile.detail |= DETAIL_CHAIN;
	/* A line already says where inlined code comes from. */
	if ((command->profile.detail & (DETAIL_CHAIN | DETAIL_SYMBOL | DETAIL_LINE)) ==
	    (DETAIL_CHAIN | DETAIL_SYMBOL))
		command->profile.detail |= DETAIL_INLINE;
}

static struct error *count_profile(struct report_command *command, struct input *input,
				   u32 more_detail)
{
	TRY(choose_keys(command, input->sessions.items[0].recording));
	choose_chains(command, input);
	command->profile.detail |= more_detail;
	command->report.table.keys = &command->keys;
	command->report.by_latency = command->weighing.latency;
	TRY(weighing_apply(&command->weighing, &command->profile));
	return input_count(input, command->profile);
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
		TRY(count_profile(command, input, 0));

	struct pager pager = pager_start();
	struct error *error = print_records(&out, command, input);

	if (has_table && !command->report.quiet && !command->report.json)
		quality_print(&out, &input->profile);
	if (has_table)
		report_print(&out, &input->profile, &command->report);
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
	const struct report_options *report = &command->report;
	struct session *session = input->sessions.items;

	if (command->processes) {
		TRY(filter_prepare(&command->input.filter, session->recording));
		TRY(processes_read(&processes, session, &command->input.filter));
	} else if (command->locks) {
		TRY(locks_read(&locks, input, command->weighing.idle));
	} else {
		TRY(stalls_read(&stalls, input, command->weighing.idle));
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
};

/* The name of the first option with a trait that was given, after `skip` others. Or NULL. */
static const char *find_given(const struct report_command *command, u32 trait, size_t skip)
{
	const struct report_options *report = &command->report;
	const struct graph_options *graph = &report->graph;
	const struct {
		bool given;
		u32 traits;
		const char *name;
	} options[] = {
		{ command->header, IS_TEXT | NOT_JSON, "--header" },
		{ command->header_only, IS_TEXT | NOT_JSON | OF_TABLE, "--header-only" },
		{ command->stats, IS_TEXT | NOT_JSON | OF_TABLE, "--stats" },
		{ command->dump, IS_TEXT | NOT_JSON | OF_TABLE, "-D" },
		{ report->quiet, IS_TEXT, "-q" },
		{ report->json, IS_TEXT, "--json" },
		{ report->separator, IS_TEXT | NOT_JSON | OF_TABLE, "-t" },
		{ report->group == CHOICE_YES, IS_TEXT | NOT_JSON | OF_TABLE, "--group" },
		{ graph->style == GRAPH_FLAT, IS_TEXT | NOT_JSON | OF_TABLE, "-g flat" },
		{ graph->style == GRAPH_FOLDED, IS_TEXT | NOT_JSON | OF_TABLE, "-g folded" },
		{ graph->print_limit, IS_TEXT | NOT_JSON | OF_TABLE,
		  "-g with a limit on branches" },
		{ graph->style == GRAPH_FRACTAL || graph->value || graph->has_threshold ||
			  graph->caller_first == CHOICE_YES,
		  OF_TABLE, "the shape of a call graph" },
		{ command->sort.count, OF_TABLE, "--sort" },
		{ command->children == CHOICE_YES, OF_TABLE, "--children" },
		{ command->branch_stack == CHOICE_YES, OF_TABLE, "--branch-stack" },
		{ command->input.paths.count > 1, OF_TABLE, "more than one recording" },
		{ command->weighing.wall, IS_VIEW, "--wall" },
		{ command->weighing.latency, IS_VIEW, "--latency" },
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
		{ command->report.json ? "--json" : NULL, find_given(command, NOT_JSON, 0) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		if (pairs[i][0] && pairs[i][1])
			return error_usage("%s cannot be used with %s", pairs[i][0], pairs[i][1]);
	return NULL;
}

struct error *cmd_report(char **argv)
{
	CLEANUP(command_deinit) struct report_command command = {};
	CLEANUP(input_close) struct input input = {};
	bool interactive;

	TRY(options_parse(&syntax, &command, argv, NULL));
	TRY(check_options(&command));
	TRY(tui_choose(command.tui, find_given(&command, IS_TEXT, 0), &interactive));
	TRY(sort_keys_parse(&command.keys, &command.sort));
	command.input.session.reader.as_stored = command.dump || command.stats;
	command.report.collapse_templates = isatty(STDOUT_FILENO);
	TRY(input_open(&input, &command.input));
	if (find_given(&command, IS_LIST, 0))
		return print_list(&command, &input);
	if (!interactive)
		return print_text(&command, &input);
	TRY(count_profile(&command, &input, TUI_DETAIL));
	return tui_run(&(struct tui_options){ &command.report, .input = &input });
}
