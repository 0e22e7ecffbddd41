/* The headings and rows of one table of a report, each row followed by its call graph. */
#pragma once

#include "util/view/report/report.h"

/* NULL unless the report shows the measure. */
const char *measure_heading(const struct report_options *options, enum measure measure);
int measure_width(enum measure measure);

static inline bool report_has_graphs(const struct table *table,
				     const struct report_options *options)
{
	return options->graph.style != GRAPH_NONE &&
	       table_channel(table, 0)->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
}

/* The shape of the call graphs that the options ask for. */
struct call_tree_options report_tree_options(const struct report_options *options);

/* Prints the rows of a table, one at a time. It borrows all that it is made from. */
struct row_printer;

/* `key_gap` is the extra space before each key's column. */
struct row_printer *row_printer_create(struct output *out, const struct table *table,
				       const row_field_list *columns,
				       const struct report_options *options, int key_gap);
void row_printer_destroy(struct row_printer *printer);
int row_printer_width(const struct row_printer *printer, size_t column);
const char *row_printer_heading(const struct row_printer *printer, size_t column);
/* `tree` is the row's call tree, or NULL. */
void row_printer_print(struct row_printer *printer, u32 row, const call_tree *tree);

void report_table_print(struct output *out, const struct table *table,
			const row_field_list *columns, const struct report_options *options);
/* The same with a level for each key, where each row is followed by its parts. */
void report_hierarchy_print(struct output *out, const struct table *table,
			    const row_field_list *columns, const struct report_options *options);
/* The same as a JSON object, with all keys. */
void report_table_print_json(struct output *out, const struct table *table,
			     const struct report_options *options);
