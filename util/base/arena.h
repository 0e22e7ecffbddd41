/* Many small allocations that never move and are released together. A zeroed arena is empty. */
#pragma once

#include "util/base/types.h"

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
	size_t total;
};

/* Zeroed, and aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size);
/* Copies `length` bytes and adds a NUL. */
char *arena_copy(struct arena *arena, const void *bytes, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
void arena_deinit(struct arena *arena);
