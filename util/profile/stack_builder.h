/*
 * Fills a stack table on a second thread. Finding a stack mostly waits on memory, so it overlaps
 * well with reading. The caller cannot wait for a stack's id, and gets a ticket that stands for it.
 */
#pragma once

#include "util/base/relay.h"
#include "util/profile/timeline.h"

#define STACK_MEMOS 64

/* A frame and a weight to put on a ticket's stack. */
struct tip {
	u32 ticket;
	u32 frame;
	struct weight weight;
	/* For the timeline, if there is one. */
	u64 time_ns;
};

struct stack_builder {
	struct relay relay;
	u32 ticket_count;
	/* Keeps the two threads off each other's cache lines. */
	char gap[128];
	/* The rest is the second thread's, until stack_builder_finish. */
	struct stacks stacks;
	/* Borrowed, or NULL. */
	struct timeline *timeline;
	VEC(u32) stack_of_ticket;
	/* If it is wanted: the stack of each tip, in the order of their coming. */
	bool lists_tips;
	VEC(u32) stack_of_tip;
	struct stack_memo memos[STACK_MEMOS];
};

void stack_builder_init(struct stack_builder *builder);
void stack_builder_deinit(struct stack_builder *builder);

u32 stack_builder_root(struct stack_builder *builder, u32 tag);
/* Frames come outermost first. Stacks with the same `thread` are expected to be alike. */
u32 stack_builder_extend(struct stack_builder *builder, u32 root, u32 thread, const u32 *frames,
			 size_t count);
void stack_builder_weigh(struct stack_builder *builder, const struct tip *tips, size_t count);
/* Waits until builder->stacks is complete. */
void stack_builder_finish(struct stack_builder *builder);
