/*
 * The arguments of processes, as FEATURE_ARGUMENTS holds them and as they are shown. An entry
 * belongs to the COMM record with its pid and time: an exec's, or at time 0 one for a process that
 * was already running.
 */
#pragma once

#include "util/base/output.h"
#include "util/data/recording.h"

/* The recorder keeps this much of a process's arguments, with the NULs between them. */
#define CMDLINE_MAX_BYTES 4096
/* The width that tables give to a command line. */
#define CMDLINE_COLUMNS 80

struct exec_key {
	u64 pid;
	u64 time_ns;
};

struct arguments {
	/* With a NUL between each and the next. */
	struct cursor bytes;
	bool is_cut;
};

/* Zeroed, it is empty. */
struct cmdlines {
	INTERN(struct exec_key) keys;
	VEC(struct arguments) of_key;
};

/* The section may be absent, and must outlast the result. Warns if it cannot be read. */
void cmdlines_read(struct cmdlines *cmdlines, struct cursor section);
void cmdlines_deinit(struct cmdlines *cmdlines);
/* Appends the line, quoted and safe to print. False if there is none. */
bool cmdlines_format(struct output *out, const struct cmdlines *cmdlines, struct exec_key key);

/* A section is its start, and any number of entries. */
void cmdlines_put_start(struct output *section);
void cmdlines_put(struct output *section, struct exec_key key, struct arguments arguments);

/*
 * Appends a printable command line in at most `columns`. If it must, it drops folders and then
 * words, which become "...", and keeps the program and the names of files for longest.
 */
void cmdline_shorten(struct output *out, const char *cmdline, size_t columns);
