/* What the lists of locks and of stalls share: the stacks of waits, as tips of a profile. */
#pragma once

#include "util/profile/counter.h"
#include "util/wall/idle.h"

/* What their profiles must keep. */
#define WAIT_DETAIL (DETAIL_SYMBOL | DETAIL_CHAIN | DETAIL_INLINE | DETAIL_TIPS)

/* As counter_locate, without the kernel's frames, which for most waits are always the same. */
struct tip locate_in_user_code(struct sample_counter *counter, const struct record *sample);
/* The node of a kept tip, or NO_ID if the filter drops its task or its code. */
u32 kept_node(const struct profile *profile, u32 tip);
