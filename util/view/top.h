/* `perf top --stdio`: a live profile as text, again and again. */
#pragma once

#include "util/profile/live.h"
#include "util/view/report/report.h"

/* Starts the profile, and prints it `count` times, or for 0 until it ends. */
MUST_CHECK struct error *top_print(struct live *live, const struct report_options *options,
				   u32 count);
