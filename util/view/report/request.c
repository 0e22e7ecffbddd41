#include "util/view/report/request.h"

#include "util/view/dump.h"
#include "util/view/header.h"
#include "util/view/pager.h"
#include "util/view/quality.h"
#include "util/view/stats.h"
#include "util/view/tui/tui.h"
#include "util/view/wall/processes.h"
#include "util/view/wall/waits.h"

static struct error *print_records(struct output *out, const struct report_request *request,
				   struct input *input)
{
	vec_for_each(session, &input->sessions) {
		if (request->header || request->header_only)
			header_print(out, session->recording, request->all_features);
		if (request->header_only)
			continue;
		if (request->dump)
			TRY(dump_print(out, session->reader));
		else if (request->stats)
			TRY(stats_print(out, session->reader));
	}
	return NULL;
}

/* The pager starts after the counting, whose progress bar needs the terminal. */
static struct error *print_text(struct report_request *request, struct input *input)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);
	bool has_table = !request->header_only && !request->dump && !request->stats;

	if (has_table)
		TRY(report_plan_count(&request->plan, input, 0));

	struct pager pager = pager_start();
	struct error *error = print_records(&out, request, input);

	if (has_table && !request->plan.report.quiet && !request->plan.report.json)
		quality_print(&out, &input->profile);
	if (has_table)
		report_print(&out, &input->profile, &request->plan.report);
	TRY(pager_finish(&pager, error_first(error, output_flush(&out))));
	if (has_table)
		input_warn(input);
	return NULL;
}

static struct error *print_list(struct report_request *request, struct input *input)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);
	CLEANUP(locks_deinit) struct locks locks = {};
	CLEANUP(stalls_deinit) struct stalls stalls = { .limit_ns = request->stall_ns };
	CLEANUP(processes_deinit) struct processes processes = {};
	const struct report_options *report = &request->plan.report;
	struct session *session = input->sessions.items;

	if (request->processes) {
		TRY(filter_prepare(&request->input.filter, session->recording));
		TRY(processes_read(&processes, session, &request->input.filter));
	} else if (request->locks) {
		TRY(locks_read(&locks, input, request->plan.weighing.idle));
	} else {
		TRY(stalls_read(&stalls, input, request->plan.weighing.idle));
	}

	struct pager pager = pager_start();
	struct error *error = print_records(&out, request, input);

	if (request->processes)
		processes_print(&out, &processes,
				&(struct processes_options){ report->json, report->quiet,
							     request->has_percent_limit
								     ? report->table.min_percent
								     : PROCESSES_MIN_PERCENT });
	else if (request->locks)
		locks_print(&out, &locks, report);
	else
		stalls_print(&out, &stalls, report);
	TRY(pager_finish(&pager, error_first(error, output_flush(&out))));
	session_warn(session);
	return NULL;
}

struct error *report_request_run(struct report_request *request)
{
	CLEANUP(input_close) struct input input = {};
	bool interactive;

	TRY(report_request_check(request));
	TRY(tui_choose(request->tui, report_request_text_option(request), &interactive));
	request->input.session.reader.as_stored = request->dump || request->stats;
	request->plan.report.collapse_templates = isatty(STDOUT_FILENO);
	TRY(input_open(&input, &request->input));
	if (request->locks || request->stall_ns || request->processes)
		return print_list(request, &input);
	if (!interactive)
		return print_text(request, &input);
	TRY(report_plan_count(&request->plan, &input, TUI_DETAIL));
	return tui_run(&(struct tui_options){ &request->plan.report, .input = &input,
					      .annotation = request->annotation });
}
