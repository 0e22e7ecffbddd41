/* The headings and rows of one table of a report, each row followed by its call graph. */
#pragma once

#include "util/view/report.h"

/* `keys` are those of the table's keys that get a column. */
void report_table_print(struct output *out, const struct table *table, const sort_key_list *keys,
			const struct report_options *options);
