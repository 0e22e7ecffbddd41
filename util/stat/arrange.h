/* What perf stat's options do to the list of events, before any is opened. */
#pragma once

#include "util/stat/stat_options.h"

/* Applies --cputype, -g, the cgroups and the options for merging, and fills `merged_into`. */
MUST_CHECK struct error *stat_arrange_events(struct stat_options *options);
