/*
 * The counted profile that every view reads: a tree of named stacks for each context, with weights.
 * It borrows the session, whose objects and tasks it names.
 */
#pragma once

#include "util/profile/channels.h"
#include "util/profile/filter.h"
#include "util/profile/frames.h"
#include "util/profile/stack_tree.h"
#include "util/profile/timeline.h"
#include "util/task/session.h"

/* What a view needs to tell apart. The less it asks for, the smaller and faster the profile. */
enum profile_detail {
	/* Without this, tasks of the same name are one. */
	DETAIL_TASK = 1 << 0,
	DETAIL_CPU = 1 << 1,
	/* Without this, each object is one frame. */
	DETAIL_SYMBOL = 1 << 2,
	/* Without this, a stack is only its innermost frame. */
	DETAIL_CHAIN = 1 << 3,
	/* Count each branch of a sample once, as a stack of its source and its target. */
	DETAIL_BRANCH = 1 << 4,
	DETAIL_BRANCH_FLAGS = 1 << 5,
	/* As in struct frame_options. They need DETAIL_SYMBOL. */
	DETAIL_INLINE = 1 << 6,
	DETAIL_LINE = 1 << 7,
	DETAIL_ADDRESS = 1 << 8,
	/* Fill in the timeline. Not for branches, or for profiles that will be merged. */
	DETAIL_TIME = 1 << 9,
	/* Consecutive samples form blocks, each at most a hundredth of all that came before. */
	DETAIL_BLOCK = 1 << 10,
	/* Fill in node_of_tip. Only counter_keep may add samples. */
	DETAIL_TIPS = 1 << 11,
	/* These take effect through labels_apply. */
	DETAIL_QUANTUM = 1 << 12,
	DETAIL_TRACE = 1 << 13,
	DETAIL_LABEL = DETAIL_QUANTUM | DETAIL_TRACE,
	/* This one through profile_reshape. */
	DETAIL_PARENT = 1 << 14,
};

struct sample_counter;

struct profile_options {
	u32 detail;
	/* Keep only this many of the innermost frames. 0 keeps all. */
	u32 max_stack;
	bool split_hybrid;
	const struct filter *filter;
	/* If set, samples outside the files' functions of this name may count only in totals. */
	const char *only_function;
	/*
	 * If set, this feeds the counter from its session, where otherwise each sample counts as it
	 * is.
	 */
	struct error *(*read)(void *context, struct sample_counter *counter);
	void *read_context;
	/* NULL without DETAIL_LABEL. */
	const struct labels *labels;
	/* Views name source files by their whole paths. */
	bool full_source_path;
};

/* Whose samples a tree holds. */
struct context {
	u32 channel;
	/* An index into the session's identities. */
	u32 identity;
	/* NO_CPU without DETAIL_CPU. */
	u32 cpu;
	/* The low bits of a branch's flags, up to its cycles. */
	u32 branch_flags;
	/* With DETAIL_BLOCK, in order of time. With DETAIL_LABEL, the id of a label. */
	u32 block;
	/* With DETAIL_PARENT: 1 + the frame that matched, or 0. */
	u32 parent;
};

struct profile {
	struct session *session;
	struct profile_options options;
	struct channels channels;
	INTERN(struct context) contexts;
	frame_list frames;
	/* A root's tag is its context. Tasks that the filter drops have no tree. */
	struct stack_tree tree;
	struct timeline timeline;
	/* The node of each stack that counter_keep was given, or NO_ID if its task has no tree. */
	VEC(u32) node_of_tip;
	/* The object of the one frame that cut stacks hang under. */
	struct object *truncated;
	/* Of the samples that make up 100%: those whose stacks we unwound, and could not finish. */
	u64 unwound_samples;
	u64 truncated_samples;
};

/* Reads the rest of a session into a zeroed profile, which needs profile_deinit even on failure. */
MUST_CHECK struct error *profile_read(struct profile *profile, struct session *session,
				      const struct profile_options *options);
/* The same in two steps, for a caller that feeds the counter in between, and then destroys it. */
struct sample_counter *profile_start(struct profile *profile, struct session *session,
				     const struct profile_options *options);
void profile_finish(struct profile *profile, struct sample_counter *counter);
/* Or makes the tree from stacks that already hold the profile's frames and contexts. */
void profile_adopt_stacks(struct profile *profile, struct stacks *stacks);
void profile_deinit(struct profile *profile);

/* The object of a frame that is not code, such as [truncated]. Its name is in brackets. */
struct object *profile_marker(const struct profile *profile, const char *name);

static inline bool object_is_marker(const struct object *object)
{
	return object->spec.kind == OBJECT_KSYMBOL && *object->spec.path == '[';
}

/* The function of the samples that end at a node: its last frame that is not inlined. */
u32 profile_own_frame(const struct profile *profile, u32 id);

/* Whether samples end at a node, in code that the filter keeps. */
bool profile_keeps_stack(const struct profile *profile, u32 node);
/* The rule for waits, whose innermost frames are the C library's or the kernel's, whoever waits. */
bool profile_keeps_any_frame(const struct profile *profile, u32 id);

/* The first channel with samples, of that name unless it is NULL. Modifiers may be left out. */
MUST_CHECK struct error *profile_choose_channel(const struct profile *profile, const char *name,
						u32 *id);

/* A place in a walk over the stacks that have samples. A zeroed one is before the first. */
struct sampled_frame {
	u32 node;
	/* As from profile_own_frame. */
	const struct frame *frame;
	struct weight weight;
};

/* Steps to the next stack of a channel. False at the end. */
bool profile_next_sampled(const struct profile *profile, u32 channel, struct sampled_frame *at);

static inline const struct identity *profile_identity(const struct profile *profile,
						      const struct context *context)
{
	return &profile->session->tasks.identities.items[context->identity];
}
