/* A profile as text: one table for each event or group, in Linux perf's layout. */
#pragma once

#include "util/view/call_graph.h"
#include "util/view/report/fields.h"

typedef VEC(u32) width_list;

struct report_options {
	struct table_options table;
	struct graph_options graph;
	/*
	 * Groups share a table unless this is CHOICE_NO. CHOICE_YES without groups makes one of
	 * all.
	 */
	enum choice group;
	/* NULL for the measures that are switched on, and then the table's keys. */
	const struct report_fields *fields;
	/* By column. 0, or none, is as wide as its text. */
	width_list widths;
	/* Each key is a level of a tree, and not a column. */
	bool hierarchy;
	bool colors;
	bool show_samples;
	bool show_period;
	/* Both columns of table.by_mode, whatever the fields are. */
	bool show_modes;
	/* Separates unpadded columns, or NULL. */
	const char *separator;
	/* No headings or other comment lines. */
	bool quiet;
	bool collapse_templates;
	bool json;
	/* The periods were divided by the number of running threads. */
	bool by_latency;
};

void report_print(struct output *out, const struct profile *profile,
		  const struct report_options *options);
