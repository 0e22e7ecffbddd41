/*
 * The stack table: each distinct stack of frame ids becomes one small integer, with a weight.
 *
 * Stacks share their outer frames. The table is a tree in which a node holds the whole run of
 * frames between two forks, so a new stack costs one or two nodes and four bytes for each frame
 * that no earlier stack has. A stack's id never changes. Each tree hangs from a root that holds no
 * frames but a tag, which says whose stacks these are.
 */
#pragma once

#include "util/base/intern.h"

struct weight {
	u64 period;
	u64 samples;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->period += more.period;
	sum->samples += more.samples;
}

struct stack {
	/* The key, for which a root has NO_ID and its tag. */
	u32 parent;
	u32 first_frame;
	/* The frames after the parent's, outermost first, in stacks->frames; or a root's tag. */
	u32 start;
	u32 length;
	/* Of the samples that had exactly this stack. */
	struct weight self;
};

/* A zeroed table is empty. */
struct stacks {
	VEC(struct stack) nodes;
	VEC(u32) frames;
	struct intern_index index;
};

/* The last stack of one thread. Its next one mostly differs only in the innermost frames. */
struct stack_memo {
	u32 root;
	u32 stack;
	VEC(u32) frames;
};

struct frame_run {
	u32 start;
	u32 length;
};

/* What each frame of a table is to become: one or more of `frames`, outermost first. */
struct frame_runs {
	struct frame_run *of_old_frame;
	VEC(u32) frames;
};

u32 stacks_root(struct stacks *stacks, u32 tag);
/* The stack that has `frames`, outermost first, on top of another. */
u32 stacks_extend(struct stacks *stacks, u32 stack, const u32 *frames, size_t count);
/* The same from a root, without looking up what it shares with the memo's stack. */
u32 stacks_extend_like(struct stacks *stacks, struct stack_memo *memo, u32 root, const u32 *frames,
		       size_t count);
/* Ends look-ups. Frees `runs`. */
void stacks_replace_frames(struct stacks *stacks, struct frame_runs runs);
void stacks_deinit(struct stacks *stacks);

/* As intern_prefetch, for what stacks_extend will first look at. */
static ALWAYS_INLINE void stacks_prefetch(const struct stacks *stacks, u32 stack, u32 frame,
					  enum prefetch_step step)
{
	const u32 key[] = { stack, frame };

	intern_prefetch(&stacks->index, stacks->nodes.items, sizeof(struct stack), key, sizeof(key),
			step);
}

/* Where two runs of frames first differ, from `from` on, or else `limit`. */
static ALWAYS_INLINE size_t frames_in_common(const u32 *a, const u32 *b, size_t from, size_t limit)
{
	while (from + 4 <= limit && !memcmp(a + from, b + from, 4 * sizeof(*a)))
		from += 4;
	while (from < limit && a[from] == b[from])
		from++;
	return from;
}
