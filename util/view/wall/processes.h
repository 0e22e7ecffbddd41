/* `perf report --processes`: the serial stretches and the process tree, as text or JSON. */
#pragma once

#include "util/base/output.h"
#include "util/wall/processes.h"

/* The default for min_percent. */
#define PROCESSES_MIN_PERCENT 1.0

struct processes_options {
	bool json;
	bool quiet;
	/* Of the wall time. Text folds or omits what is smaller. 0 shows all. */
	double min_percent;
};

void processes_print(struct output *out, const struct processes *processes,
		     const struct processes_options *options);
