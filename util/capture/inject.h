/* Passes a finished recording through the stage that `perf record` uses, into a new file. */
#pragma once

#include "util/task/session.h"

struct inject_options {
	struct session_options session;
	const char *output;
	bool redact;
};

/* The output appears only once it is complete, and never takes the place of the input. */
MUST_CHECK struct error *inject_run(const struct inject_options *options);
