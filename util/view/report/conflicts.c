#include "util/view/report/request.h"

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
static const char *find_given(const struct report_request *request, u32 trait, size_t skip)
{
	const struct report_options *report = &request->plan.report;
	const struct graph_options *graph = &report->graph;
	const struct reshape_options *reshape = &request->plan.reshape;
	const struct {
		bool given;
		u32 traits;
		const char *name;
	} options[] = {
		{ request->header, IS_TEXT | NOT_JSON, "--header" },
		{ request->header_only, TEXT_TABLE, "--header-only" },
		{ request->stats, TEXT_TABLE, "--stats" },
		{ request->dump, TEXT_TABLE, "-D" },
		{ report->quiet, IS_TEXT, "-q" },
		{ report->json, IS_TEXT, "--json" },
		{ report->separator, TEXT_TABLE | NOT_NESTED, "-t" },
		{ request->plan.fields.shown.fields.count, TEXT_TABLE | NOT_NESTED, "--fields" },
		{ report->widths.count, TEXT_TABLE | NOT_NESTED, "--column-widths" },
		{ report->hierarchy, TEXT_TABLE, "--hierarchy" },
		{ report->colors, NOT_JSON | OF_TABLE, "--stdio-color" },
		{ report_plan_wants_modes(&request->plan), TEXT_TABLE, "--show-cpu-utilization" },
		{ report_fields_detail(&request->plan.fields) & DETAIL_LABEL, NOT_WEIGHED,
		  "the key time or trace" },
		{ reshape->hide_unresolved, OF_TABLE, "--hide-unresolved" },
		{ reshape->parent || reshape->exclude_other, OF_TABLE, "--parent" },
		{ reshape->ignored_callees_of, OF_TABLE, "--ignore-callees" },
		{ reshape->relative, OF_TABLE, "--percentage relative" },
		{ request->input.filter.symbol_part, OF_TABLE, "--symbol-filter" },
		{ report->group == CHOICE_YES, TEXT_TABLE, "--group" },
		{ graph->style == GRAPH_FLAT, TEXT_TABLE, "-g flat" },
		{ graph->style == GRAPH_FOLDED, TEXT_TABLE, "-g folded" },
		{ graph->print_limit, TEXT_TABLE, "-g with a limit on branches" },
		{ graph->style == GRAPH_FRACTAL || graph->value || graph->detail ||
			  graph->has_threshold || graph->caller_first == CHOICE_YES,
		  OF_TABLE, "the shape of a call graph" },
		{ request->plan.fields.sort.fields.count, OF_TABLE, "--sort" },
		{ request->plan.children == CHOICE_YES, OF_TABLE, "--children" },
		{ request->plan.branch_stack == CHOICE_YES, OF_TABLE, "--branch-stack" },
		{ request->input.paths.count > 1, OF_TABLE, "more than one recording" },
		{ request->plan.weighing.wall, IS_VIEW, "--wall" },
		{ request->plan.weighing.latency, IS_VIEW, "--latency" },
		{ request->locks, IS_TEXT | IS_VIEW | IS_LIST, "--locks" },
		{ request->stall_ns, IS_TEXT | IS_VIEW | IS_LIST, "--stalls" },
		{ request->processes, IS_TEXT | IS_VIEW | IS_LIST, "--processes" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (options[i].given && options[i].traits & trait && !skip--)
			return options[i].name;
	return NULL;
}

struct error *report_request_check(const struct report_request *request)
{
	const char *pairs[][2] = {
		{ find_given(request, IS_VIEW, 0), find_given(request, IS_VIEW, 1) },
		{ find_given(request, IS_LIST, 0), find_given(request, OF_TABLE, 0) },
		{ request->plan.report.json ? "--json" : NULL, find_given(request, NOT_JSON, 0) },
		{ request->plan.report.hierarchy ? "--hierarchy" : NULL,
		  find_given(request, NOT_NESTED, 0) },
		{ request->plan.report.separator ? "-t" : NULL,
		  request->plan.report.widths.count ? "--column-widths" : NULL },
		{ find_given(request, IS_VIEW, 0), find_given(request, NOT_WEIGHED, 0) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		if (pairs[i][0] && pairs[i][1])
			return error_usage("%s cannot be used with %s", pairs[i][0], pairs[i][1]);
	return NULL;
}

const char *report_request_text_option(const struct report_request *request)
{
	return find_given(request, IS_TEXT, 0);
}
