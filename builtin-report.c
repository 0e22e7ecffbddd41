#include "builtin.h"
#include "util/base/log.h"
#include "util/profile/input.h"
#include "util/view/dump.h"
#include "util/view/header.h"
#include "util/view/pager.h"
#include "util/view/quality.h"
#include "util/view/report.h"
#include "util/view/stats.h"
#include "util/view/tui.h"

#define DEFAULT_KEYS "comm,dso,symbol"
#define DEFAULT_BRANCH_KEYS "comm,dso_from,symbol_from,symbol_to,cycles"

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
};

static struct error *set_separator(void *field, const char *arg)
{
	return *arg ? option_set_string(field, arg) : error_usage("the separator is empty");
}

#define OPTIONS struct report_command
static const struct option_spec option_table[] = {
	OPT_GROUP(input, input_option_table),
	OPT_GROUP(tui, tui_option_table),
	OPT_VALUE('s', "sort", "keys", sort,
		  "what makes a row: comm, pid, tid, dso, symbol, cpu, srcline,\n"
		  "srcfile; and for branches dso_from, dso_to, symbol_from, symbol_to,\n"
		  "mispredict, in_tx, abort, cycles (default: " DEFAULT_KEYS ")"),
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
	OPT_VALUE(0, "percent-limit", "percent", report.table.min_percent,
		  "leave out rows below this percentage"),
	OPT_CALL('t', "field-separator", ARG_REQUIRED, "text", report.separator, set_separator,
		 "separate columns by this, without padding"),
	OPT_FLAG(0, "group", report.group, "show the events of a group side by side (default)"),
	OPT_FLAG(0, "no-hybrid-merge", profile.split_hybrid,
		 "show each kind of core of a hybrid CPU apart"),
	OPT_FLAG('b', "branch-stack", branch_stack,
		 "count taken branches (default if they were recorded)"),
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
		choice_or(command->branch_stack, branch_keys || has_taken_branches(recording));

	if (branch_keys && !branches)
		return error_usage("--no-branch-stack rules out the sort keys of branches");
	if (branches && !recording_has_field(recording, PERF_SAMPLE_BRANCH_STACK))
		return error_new("%s has no branch records; record with -b", recording->name);
	if (!command->keys.count) {
		string_list_split(&command->sort, branches ? DEFAULT_BRANCH_KEYS : DEFAULT_KEYS);
		TRY(sort_keys_parse(&command->keys, &command->sort));
	}
	command->profile.detail = sort_keys_detail(&command->keys) | (branches ? DETAIL_BRANCH : 0);
	if (command->profile.detail & DETAIL_CPU &&
	    !recording_has_field(recording, PERF_SAMPLE_CPU))
		log_warning("the samples in %s do not say which CPU they are from; record with "
			    "--sample-cpu",
			    recording->name);
	return NULL;
}

static void choose_chains(struct report_command *command, const struct input *input)
{
	struct report_options *report = &command->report;
	bool chains = input_has_field(input, PERF_SAMPLE_CALLCHAIN) &&
		      !(command->profile.detail & DETAIL_BRANCH);

	report->table.children = chains && choice_or(command->children, true);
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
	command->report.collapse_templates = isatty(STDOUT_FILENO);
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

	if (has_table && !command->report.quiet)
		quality_print(&out, &input->profile);
	if (has_table)
		report_print(&out, &input->profile, &command->report);
	TRY(pager_finish(&pager, error_first(error, output_flush(&out))));
	if (has_table)
		input_warn(input);
	return NULL;
}

/* An option that was given and that only text can obey, or NULL. */
static const char *find_text_option(const struct report_command *command)
{
	const struct report_options *report = &command->report;
	const struct {
		bool given;
		const char *name;
	} options[] = {
		{ command->header, "--header" },
		{ command->header_only, "--header-only" },
		{ command->stats, "--stats" },
		{ command->dump, "-D" },
		{ report->quiet, "-q" },
		{ report->separator, "-t" },
		{ report->group == CHOICE_YES, "--group" },
		{ report->graph.style == GRAPH_FLAT, "-g flat" },
		{ report->graph.style == GRAPH_FOLDED, "-g folded" },
		{ report->graph.print_limit, "-g with a limit on branches" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (options[i].given)
			return options[i].name;
	return NULL;
}

struct error *cmd_report(char **argv)
{
	CLEANUP(command_deinit) struct report_command command = {};
	CLEANUP(input_close) struct input input = {};
	bool interactive;

	TRY(options_parse(&syntax, &command, argv, NULL));
	TRY(tui_choose(command.tui, find_text_option(&command), &interactive));
	TRY(sort_keys_parse(&command.keys, &command.sort));
	command.input.session.reader.as_stored = command.dump || command.stats;
	TRY(input_open(&input, &command.input));
	if (!interactive)
		return print_text(&command, &input);
	TRY(count_profile(&command, &input, TUI_DETAIL));
	return tui_run(&(struct tui_options){ &command.report, .input = &input });
}
