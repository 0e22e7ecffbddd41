/* A capture into a file: all of `perf record`, for any command that records. */
#pragma once

#include "util/capture/capture_options.h"

/* Zero means the default throughout. */
struct recorder_options {
	struct capture_options capture;
	/* As for destination_init. */
	const char *output;
	/* 0 for no compression. */
	u32 zstd_level;
	u64 max_size;
	bool overwrite;
	bool switches_output;
	u64 part_size;
	u32 max_files;
	bool stamps_name;
	u32 realtime_priority;
	bool dry_run;
};

/* All of record's options, for OPT_GROUP. */
extern const struct option_spec recorder_option_table[];

static inline void recorder_options_deinit(struct recorder_options *options)
{
	capture_options_deinit(&options->capture);
}

/* Refuses the options that do not go together, and sets those that others imply. */
MUST_CHECK struct error *recorder_options_settle(struct recorder_options *options);

/*
 * Records until the run ends, and says what was written. `command` may be empty. Unless recording
 * itself failed, the error carries the command's exit code or the signal that ended the run.
 */
MUST_CHECK struct error *recorder_run(struct recorder_options *options, char **command);
