/*
 * Lets old samples fade: an eighth of them is dropped each time. Whole samples are dropped, evenly
 * over all stacks, so that shares stay true and rare stacks leave the profile altogether.
 */
#pragma once

#include "util/profile/counter.h"

/*
 * Counts what remains of `old`, which has no inline frames, into a counter of the same objects and
 * options. `remainder` carries fractions of a sample from call to call. If it is NULL, all remain.
 */
void decay_carry(struct sample_counter *counter, const struct profile *old, u64 *remainder);
