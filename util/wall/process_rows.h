/*
 * A process tree made short enough to read. The processes that matter keep a row each, and their
 * other children are folded, with all below them, into a row for each name.
 */
#pragma once

#include "util/wall/processes.h"

struct process_row {
	/* The first of the siblings in it, with the bounds and the sums of all of them. */
	struct process sum;
	u32 first;
	u32 count;
	/* How many of their descendants it hides. */
	u32 hidden;
	/* They do not all have one name. */
	bool is_mixed;
};

typedef VEC(struct process_row) process_row_list;

/* In preorder. A limit of 0 folds nothing. The caller frees the list. */
process_row_list process_rows_make(const struct processes *processes, double min_percent);
