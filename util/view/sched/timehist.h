/* `perf sched timehist`: a line for each atom as it ends, and a summary of the tasks and CPUs. */
#pragma once

#include "util/sched/sched.h"

struct timehist_options {
	bool summary_only;
	bool with_summary;
	bool only_idle;
	bool wakeups;
	bool migrations;
	bool next;
	bool cpu_visual;
	bool state;
	enum choice call_graph;
	u32 max_stack;
};

/* Reads the rest of a sched. */
MUST_CHECK struct error *timehist_print(struct output *out, struct sched *sched,
					const struct timehist_options *options);
