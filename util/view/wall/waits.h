/* The views of where wall-clock time went, as text and as JSON. */
#pragma once

#include "util/view/report/report.h"
#include "util/wall/locks.h"
#include "util/wall/stalls.h"

/* For a profile of wall-clock time: a comment with each thread's shares; and the same as a list. */
void thread_times_print(struct output *out, const struct profile *profile);
void thread_times_print_json(struct output *out, const struct profile *profile);

void locks_print(struct output *out, const struct locks *locks,
		 const struct report_options *options);
void stalls_print(struct output *out, const struct stalls *stalls,
		  const struct report_options *options);
