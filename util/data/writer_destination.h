/*
 * Where a recording goes. A regular file is written under a temporary name, and takes the place of
 * the previous recording only once recording has started. Anything else is a stream, which is
 * never renamed or removed and gets the pipe format.
 */
#pragma once

#include "util/base/error.h"

struct destination {
	/* As the user gave it. */
	const char *name;
	int fd;
	bool is_stream;
	/* Nothing else may write to standard output. */
	bool takes_stdout;
	/* For a regular file: its path past any links. */
	char *path;
	/* Until destination_commit. NULL for an empty file that is filled in place. */
	char *temporary;
	bool committed;
};

/*
 * "-" is standard output. NULL is standard output if that is a pipe, and else perf.data. This
 * changes nothing on disk, but waits for a FIFO's reader.
 */
MUST_CHECK struct error *destination_init(struct destination *destination, const char *name);
/* Undoes destination_create unless the file was committed. */
void destination_deinit(struct destination *destination);

/* Makes `fd` ready to write, with mode 0600 for a file. */
MUST_CHECK struct error *destination_create(struct destination *destination);
/* Gives the file its name, and the previous recording that name with ".old". */
MUST_CHECK struct error *destination_commit(struct destination *destination);
