/* How far a profile can be trusted, in numbers of samples, and which objects are at fault. */
#pragma once

#include "util/profile/profile.h"

#define MAX_CULPRITS 3

struct culprit {
	/* NULL for addresses that nothing mapped. */
	const struct object *object;
	u64 samples;
};

struct measure_of_quality {
	/* 0 if the profile cannot tell. */
	u64 total;
	u64 good;
	/* Worst first, and then zeroed. */
	struct culprit culprits[MAX_CULPRITS];
};

/* A language whose functions a profiler sees only if the runtime is asked to tell of them. */
struct runtime {
	const char *name;
	/* What the short names of its own objects start with. */
	const char *objects[2];
	const char *how_to_run;
	/* NULL if its stacks are whole without. */
	const char *how_to_keep_stacks;
};

struct quality {
	struct measure_of_quality whole;
	struct measure_of_quality named;
	/* The time in waits whose stack was not caught, and its channel or NULL. */
	u64 uncaught_ns;
	const struct channel *waits;
	/* Some stacks are the kernel's walk along frame pointers. */
	bool by_frame_pointers;
	/* The file that most truncated stacks end in is not at hand, and has no stored names. */
	bool culprit_is_gone;
	/* The runtime that most user samples are in, or NULL, and whether its code has names. */
	const struct runtime *runtime;
	bool runtime_is_named;
};

struct quality profile_quality(const struct profile *profile);
