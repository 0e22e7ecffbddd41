/* Times as the views write them. */
#pragma once

#include "util/base/output.h"

/* Milliseconds with three decimals, rounded. */
static inline void output_ms(struct output *out, u64 length_ns, int width)
{
	output_fixed(out, (length_ns + NSEC_PER_USEC / 2) / NSEC_PER_USEC, 3, width);
}

/* A timestamp in seconds, cut to microseconds as `perf script` cuts it. */
static inline void output_seconds(struct output *out, u64 time_ns, int width)
{
	output_fixed(out, time_ns / NSEC_PER_USEC, 6, width);
}
