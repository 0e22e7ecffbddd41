/*
 * Inline frames and lines that come ready-made, from stored names or a jitdump. Frames form a tree,
 * so neighbouring addresses share their callers. A zeroed table is empty.
 */
#pragma once

#include "util/base/arena.h"
#include "util/base/vec.h"
#include "util/symbol/source_lines.h"

struct line_node {
	struct source_frame frame;
	/* The number of the frame that this one is inlined in, or 0. Nodes are numbered from 1. */
	u32 caller;
	/* This frame and its callers. */
	u32 depth;
	/* Those frames side by side, once they have been asked for. */
	const struct source_frame *flat;
};

struct line_range {
	u64 start;
	u32 size;
	u32 node;
};

struct line_table {
	VEC(struct line_node) nodes;
	/* Ascending, without overlaps. */
	VEC(struct line_range) ranges;
	struct arena arena;
};

/* Returns the new node's number. The strings are borrowed. */
u32 line_table_add_frame(struct line_table *table, u32 caller, struct source_frame frame);
void line_table_deinit(struct line_table *table);
/* One thread at a time may ask. */
struct source_frames line_table_find(struct line_table *table, u64 object_addr);
