/*
 * Hands buffers to a second thread, in order, so that one is consumed while the next is filled. On
 * one CPU, and for a last buffer, the caller does the work itself.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "util/base/output.h"

struct relay {
	/* The caller writes here. */
	struct output filling;
	void (*consume)(void *context, const char *bytes, size_t size);
	void *context;
	struct output handed_over;
	bool started;
	bool threaded;
	pthread_t thread;
	sem_t filled;
	sem_t consumed;
};

void relay_init(struct relay *relay, void (*consume)(void *context, const char *bytes, size_t size),
		void *context);
/* Hands over what was written, once the buffer before it has been consumed. */
void relay_pass(struct relay *relay);
/* Returns when all that was written has been consumed, and releases the relay. May be repeated. */
void relay_finish(struct relay *relay);
