#include "util/base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = MAX(wanted, *capacity ? *capacity * 2 : 4);
	return xreallocarray(items, *capacity, item_size);
}
