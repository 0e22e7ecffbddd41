/* What was counted: a cell for each event and place, over an interval, a run or many runs. */
#pragma once

#include "util/stat/places.h"

/* A running mean and its uncertainty, by Welford's method. A zeroed tally is empty. */
struct tally {
	u32 count;
	double mean;
	double squares;
};

void tally_add(struct tally *tally, double value);
double tally_standard_error(const struct tally *tally);
/* The standard error as a percentage of the mean. */
double tally_error_percent(const struct tally *tally);

/* From the least informative up. Over several counters or runs, the highest holds. */
enum cell_state {
	/* The event has no counter at this place. */
	CELL_ABSENT,
	CELL_UNSUPPORTED,
	CELL_NOT_COUNTED,
	/* It happens in the kernel, which this user may not measure. */
	CELL_HIDDEN,
	CELL_FROM_RUSAGE,
	CELL_COUNTED,
};

struct cell {
	enum cell_state state;
	/* Scaled for turns on the PMU, but not yet to the event's unit. */
	struct tally value;
	/* Summed over the runs. */
	u64 enabled_ns;
	u64 running_ns;
};

static inline bool cell_has_value(const struct cell *cell)
{
	return cell->state >= CELL_FROM_RUSAGE;
}

struct stat_table {
	const struct stat_options *options;
	const struct places *places;
	struct cell *cells;
	/* One for each run. */
	VEC(u64) elapsed_ns;
	/* For an interval: when it ended, since counting began. Otherwise 0. */
	u64 end_ns;
	/* Of the last run, if the counts and its command's rusage cover the same work. */
	bool has_usage;
	u64 user_ns;
	u64 system_ns;
};

void stat_table_init(struct stat_table *table, const struct stat_options *options,
		     const struct places *places);
void stat_table_deinit(struct stat_table *table);
void stat_table_clear(struct stat_table *table);
/* Adds one run to the means of `total`. */
void stat_table_add(struct stat_table *total, const struct stat_table *run);
struct tally stat_table_elapsed_ns(const struct stat_table *table);

static inline struct cell *stat_table_cell(const struct stat_table *table, size_t event,
					   size_t place)
{
	return &table->cells[place * table->options->events.count + event];
}
