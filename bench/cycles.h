/* The calling thread's cycles: from the PMU, or failing that from the time-stamp counter. */
#pragma once

#include "util/event/counts.h"

struct cycles {
	struct event_list events;
	struct counters counters;
	/* NULL while the PMU counts. Otherwise one line that says why it does not. */
	char *why_tsc;
};

/* Fails only if there is neither. A zeroed struct may be closed. */
MUST_CHECK struct error *cycles_open(struct cycles *cycles);
void cycles_close(struct cycles *cycles);

struct count cycles_read(const struct cycles *cycles);

static inline double cycles_since(const struct cycles *cycles, struct count before)
{
	return count_scaled(count_since(cycles_read(cycles), before));
}
