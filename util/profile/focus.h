/*
 * Tells quickly that a sample cannot be in the one function that a view wants. It remembers pages
 * of objects that hold no code of that name, so most samples never reach a symbol table.
 */
#pragma once

#include "util/symbol/object.h"

#define FOCUS_PAGE_BITS 10
#define FOCUS_CACHE_BITS 15

struct focus_page {
	const struct object *object;
	u64 number : 63;
	u64 has_function : 1;
};

/* Zeroed, except for the name. */
struct focus {
	const char *function;
	struct focus_page cache[1 << FOCUS_CACHE_BITS];
};

/* Only files are looked into, which spares reading the kernel's symbols. */
static inline bool focus_is_near(struct focus *focus, struct object *object, u64 object_addr)
{
	u64 number = object_addr >> FOCUS_PAGE_BITS;
	struct focus_page *page =
		&focus->cache[(number + (u64)object->id * 0x9e3779b9) % ARRAY_SIZE(focus->cache)];

	if (!object_is_elf(object))
		return false;
	if (UNLIKELY(page->object != object || page->number != number))
		*page = (struct focus_page){ object, number,
					     object_has_name(object, number << FOCUS_PAGE_BITS,
							     1 << FOCUS_PAGE_BITS,
							     focus->function) };
	return page->has_function;
}
