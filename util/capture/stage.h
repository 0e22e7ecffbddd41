/*
 * What record and inject do between their input and the writer: put the records in time order,
 * follow the tasks, unwind and drop raw stacks, and at the end store the names of what was hit.
 * Batches are as feed.h describes.
 */
#pragma once

#include "util/capture/exits.h"
#include "util/capture/feed.h"
#include "util/capture/off_cpu/waits.h"
#include "util/capture/warmup.h"
#include "util/data/chain.h"
#include "util/data/writer.h"
#include "util/task/tasks.h"

#define STAGE_WRITE_SIZE ((size_t)1 << 20)

/* Takes what would go to the writer. Each call comes when `hits` has just those of all so far. */
struct stage_outlet {
	struct error *(*add_records)(void *context, const struct output *records);
	struct error *(*end_round)(void *context);
	void *context;
};

struct stage_options {
	/* As for unwinder_create. Only stage_start reads it. */
	const char *arch;
	/* The tasks are running now, so their files can be pinned and their names prepared. */
	bool live;
	bool keep_stacks;
	bool redact;
	/* For a live stage: the events that the user asked for, and this process. */
	const struct event_list *asked;
	s32 own_pid;
	/* The run may never end, so threads that have exited are forgotten. */
	bool is_endless;
	/* Few of the records will be kept, so no names are prepared. */
	bool discards_most;
	/* Zeroed, records go straight to the writer. */
	struct stage_outlet outlet;
	/* NULL without --off-cpu. */
	const struct wait_plan *waits;
};

/* A zeroed stage may be passed to stage_deinit. */
struct stage {
	struct stage_options options;
	struct tasks *tasks;
	struct writer *writer;
	struct unwinder *unwinder;
	struct waits *waits;
	struct feed feed;
	struct exits exits;
	struct output finished;
	/* They are passed on once they reach this size, which the outlet may change. */
	size_t write_size;
	/* A stream cannot carry names. */
	bool stores_names;
	struct hits hits;
	struct warmup *warmup;
	chain_buffer chain;
};

/*
 * Starts the writer, with attrs that describe what the stage will write. The records are those of
 * the tasks' recording.
 */
MUST_CHECK struct error *stage_start(struct stage *stage, struct stage_options options,
				     struct tasks *tasks, struct writer *writer);
void stage_deinit(struct stage *stage);

/* Takes over the batch's records. */
MUST_CHECK struct error *stage_add(struct stage *stage, struct batch *batch);
/* Writes the remaining records. */
MUST_CHECK struct error *stage_end_records(struct stage *stage);
/* Finishes the file, which is whole before it gets its names. */
MUST_CHECK struct error *stage_end_file(struct stage *stage);
/* After that, once the writer has a new destination: starts it again, with no hits. */
MUST_CHECK struct error *stage_next_file(struct stage *stage);
