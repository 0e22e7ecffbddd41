/* Cheap numbers that look random and are the same in every run. Any seed will do. */
#pragma once

#include "util/base/types.h"

/* A linear congruential step, of which only the better, upper half is used. */
static inline u32 random_next(u64 *seed)
{
	*seed = *seed * UINT64_C(6364136223846793005) + 1;
	return (u32)(*seed >> 32);
}
