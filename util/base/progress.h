/*
 * A progress bar on standard error. It appears only on a terminal, and only once the work has taken
 * long enough to be noticed. One thread at a time may use it. A zeroed one stays hidden.
 */
#pragma once

#include "util/base/types.h"

struct progress {
	/* NULL while it is off. */
	const char *label;
	u64 due_ns;
	bool drawn;
};

void progress_start(struct progress *progress, const char *label);
void progress_update(struct progress *progress, u64 done, u64 total);
/* Wipes the bar off the terminal. */
void progress_finish(struct progress *progress);
