/* What perf stat prints: text, CSV or lines of JSON, each in Linux perf's layout. */
#pragma once

#include "util/stat/compare.h"

struct stat_view {
	struct output out;
	/* NULL, or what separates the fields of CSV. */
	const char *separator;
	bool json;
	/* List each run's time. */
	bool run_table;
	/* A row for each place, with only the ratios of hardware events. */
	bool metric_only;
	bool clears_screen;
	/* In CSV, the totals have the word "summary" where intervals have their time. */
	bool marks_summary;
	u32 intervals_shown;
};

static inline bool stat_view_is_text(const struct stat_view *view)
{
	return !view->separator && !view->json;
}

void stat_print_totals(struct stat_view *view, const struct stat_table *table, char **command);
void stat_print_interval(struct stat_view *view, const struct stat_table *table);
void stat_print_comparison(struct stat_view *view, const struct comparison *comparison);
