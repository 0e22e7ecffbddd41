/* Whole reads and writes. */
#pragma once

#include "util/base/error.h"

/* Returns 0 or an errno. */
int write_all(int fd, const void *bytes, size_t size);

/*
 * Opens a path for reading only if it is a regular file, so that a name in a recording can neither
 * block on a FIFO nor wake a device. Returns -1 and sets errno otherwise.
 */
int open_regular(const char *path);
/* The same, but not in /proc, /sys and the like, where a read may hang or take data away. */
int open_ordinary(const char *path);
/* Whether that would succeed, for a path that something else is about to open. */
bool file_is_ordinary(const char *path);

/* Reads to the end, /proc and /sys too. The caller frees *text, which ends in an extra NUL. */
MUST_CHECK struct error *fd_read_all(int fd, const char *path, char **text, size_t *size);
/* The same for a regular file by name. `size` may be NULL. */
MUST_CHECK struct error *file_read(const char *path, char **text, size_t *size);
/* A short file's text without the white space around it, or NULL. The caller frees it. */
PRINTF_LIKE(1, 2) char *file_read_value(const char *path_format, ...);
