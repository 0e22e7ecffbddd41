/* Sorting by an integer key in linear time, where qsort's calls cost too much; and searching. */
#pragma once

#include "util/base/types.h"

struct sort_item {
	u64 key;
	u64 value;
};

/* Ascending and stable. */
void sort_by_key(struct sort_item *items, size_t count);

/* The first `index` below `count` for which `is_before` does not hold, or `count`. It bisects. */
#define FIRST_NOT(index, count, is_before)                         \
	({                                                         \
		size_t low_ = 0;                                   \
		for (size_t high_ = (count); low_ < high_;) {      \
			size_t(index) = low_ + (high_ - low_) / 2; \
			if (is_before)                             \
				low_ = (index) + 1;                \
			else                                       \
				high_ = (index);                   \
		}                                                  \
		low_;                                              \
	})
