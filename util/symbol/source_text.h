/* The text of source files, each read once. A zeroed one has read none. */
#pragma once

#include <time.h>

#include "util/base/intern.h"

struct source_file {
	char *text;
	/* Where each line starts. Each ends in a NUL. */
	VEC(char *) lines;
};

struct source_texts {
	struct strings paths;
	VEC(struct source_file) files;
	/* The file that was modified last, and when. */
	const char *newest_path;
	time_t newest_time;
};

/*
 * A copy of a line, which counts from 1, safe to print and with spaces for tabs. It is "" unless
 * the path is that of a regular file that has such a line.
 */
const char *source_texts_line(struct source_texts *texts, const char *path, u32 line,
			      struct arena *arena);
void source_texts_deinit(struct source_texts *texts);
