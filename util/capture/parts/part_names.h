/* Gives finished files their timestamps, and removes the oldest of those that it has named. */
#pragma once

#include "util/base/parse.h"

/* Zeroed, it keeps every file. */
struct part_names {
	u32 max_files;
	/* Oldest first. */
	string_list kept;
	u64 last_centiseconds;
};

static inline void part_names_deinit(struct part_names *names)
{
	string_list_deinit(&names->kept);
}

/* Renames `path` to PATH.YYYYMMDDhhmmsscc, by the local time, and says so. */
MUST_CHECK struct error *part_names_stamp(struct part_names *names, const char *path);
