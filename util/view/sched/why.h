/* `perf sched why`: who was in the way of the tasks that waited longest, as text or JSON. */
#pragma once

#include "util/sched/sched.h"

struct why_options {
	/* How many tasks to explain. 0 is all that the filter names, or else the worst few. */
	u32 top;
	bool json;
};

/* Reads the rest of a sched. */
MUST_CHECK struct error *why_print(struct output *out, struct sched *sched,
				   const struct why_options *options);
