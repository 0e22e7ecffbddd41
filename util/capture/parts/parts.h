/*
 * Where the records of a live stage go: into one file, or into a series of parts that each stand
 * alone; at once, or by way of a flight recorder. After parts_start, one thread at a time calls.
 */
#pragma once

#include "util/capture/capture.h"
#include "util/capture/parts/flight.h"
#include "util/capture/parts/part_names.h"
#include "util/capture/recorder.h"
#include "util/capture/stage.h"

struct listed_file {
	u32 path;
	u8 build_id[BUILD_ID_MAX_SIZE];
};

/* The file that is being written. */
struct part {
	struct destination destination;
	struct writer writer;
	/* The writer's size after the header and the prelude. */
	u64 opening_size;
	u64 samples;
	u64 first_sample_ns;
	u64 last_sample_ns;
	/* What the build-id feature already lists. */
	struct strings paths;
	INTERN(struct listed_file) listed;
};

struct parts {
	const struct recorder_options *options;
	struct capture *capture;
	struct stage stage;
	struct part now;
	struct prelude prelude;
	/* Its limit is 0 without --overwrite. */
	struct flight flight;
	struct part_names names;
	/* Of the parts that have ended. */
	u64 size;
	u64 samples;
	/* --max-size has been reached, and later records are dropped. */
	bool is_full;
};

/* Finds the destination, and changes nothing on disk. Whatever the result, call parts_deinit. */
MUST_CHECK struct error *parts_init(struct parts *parts, const struct recorder_options *options);
void parts_deinit(struct parts *parts);

/* Starts the stage and the first part, for a capture that is open. */
MUST_CHECK struct error *parts_start(struct parts *parts, struct capture *capture,
				     struct tasks *tasks, const char *arch);
/* The capture's sink. */
MUST_CHECK struct error *parts_add_batch(void *context, struct batch *batch);
MUST_CHECK struct error *parts_finish(struct parts *parts);
