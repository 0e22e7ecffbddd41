/* The headings and rows of one table of a report, each row followed by its call graph. */
#pragma once

#include "util/view/report.h"

enum measure {
	MEASURE_CHILDREN,
	MEASURE_SELF,
	MEASURE_SAMPLES,
	MEASURE_PERIOD,
	MEASURE_COUNT,
};

/* NULL unless the report shows the measure. */
const char *measure_heading(const struct report_options *options, enum measure measure);
int measure_width(enum measure measure);

static inline u64 measure_value(const struct cell *cell, enum measure measure)
{
	return measure == MEASURE_CHILDREN  ? cell->children
	       : measure == MEASURE_SAMPLES ? cell->self.samples
					    : cell->self.period;
}

static inline bool report_has_graphs(const struct table *table,
				     const struct report_options *options)
{
	return options->graph.style != GRAPH_NONE &&
	       table_channel(table, 0)->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
}

/* The shape of the call graphs that the options ask for. */
struct call_tree_options report_tree_options(const struct report_options *options);

/* `keys` are those of the table's keys that get a column. */
void report_table_print(struct output *out, const struct table *table, const sort_key_list *keys,
			const struct report_options *options);
/* The same as a JSON object, with all keys. */
void report_table_print_json(struct output *out, const struct table *table,
			     const struct report_options *options);
