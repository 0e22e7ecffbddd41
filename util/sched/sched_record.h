/* What `perf sched record` records. */
#pragma once

#include "util/capture/capture_options.h"

/* Adds the scheduler's events to what the user asked for, and defaults that suit them. */
MUST_CHECK struct error *sched_record_configure(struct capture_options *options);
