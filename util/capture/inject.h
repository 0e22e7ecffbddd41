/* Passes a finished recording through the stage that `perf record` uses, into a new file. */
#pragma once

#include "util/task/session.h"

struct inject_options {
	struct session_options session;
	const char *output;
	bool embed;
	bool redact;
	/* Alone, this keeps raw stacks, and the output may be a stream. */
	bool adds_build_ids;
};

/* A file appears only once it is complete, and never takes the place of the input. */
MUST_CHECK struct error *inject_run(const struct inject_options *options);
