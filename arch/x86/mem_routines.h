/*
 * Ways to copy and fill memory on x86-64, and the time-stamp counter. Every routine takes any size
 * and alignment, and its stores are visible when it returns. Other hosts have none of them.
 */
#pragma once

#include "util/base/types.h"

/* A copy ignores `byte` and a fill ignores `from`. The buffers do not overlap. */
typedef void mem_function(u8 *to, const u8 *from, u8 byte, size_t size);

struct mem_routine {
	const char *name;
	const char *description;
	mem_function *run;
	/* NULL if every CPU can run it. */
	bool (*is_supported)(void);
	/* A fill that writes 0, whatever `byte` is. */
	bool only_zeroes;
};

/* Each ends with {}. */
extern const struct mem_routine x86_copy_routines[];
extern const struct mem_routine x86_fill_routines[];

/* Read after all earlier instructions have finished. 0 on other hosts. */
u64 x86_read_tsc(void);
