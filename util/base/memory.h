/*
 * Allocation that cannot fail, and scope cleanup for locals. Running out of memory ends the
 * program here, so a size that comes from a file must be checked against the file first.
 */
#pragma once

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/base/types.h"

#define OUT_OF_MEMORY "perf: out of memory\n"

/* Gives the heap's first megabytes huge pages: faults are a fifth of a short command's time. */
void memory_init(void);

/* For a block that is written in full, on huge pages if it is large. NULL if it is refused. */
__attribute__((malloc)) void *try_allocate(size_t size);

/* Returns what a library allocated, or ends the program if that is NULL. */
__attribute__((returns_nonnull)) void *xcheck(void *allocated);

/* libiberty, which is linked statically, has functions of these two names. */
__attribute__((malloc, returns_nonnull)) void *xmalloc(size_t size) __asm__("perf_xmalloc");
__attribute__((malloc, returns_nonnull)) void *xcalloc(size_t count,
						       size_t size) __asm__("perf_xcalloc");
__attribute__((returns_nonnull)) void *xreallocarray(void *old, size_t count, size_t size);
__attribute__((malloc, returns_nonnull)) void *xmemdup(const void *bytes, size_t size);
__attribute__((malloc, returns_nonnull)) char *xstrdup(const char *text);
__attribute__((malloc, returns_nonnull)) char *xstrndup(const char *text, size_t limit);
PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);
PRINTF_LIKE(1, 0) char *xvasprintf(const char *format, va_list args);

static inline void cleanup_free(void *pointer_to_pointer)
{
	free(*(void **)pointer_to_pointer);
}

static inline void cleanup_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#define AUTO_FREE CLEANUP(cleanup_free)
#define AUTO_CLOSE CLEANUP(cleanup_close)

/* Moves a pointer out of a variable that would otherwise release it. */
#define TAKE(pointer)                               \
	({                                          \
		typeof(pointer) taken_ = (pointer); \
		(pointer) = NULL;                   \
		taken_;                             \
	})
