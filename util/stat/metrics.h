/* The figure derived from a count: CPUs used, GHz, IPC, a miss rate or a rate per second. */
#pragma once

#include "util/stat/tally.h"

struct metric {
	/* NULL where there is none. */
	const char *unit;
	double value;
	int decimals;
	bool is_percent;
};

struct metric metric_of(const struct stat_table *table, size_t index, size_t place);
/* The unit of a hardware event's ratio or GHz, whatever was counted. NULL for other events. */
const char *metric_ratio_unit(const struct event *event);
/* Clocks count nanoseconds, and are shown in milliseconds. */
double event_unit_scale(const struct event *event);
const char *event_unit(const struct event *event);
