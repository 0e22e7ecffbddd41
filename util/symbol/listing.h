/*
 * Text that lists a symbol on each line, as kallsyms and perf maps do. It is parsed in place, so
 * that names need no copy. White space at either end of a line, and empty lines, mean nothing.
 * Lines end in LF, CRLF or CR.
 */
#pragma once

#include <stdatomic.h>

#include "util/base/vec.h"

struct listing {
	VEC(char) text;
	/* Where the next line starts. */
	size_t at;
	/* Of the last line returned: its number from 1, and whether it lacks its newline. */
	size_t line_number;
	bool cut;
};

/* Returns 0 or an errno, which is ECANCELED as soon as another thread sets `stop`. */
int listing_read(struct listing *listing, int fd, const atomic_bool *stop);
/* The same by name. It may be a pipe. */
int listing_read_path(struct listing *listing, const char *path, const atomic_bool *stop);
void listing_deinit(struct listing *listing);

/* The next line, or NULL. */
char *listing_next(struct listing *listing);
/* Steps over a hexadecimal number, with or without 0x, and the blanks that must follow it. */
bool listing_take_hex(char **line, u64 *value);
