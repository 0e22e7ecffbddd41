/*
 * What a flame graph is made from: the samples that it shows, and the names of their frames. Frames
 * that read the same share one name.
 */
#pragma once

#include "util/profile/profile.h"

#define FLAME_MAX_SIDES 2

enum flame_kind {
	FLAME_USER,
	FLAME_KERNEL,
	FLAME_JIT,
	FLAME_INLINED,
	FLAME_BLOCKED,
	FLAME_TRUNCATED,
	/* The root, and the names of threads. */
	FLAME_THREAD,
	/* Stands for the siblings that were too thin to keep. */
	FLAME_THIN,
	FLAME_KIND_COUNT,
};

/* The first two names. */
enum {
	FLAME_NAME_ALL,
	FLAME_NAME_THIN,
};

/* The samples of one event. A differential graph has two sides: the old and then the new. */
struct flame_side {
	const struct profile *profile;
	u32 channel;
};

struct flame_name {
	/* Both are safe to print. The object is "" where there is none. */
	const char *text;
	const char *object;
	enum flame_kind kind;
};

struct flame_names {
	struct flame_side sides[FLAME_MAX_SIDES];
	u32 side_count;
	VEC(struct flame_name) all;
	/* By side. */
	u32 *of_frame[FLAME_MAX_SIDES];
	u32 *of_context[FLAME_MAX_SIDES];
	/* As in the side's stack tree, for the periods of its event that the filter keeps. */
	u64 *before[FLAME_MAX_SIDES];
	struct strings texts;
};

/* Code without a symbol is named after its object. Two sides match whatever their objects are. */
void flame_names_init(struct flame_names *names, const struct flame_side *sides, u32 side_count);
void flame_names_deinit(struct flame_names *names);

/* Of the samples that end at the nodes of a stack tree from `first` up to `end`. */
static inline u64 flame_period(const struct flame_names *names, u32 side, u32 first, u32 end)
{
	return names->before[side][end] - names->before[side][first];
}
