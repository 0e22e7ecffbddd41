#include "util/base/sort.h"

#include <string.h>

#include "util/base/memory.h"

#define DIGIT_BITS 11
#define DIGIT_VALUES (1U << DIGIT_BITS)
#define INSERTION_LIMIT 64

static void insertion_sort(struct sort_item *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct sort_item item = items[i];
		size_t at = i;

		for (; at && items[at - 1].key > item.key; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

static void scatter_by_digit(const struct sort_item *from, struct sort_item *to, size_t count,
			     u32 shift)
{
	size_t starts[DIGIT_VALUES] = {};
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		starts[from[i].key >> shift & (DIGIT_VALUES - 1)]++;
	for (size_t digit = 0; digit < DIGIT_VALUES; digit++) {
		total += starts[digit];
		starts[digit] = total - starts[digit];
	}
	for (size_t i = 0; i < count; i++)
		to[starts[from[i].key >> shift & (DIGIT_VALUES - 1)]++] = from[i];
}

/* A radix sort, lowest digit first, that skips the bits in which all keys agree. */
void sort_by_key(struct sort_item *items, size_t count)
{
	u64 differing = 0;
	bool sorted = true;

	if (count <= INSERTION_LIMIT) {
		insertion_sort(items, count);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		differing |= items[i].key ^ items[0].key;
		sorted &= items[i - 1].key <= items[i].key;
	}
	if (sorted)
		return;

	AUTO_FREE struct sort_item *spare = xreallocarray(NULL, count, sizeof(*spare));
	struct sort_item *from = items;

	while (differing) {
		struct sort_item *to = from == items ? spare : items;
		u32 shift = (u32)__builtin_ctzll(differing);

		scatter_by_digit(from, to, count, shift);
		differing &= ~((u64)(DIGIT_VALUES - 1) << shift);
		from = to;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
}
