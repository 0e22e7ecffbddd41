/* The queue from the thread that drains the rings to the one that may have to wait for a disk. */
#pragma once

#include <pthread.h>

#include "util/base/output.h"

/* The whole records of one pass over the rings, as one run for each ring. */
struct batch {
	struct output records;
	/* No later record is older than any that came before the previous round's end. */
	bool ends_round;
	/* It comes just after the batch that has the last records of a part of the recording. */
	bool ends_part;
	struct batch *next;
};

struct backlog {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct batch *first;
	struct batch *last;
	size_t bytes;
	bool closed;
};

#define BACKLOG_EMPTY                                                                  \
	{                                                                              \
		.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER \
	}

/* Takes over the batch's memory, and never waits. */
void backlog_push(struct backlog *backlog, struct batch batch);
/* Waits for the oldest batch, which the caller then owns. False once it is closed and empty. */
bool backlog_pop(struct backlog *backlog, struct batch *batch);
void backlog_close(struct backlog *backlog);
size_t backlog_bytes(struct backlog *backlog);
