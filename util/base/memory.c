#include "util/base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE_SIZE ((size_t)2 << 20)
#define FIRST_HEAP_SIZE (32 << 20)
#define HEAP_STEP (1 << 20)

void memory_init(void)
{
	char *start = sbrk(0);

	mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE_SIZE);
	mallopt(M_TRIM_THRESHOLD, 2 * FIRST_HEAP_SIZE);
	mallopt(M_TOP_PAD, FIRST_HEAP_SIZE);

	void *volatile probe = malloc(HEAP_STEP);

	free(probe);
	mallopt(M_TOP_PAD, HEAP_STEP);
	start -= (uintptr_t)start % (size_t)getpagesize();
	madvise(start, (size_t)((char *)sbrk(0) - start), MADV_HUGEPAGE);
}

void *xcheck(void *allocated)
{
	if (!allocated) {
		fputs(OUT_OF_MEMORY, stderr);
		quick_exit(1);
	}
	return allocated;
}

/*
 * Page faults and TLB misses are most of the cost of a large table. The advice covers whole pages
 * around the block so that the mapping stays in one piece, which realloc needs to move it cheaply.
 */
static void *prefer_huge_pages(void *block, size_t size)
{
	if (size >= HUGE_PAGE_SIZE) {
		size_t lead = (uintptr_t)block % (size_t)getpagesize();

		madvise((char *)block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
	}
	return block;
}

void *try_allocate(size_t size)
{
	if (size < HUGE_PAGE_SIZE / 2)
		return malloc(size);

	size_t rounded = ALIGN_UP(size, HUGE_PAGE_SIZE);
	void *block = aligned_alloc(HUGE_PAGE_SIZE, rounded);

	return block ? prefer_huge_pages(block, rounded) : NULL;
}

void *xmalloc(size_t size)
{
	return prefer_huge_pages(xcheck(malloc(size ?: 1)), size);
}

void *xcalloc(size_t count, size_t size)
{
	return prefer_huge_pages(xcheck(calloc(count ?: 1, size ?: 1)), count * size);
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return prefer_huge_pages(xcheck(reallocarray(old, count ?: 1, size ?: 1)), count * size);
}

void *xmemdup(const void *bytes, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *xstrdup(const char *text)
{
	return xcheck(strdup(text));
}

char *xstrndup(const char *text, size_t limit)
{
	return xcheck(strndup(text, limit));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return xcheck(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	return text;
}
