/* A profile as text: one table for each event or group, in Linux perf's layout. */
#pragma once

#include "util/view/call_graph.h"

struct report_options {
	struct table_options table;
	struct graph_options graph;
	/* Groups share a table unless this is CHOICE_NO. CHOICE_YES without groups makes one of
	 * all. */
	enum choice group;
	bool show_samples;
	bool show_period;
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
