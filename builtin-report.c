#include "builtin.h"
#include "util/view/report/request.h"
#include "util/view/tui/tui.h"

#define DEFAULT_QUANTUM_NS (100 * NSEC_PER_MSEC)
#define MAX_COLUMN_WIDTH 4096
#define DEFAULT_STALL_NS (10 * NSEC_PER_MSEC)

static struct error *set_separator(void *field, const char *arg)
{
	return *arg ? option_set_string(field, arg) : error_usage("the separator is empty");
}

static struct error *set_percent_limit(void *field, const char *arg)
{
	struct report_request *request = field;

	request->has_percent_limit = true;
	return option_set_percent(&request->plan.report.table.min_percent, arg);
}

static struct error *set_length(u64 *length_ns, const char *arg, u64 unit_ns)
{
	TRY(parse_duration(arg, unit_ns, length_ns));
	return *length_ns ? NULL : error_usage("it must be longer than 0");
}

static struct error *set_stall_limit(void *field, const char *arg)
{
	*(u64 *)field = DEFAULT_STALL_NS;
	return arg ? set_length(field, arg, NSEC_PER_MSEC) : NULL;
}

static struct error *set_quantum(void *field, const char *arg)
{
	return set_length(field, arg, 1);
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

#define OPTIONS struct report_request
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

static void command_deinit(struct report_request *request)
{
	input_options_deinit(&request->input);
	report_plan_deinit(&request->plan);
	options_release(option_table, request);
}

struct error *cmd_report(char **argv)
{
	CLEANUP(command_deinit)
	struct report_request request = { .plan.labels.quantum_ns = DEFAULT_QUANTUM_NS };

	TRY(options_parse(&syntax, &request, argv, NULL));
	return report_request_run(&request);
}
