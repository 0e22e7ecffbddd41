/* All that `perf report` can be asked for, which of it goes together, and the view that answers. */
#pragma once

#include "util/profile/annotation.h"
#include "util/view/report/plan.h"

struct report_request {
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

/* Fails on options that cannot be used together, and names two of them. */
MUST_CHECK struct error *report_request_check(const struct report_request *request);
/* The name of an option that was given and that rules out the terminal UI, or NULL. */
const char *report_request_text_option(const struct report_request *request);

/* Checks the request, reads its recordings, and prints or browses them. */
MUST_CHECK struct error *report_request_run(struct report_request *request);
