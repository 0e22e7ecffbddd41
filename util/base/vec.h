/*
 * Growable arrays of any type. A zeroed VEC is empty. Growth moves the items, so keep indexes, not
 * pointers. The macros evaluate their vector more than once.
 */
#pragma once

#include <string.h>

#include "util/base/memory.h"

#define VEC(type)                    \
	struct {                     \
		typeof(type) *items; \
		size_t count;        \
		size_t capacity;     \
	}

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define vec_item_size(vec) sizeof(typeof((vec)->items[0]))

/* Makes room for `wanted` items in all. */
#define vec_reserve(vec, wanted)                        \
	((void)(UNLIKELY((wanted) > (vec)->capacity) && \
		((vec)->items =                         \
			 vec_grow((vec)->items, &(vec)->capacity, (wanted), vec_item_size(vec)))))

/* Appends a value and gives a pointer to it. */
#define vec_push(vec, ...)                                     \
	({                                                     \
		typeof((vec)->items[0]) pushed_ = __VA_ARGS__; \
		vec_reserve(vec, (vec)->count + 1);            \
		ASSUME((vec)->items);                          \
		(vec)->items[(vec)->count] = pushed_;          \
		&(vec)->items[(vec)->count++];                 \
	})

/* Gives a pointer to an item, first extending the vector with zeroed items to reach it. */
#define vec_at_grown(vec, index)                                                  \
	({                                                                        \
		size_t index_ = (index);                                          \
		if (UNLIKELY(index_ >= (vec)->count)) {                           \
			vec_reserve(vec, index_ + 1);                             \
			ASSUME((vec)->items);                                     \
			memset((vec)->items + (vec)->count, 0,                    \
			       (index_ + 1 - (vec)->count) * vec_item_size(vec)); \
			(vec)->count = index_ + 1;                                \
		}                                                                 \
		&(vec)->items[index_];                                            \
	})

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_sort(vec, compare)                                                             \
	((vec)->count > 1 ? qsort((vec)->items, (vec)->count, vec_item_size(vec), compare) \
			  : (void)0)

/* Declares `item` as a pointer to each item in turn. */
#define vec_for_each(item, vec)                              \
	for (typeof((vec)->items[0]) *(item) = (vec)->items; \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define vec_deinit(vec) (free((vec)->items), (void)memset((vec), 0, sizeof(*(vec))))

/* For a local VEC, whose first member is its allocation. */
#define AUTO_VEC CLEANUP(cleanup_free)
