#include "util/view/report/plan.h"

#include "util/base/log.h"

#define DEFAULT_WALL_KEYS "comm"
#define DEFAULT_BRANCH_KEYS "comm,dso_from,symbol_from,symbol_to,cycles"
#define DEFAULT_TRACE_KEYS "trace"
#define DEFAULT_PARENT "^sys_|^do_page_fault|^__(x64|arm64|se|do)_sys_|^do_user_addr_fault"

/* Branch records that stand in for call chains are not a sample of taken branches. */
static bool has_taken_branches(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
		    !((*event)->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
			return true;
	return false;
}

static bool has_only_tracepoints(const struct recording *recording)
{
	vec_for_each(event, &recording->events) {
		const struct perf_event_attr *attr = &(*event)->attr;

		if (attr->type != PERF_TYPE_TRACEPOINT || !(attr->sample_type & PERF_SAMPLE_RAW))
			return false;
	}
	return true;
}

static const char *default_keys(const struct report_plan *plan, const struct recording *recording,
				bool branches)
{
	if (branches)
		return DEFAULT_BRANCH_KEYS;
	if (plan->weighing.wall)
		return DEFAULT_WALL_KEYS;
	return has_only_tracepoints(recording) && !plan->weighing.latency ? DEFAULT_TRACE_KEYS
									  : DEFAULT_KEYS;
}

static struct error *choose_keys(struct report_plan *plan, const struct recording *recording)
{
	bool branch_keys = report_fields_detail(&plan->fields) & DETAIL_BRANCH;
	bool branches = choice_or(plan->branch_stack,
				  branch_keys || (has_taken_branches(recording) &&
						  !plan->weighing.wall && !plan->weighing.latency));

	if (branch_keys && !branches)
		return error_usage("--no-branch-stack rules out the sort keys of branches");
	if (branches && !recording_has_field(recording, PERF_SAMPLE_BRANCH_STACK))
		return error_new("%s has no branch records; record with -b", recording->name);
	report_fields_settle(&plan->fields, default_keys(plan, recording, branches));
	if (plan->reshape.parent)
		report_fields_add_key(&plan->fields, sort_key_named("parent"));
	plan->profile.detail =
		sort_keys_detail(&plan->fields.keys) | (branches ? DETAIL_BRANCH : 0);
	if (plan->profile.detail & DETAIL_QUANTUM &&
	    !recording_has_field(recording, PERF_SAMPLE_TIME))
		return error_new("the samples in %s have no times", recording->name);
	if (plan->profile.detail & DETAIL_CPU && !recording_has_field(recording, PERF_SAMPLE_CPU))
		log_warning("the samples in %s do not say which CPU they are from; record with "
			    "--sample-cpu",
			    recording->name);
	if (sort_keys_have_cmdline(&plan->fields.keys) &&
	    !recording_has_feature(recording, FEATURE_ARGUMENTS))
		log_warning("%s has no command lines, so names stand in for them; use "
			    "'perf record --cmdlines'",
			    recording->name);
	return NULL;
}

bool report_plan_wants_modes(const struct report_plan *plan)
{
	return plan->report.show_modes || report_fields_name(&plan->fields, MEASURE_KERNEL) ||
	       report_fields_name(&plan->fields, MEASURE_USER);
}

static void choose_chains(struct report_plan *plan, const struct input *input)
{
	struct report_options *report = &plan->report;
	bool chains = input_has_field(input, PERF_SAMPLE_CALLCHAIN) &&
		      !(plan->profile.detail & DETAIL_BRANCH);
	/* The rows are threads, each with the one tree of its states and their stacks. */
	bool by_thread = plan->weighing.wall && !(plan->profile.detail & DETAIL_SYMBOL);
	/* A wait is under the code that the filter names, and hardly ever in it. */
	bool by_code = filter_chooses_code(&input->options->filter);
	/* These do without Children, but as in Linux perf they keep its order of graphs. */
	bool is_plain = report->hierarchy || report_fields_are_exact(&plan->fields);

	if ((by_thread || (is_plain && plan->children != CHOICE_NO)) &&
	    report->graph.caller_first == CHOICE_AUTO)
		report->graph.caller_first = CHOICE_YES;
	report->table.children =
		report_fields_name(&plan->fields, MEASURE_CHILDREN) ||
		(chains && !report_fields_are_exact(&plan->fields) &&
		 choice_or(plan->children, !report->hierarchy && (!by_thread || by_code)));
	if (!chains)
		report->graph.style = GRAPH_NONE;
	if (report->graph.style != GRAPH_NONE)
		plan->profile.detail |= DETAIL_CHAIN | DETAIL_SYMBOL | report->graph.detail;
	if (chains && report->table.children)
		plan->profile.detail |= DETAIL_CHAIN;
	/* A line already says where inlined code comes from. */
	if ((plan->profile.detail & (DETAIL_CHAIN | DETAIL_SYMBOL | DETAIL_LINE)) ==
	    (DETAIL_CHAIN | DETAIL_SYMBOL))
		plan->profile.detail |= DETAIL_INLINE;
}

static struct error *choose_reshaping(struct report_plan *plan, const struct input *input)
{
	struct reshape_options *reshape = &plan->reshape;
	u32 *detail = &plan->profile.detail;

	if (!reshape->parent && *detail & DETAIL_PARENT)
		TRY(option_set_pattern(&reshape->parent, DEFAULT_PARENT));
	if (!reshape->parent && reshape->exclude_other)
		return error_usage("--exclude-other needs --parent, or the sort key parent");
	if (*detail & DETAIL_BRANCH &&
	    (reshape_detail(reshape) || reshape->relative || report_plan_wants_modes(plan)))
		return error_usage("-U, -p, -x, --ignore-callees, --percentage relative and "
				   "--show-cpu-utilization are for samples; add --no-branch-stack");
	if (reshape_detail(reshape) & DETAIL_CHAIN &&
	    !input_has_field(input, PERF_SAMPLE_CALLCHAIN))
		return error_new("parents and --ignore-callees need call chains; record with -g");
	*detail |= reshape_detail(reshape);
	return NULL;
}

static void choose_columns(struct report_plan *plan)
{
	struct report_options *report = &plan->report;
	const struct report_fields *fields = &plan->fields;

	report->fields = fields;
	report->table.keys = &fields->keys;
	report->table.order = &fields->order;
	report->table.by_mode = report_plan_wants_modes(plan);
	report->show_samples |= report_fields_name(fields, MEASURE_SAMPLES);
	report->show_period |= report_fields_name(fields, MEASURE_PERIOD);
}

struct error *report_plan_count(struct report_plan *plan, struct input *input, u32 more_detail)
{
	TRY(choose_keys(plan, input->sessions.items[0].recording));
	choose_chains(plan, input);
	TRY(choose_reshaping(plan, input));
	choose_columns(plan);
	plan->profile.detail |= more_detail;
	plan->report.by_latency = plan->weighing.latency;
	TRY(weighing_apply(&plan->weighing, &plan->profile));
	labels_apply(&plan->labels, &plan->profile);
	TRY(input_count(input, plan->profile));
	profile_reshape(&input->profile, &plan->reshape, plan->report.table.children);
	return NULL;
}

void report_plan_deinit(struct report_plan *plan)
{
	report_fields_deinit(&plan->fields);
	labels_deinit(&plan->labels);
	reshape_options_deinit(&plan->reshape);
	vec_deinit(&plan->report.widths);
}
