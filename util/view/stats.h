/* How many records of each type a recording holds, and how many samples of each event. */
#pragma once

#include "util/base/output.h"
#include "util/data/reader.h"

struct event_stats {
	u64 samples;
	u64 lost_samples;
};

/* A zeroed one is empty. */
struct record_stats {
	u64 total;
	u64 by_type[RECORD_SCHEDSTAT_DOMAIN + 1];
	VEC(struct event_stats) by_event;
};

void record_stats_add(struct record_stats *stats, const struct record *record);
void record_stats_print(struct output *out, const struct record_stats *stats,
			const struct recording *recording);
void record_stats_deinit(struct record_stats *stats);

/* Counts and prints the rest of a reader that was opened `as_stored`. */
MUST_CHECK struct error *stats_print(struct output *out, struct reader *reader);
