/*
 * Where a recording, or a view of one, goes. A regular file is written under a temporary name, and
 * takes the place of the previous one only when committed. Anything else is a stream, which is
 * never renamed or removed, and gets a recording in the pipe format.
 */
#pragma once

#include "util/base/error.h"

struct destination {
	/* As the user gave it. */
	const char *name;
	int fd;
	bool is_stream;
	bool is_text;
	/* The caller may set this: no ".old" file is kept. */
	bool drops_previous;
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
/* The same for what may go to a terminal. It needs a name. */
MUST_CHECK struct error *destination_init_text(struct destination *destination, const char *name);
/* Undoes destination_create unless the file was committed. */
void destination_deinit(struct destination *destination);

/* Fails if committing would replace an input. A name that is no file's means standard input. */
MUST_CHECK struct error *destination_spare(const struct destination *destination,
					   const char *input);
/* Makes `fd` ready to write, with mode 0600 for a file. */
MUST_CHECK struct error *destination_create(struct destination *destination);
/* Gives the file its name, and the previous recording that name with ".old". */
MUST_CHECK struct error *destination_commit(struct destination *destination);
