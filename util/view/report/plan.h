/* From what `perf report` was asked for and what was recorded, to a profile and its layout. */
#pragma once

#include "util/profile/input.h"
#include "util/profile/labels.h"
#include "util/profile/reshape.h"
#include "util/view/report/report.h"
#include "util/wall/weighing.h"

#define DEFAULT_KEYS "comm,dso,symbol"

/* Options fill it in, and report_plan_count settles what they left open. */
struct report_plan {
	struct profile_options profile;
	struct report_options report;
	struct report_fields fields;
	struct labels labels;
	struct reshape_options reshape;
	struct weighing weighing;
	enum choice children;
	enum choice branch_stack;
};

/* Whether any column is for kernel or user code alone. */
bool report_plan_wants_modes(const struct report_plan *plan);
/* Counts an input that is open. The plan must outlast its profile's use. */
MUST_CHECK struct error *report_plan_count(struct report_plan *plan, struct input *input,
					   u32 more_detail);
void report_plan_deinit(struct report_plan *plan);
