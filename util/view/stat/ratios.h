/* `perf stat --metric-only`: a row for each place, and a column for each event that has a ratio. */
#pragma once

#include "util/view/stat/stat.h"

bool stat_has_ratios(const struct stat_options *options);
/* For text and CSV. It follows the headings of the time and the place. */
void stat_print_ratio_headings(struct stat_view *view, const struct stat_table *table);
void stat_print_ratios(struct stat_view *view, const struct stat_table *table);
