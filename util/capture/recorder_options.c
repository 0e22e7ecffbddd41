#include <zstd.h>

#include "util/base/text.h"
#include "util/capture/recorder.h"

#define DEFAULT_ZSTD_LEVEL 1
#define SHORTEST_PART_NS (100 * NSEC_PER_MSEC)

static struct error *set_zstd_level(void *field, const char *arg)
{
	u64 level = DEFAULT_ZSTD_LEVEL;

	if (arg)
		TRY(parse_u64(arg, (u64)ZSTD_maxCLevel(), &level));
	*(u32 *)field = (u32)level;
	return NULL;
}

/* Only here does letter case matter: 1m is a minute, and 1M a megabyte. */
static struct error *set_switch_output(void *field, const char *arg)
{
	AUTO_FREE char *copy = xstrdup(arg ?: "signal");
	struct recorder_options *options = field;
	const char *text = text_trim(copy);
	const char *unit = text + strspn(text, "0123456789. ");

	options->switches_output = true;
	if (!strcasecmp(text, "signal"))
		return NULL;
	if (unit == text || !*unit)
		return error_usage("'%s' is not signal, a size such as 10M or a time such as 30s",
				   arg);

	struct error *as_size = parse_size(text, &(u64){ 0 });
	bool is_time = as_size || !strcmp(unit, "m");
	u64 *limit = is_time ? &options->capture.part_ns : &options->part_size;

	error_free(as_size);
	TRY(is_time ? parse_duration(text, NSEC_PER_SEC, limit) : parse_size(text, limit));
	if (is_time && *limit < SHORTEST_PART_NS)
		return error_usage("a file must last at least 100ms");
	return *limit ? NULL : error_usage("the size must be above 0");
}

#define OPTIONS struct recorder_options
#define OPT_ACCEPTED(letter, name, arg) \
	OPT_ACTION(letter, name, arg, NULL, option_set_nothing, NULL)
const struct option_spec recorder_option_table[] = {
	OPT_GROUP(capture, capture_option_table),
	OPT_VALUE('o', "output", "file", output,
		  "where to write; by default perf.data, - for a pipe"),
	OPT_CALL('z', "compression-level", ARG_ATTACHED, "n", zstd_level, set_zstd_level,
		 "compress with zstd, at level 1 (the default) to 22"),
	OPT_CALL(0, "max-size", ARG_REQUIRED, "size", max_size, option_set_size,
		 "stop once this much is written, as in 100M"),
	OPT_FLAG(0, "overwrite", overwrite, "keep only the newest records, as a flight recorder"),
	OPT_ACTION(0, "switch-output", ARG_ATTACHED, "signal|size|time", set_switch_output,
		   "start a new file on SIGUSR2, or also after 10M or 30s"),
	OPT_VALUE(0, "switch-max-files", "n", max_files, "keep only the newest n of those files"),
	OPT_FLAG(0, "timestamp-filename", stamps_name, "add the time to the finished file's name"),
	OPT_VALUE('r', "realtime", "priority", realtime_priority,
		  "drain the ring buffers at this SCHED_FIFO priority"),
	OPT_FLAG(0, "dry-run", dry_run, "only check the options"),
	OPT_ACTION('q', "quiet", ARG_NONE, NULL, option_set_quiet,
		   "print only warnings and errors"),
	OPT_VERBOSE,
	/* These tune Linux perf's internals, or ask for what we always do. */
	OPT_ACTION(0, "aio", ARG_ATTACHED, "n", option_set_nothing,
		   "accepted; writing is always in the background"),
	OPT_ACCEPTED('N', "no-buildid-cache", ARG_NONE),
	OPT_ACCEPTED('B', "no-buildid", ARG_NONE),
	OPT_ACCEPTED(0, "no-no-buildid-cache", ARG_NONE),
	OPT_ACCEPTED(0, "no-no-buildid", ARG_NONE),
	OPT_ACCEPTED(0, "buildid-all", ARG_NONE),
	OPT_ACCEPTED(0, "buildid-mmap", ARG_NONE),
	OPT_ACCEPTED(0, "no-bpf-event", ARG_NONE),
	OPT_ACCEPTED('T', "timestamp", ARG_NONE),
	OPT_ACCEPTED(0, "timestamp-boundary", ARG_NONE),
	OPT_ACCEPTED(0, "tail-synthesize", ARG_NONE),
	OPT_ACCEPTED(0, "affinity", ARG_REQUIRED),
	OPT_ACCEPTED(0, "mmap-flush", ARG_REQUIRED),
	OPT_ACCEPTED(0, "no-buffering", ARG_NONE),
	OPT_ACCEPTED(0, "num-thread-synthesize", ARG_REQUIRED),
	OPT_ACCEPTED(0, "proc-map-timeout", ARG_REQUIRED),
	OPT_ACCEPTED(0, "threads", ARG_ATTACHED),
	OPT_UNSUPPORTED(
		"-S --snapshot -s --stat --aux-sample --clang-opt --clang-path --debuginfod "
		"--kcore --running-time --switch-output-event --vmlinux"),
	{},
};

struct error *recorder_options_settle(struct recorder_options *options)
{
	const char *cutter = options->overwrite ? "--overwrite" : "--switch-output";

	if (options->max_files && !options->switches_output)
		return error_usage("--switch-max-files needs --switch-output");
	options->stamps_name |= options->switches_output;
	options->capture.has_parts = options->overwrite || options->switches_output;
	if (!options->capture.has_parts)
		return NULL;
	if (options->overwrite && options->part_size)
		return error_usage("--overwrite writes nothing until a file ends, so "
				   "--switch-output needs a signal or a time, not a size");
	if (options->capture.cmdlines || options->capture.namespaces)
		return error_usage("%s cannot be used with %s",
				   options->capture.cmdlines ? "--cmdlines" : "--namespaces",
				   cutter);
	vec_for_each(event, &options->capture.events)
		if (event->sample_read)
			return error_usage("the counts of :S run from the start, so it cannot be "
					   "used with %s",
					   cutter);
	return NULL;
}
