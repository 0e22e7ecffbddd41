/* Tells when threads switch so often that a sample at each switch would slow them noticeably. */
#pragma once

#include "util/base/vec.h"

/* Zeroed, except for `since_ns`. */
struct switch_rate {
	u64 since_ns;
	/* By CPU, the switches out since then. */
	VEC(u64) counts;
	bool is_high;
};

static inline void switch_rate_count(struct switch_rate *rate, u32 cpu)
{
	++*vec_at_grown(&rate->counts, cpu);
}

/* Returns whether `is_high` has changed. */
bool switch_rate_update(struct switch_rate *rate, u64 now_ns);
