/* A profile in the formats of other tools, and what their writers share. All of them stream. */
#pragma once

#include "util/profile/profile.h"
#include "util/sched/sched.h"

struct export
{
	const struct profile *profile;
	/* The one to write, or NO_ID for all. */
	u32 channel;
};

/* A failed write is kept in `out`. */
typedef void export_writer(struct output *out, const struct export *export);

export_writer export_folded, export_pprof, export_firefox, export_speedscope;

/* Reads the rest of a scheduler recording. */
MUST_CHECK struct error *export_sched_trace(struct output *out, struct sched *sched);
/* Reads the rest of one with switch records. A max_stack of 0 gives waits a few frames each. */
MUST_CHECK struct error *export_activity_trace(struct output *out, struct session *session,
					       const struct filter *filter, u32 max_stack);

struct export_tree {
	u32 root;
	const struct context *context;
	const struct identity *identity;
	const struct channel *channel;
	/* Of the samples that are kept. */
	struct weight weight;
};

typedef VEC(struct export_tree) export_tree_list;

/* The trees that have samples to write: by channel, and then heaviest first. */
export_tree_list export_find_trees(const struct export *export);
/* The thread's name, with the event's if several are written. The caller frees it. */
char *export_tree_name(const export_tree_list *trees, const struct export_tree *tree);

/* A walk over the kept stacks of one tree. It is zero before the first and after the last. */
struct export_stack {
	/* Outermost first. */
	VEC(u32) frames;
	/* How many of them the stack before had too. */
	size_t shared;
	struct weight weight;
	/* The nodes below the root that hold the frames. */
	VEC(u32) path;
};

/* False at the end, which also releases the walk. */
bool export_next_stack(const struct export *export, u32 root, struct export_stack *stack);
