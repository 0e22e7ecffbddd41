/* Sorting by an integer key in linear time, for arrays too large for qsort's calls. */
#pragma once

#include "util/base/types.h"

struct sort_item {
	u64 key;
	u64 value;
};

/* Ascending and stable. */
void sort_by_key(struct sort_item *items, size_t count);
