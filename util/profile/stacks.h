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
	/* The key. A root has NO_ID and its tag. */
	u32 parent;
	u32 first_frame;
	/* The frames that follow the parent's, outermost first, in stacks->frames. */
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

u32 stacks_root(struct stacks *stacks, u32 tag);
/* The stack that has `frames`, outermost first, on top of another. */
u32 stacks_extend(struct stacks *stacks, u32 stack, const u32 *frames, size_t count);
/* The same from a root, without looking up what it shares with the memo's stack. */
u32 stacks_extend_like(struct stacks *stacks, struct stack_memo *memo, u32 root, const u32 *frames,
		       size_t count);
/* Frees what only look-ups need. */
void stacks_freeze(struct stacks *stacks);
void stacks_deinit(struct stacks *stacks);

/* Starts fetching what stacks_extend will first look at. */
static inline void stacks_prefetch(const struct stacks *stacks, u32 stack, u32 frame)
{
	const u32 key[] = { stack, frame };

	intern_prefetch(&stacks->index, key, sizeof(key));
}
