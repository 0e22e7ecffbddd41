/* `perf sched map`: a column for each CPU, a line for each switch, with short names for tasks. */
#pragma once

#include "util/sched/sched.h"

struct map_options {
	bool compact;
	/* The tasks and the CPUs to colour. */
	number_set color_pids;
	number_set color_cpus;
};

/* Reads the rest of a sched. If `compact`, CPUs get a column only once they have had a switch. */
MUST_CHECK struct error *map_print(struct output *out, struct sched *sched,
				   const struct map_options *options);
