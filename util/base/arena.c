#include "util/base/arena.h"

#include <string.h>

#include "util/base/memory.h"

#define MIN_BLOCK_SIZE ((size_t)1 << 10)
#define MAX_BLOCK_SIZE ((size_t)4 << 20)

struct arena_block {
	struct arena_block *previous;
	u64 bytes[];
};

static void *arena_take(struct arena *arena, size_t size)
{
	size = ALIGN_UP(size ?: 1, sizeof(u64));
	if (size > arena->left) {
		size_t usual_size = MIN(arena->total + MIN_BLOCK_SIZE, MAX_BLOCK_SIZE);
		size_t block_size = MAX(size, usual_size);
		struct arena_block *block = xmalloc(sizeof(*block) + block_size);

		block->previous = arena->blocks;
		arena->blocks = block;
		arena->next = (char *)block->bytes;
		arena->left = block_size;
		arena->total += block_size;
	}
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	return memset(arena_take(arena, size), 0, size);
}

char *arena_copy(struct arena *arena, const void *bytes, size_t length)
{
	char *copy = arena_take(arena, length + 1);

	if (length)
		memcpy(copy, bytes, length);
	copy[length] = '\0';
	return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	return arena_strdup(arena, text);
}

void arena_deinit(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->previous;
		free(block);
	}
	*arena = (struct arena){};
}
