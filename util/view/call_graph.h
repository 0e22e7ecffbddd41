/* Call trees as text, in the four styles of `report -g`. */
#pragma once

#include "util/base/options.h"
#include "util/profile/call_tree.h"

enum graph_style {
	GRAPH_ABSOLUTE,
	GRAPH_FRACTAL,
	GRAPH_FLAT,
	GRAPH_FOLDED,
	GRAPH_NONE,
};

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT,
};

/* What the user asked for. Zeroed, it asks for nothing but the defaults. */
struct graph_options {
	enum graph_style style;
	enum graph_value value;
	/* By default callers come first if the report has children, and else callees. */
	enum choice caller_first;
	/* What the profile must keep to tell places in a function apart, if that is wanted. */
	u32 detail;
	bool has_threshold;
	double threshold;
	/* The most branches or paths to print from one place; 0 is all. */
	u32 print_limit;
};

/* For -g's argument, such as "fractal,2,callee". NULL changes nothing. */
option_setter option_set_graph;

struct graph_printer {
	struct output *out;
	const struct graph_options *options;
	const frame_list *frames;
	/* What 100% is, and the least that a path must weigh. */
	u64 total;
	u64 min_weight;
	bool collapse_templates;
	bool full_source_path;
	const char *folded_separator;
};

/* If all paths start at `implied_frame`, the graph styles leave that frame out. It may be NO_ID. */
void call_graph_print(const struct graph_printer *printer, const call_tree *tree,
		      u32 implied_frame);

/* `part` as a percentage of `total`, with two decimals and the sign, padded as by output_fixed. */
void output_percent(struct output *out, u64 part, u64 total, int width);
/* A frame as call graphs name it. */
void output_frame(struct output *out, const struct frame *frame, bool collapse_templates);
/* The same as a JSON string. */
void json_frame(struct output *out, const struct frame *frame);
