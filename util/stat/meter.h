/* The open counters of one run, and the reading of them into a table. */
#pragma once

#include <sys/resource.h>

#include "util/event/counts.h"
#include "util/stat/tally.h"

struct gauge {
	u32 place;
	struct count last;
	/* What the next reading counts from. */
	struct count start;
	struct count now;
};

/* A zeroed meter is closed. */
struct meter {
	struct counters counters;
	/* One for each counter. */
	VEC(struct gauge) gauges;
};

MUST_CHECK struct error *meter_open(struct meter *meter, struct event_list *events,
				    const struct places *places, pid_t command);
void meter_deinit(struct meter *meter);
/* Enables or disables the events that an enable or a disable names. */
void meter_turn(const struct meter *meter, const struct control_command *command);
/* Disables all, for a last reading that follows at once. */
void meter_stop(const struct meter *meter);
/* Makes the next reading cover all that was counted. */
void meter_rewind(struct meter *meter);
/*
 * Fills `table` with what was counted since the last reading, `elapsed_ns` ago. `usage` is NULL
 * unless it covers the same work as the counters.
 */
void meter_read(struct meter *meter, u64 elapsed_ns, const struct rusage *usage,
		struct stat_table *table);
