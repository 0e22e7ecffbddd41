/* The system's clocks, in nanoseconds. */
#pragma once

#include <time.h>

#include "util/base/types.h"

static inline u64 clock_ns(clockid_t clock)
{
	struct timespec now = {};

	clock_gettime(clock, &now);
	return (u64)now.tv_sec * NSEC_PER_SEC + (u64)now.tv_nsec;
}
