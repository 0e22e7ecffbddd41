/*
 * Jobs that run at most once: in the background if they were announced in time, and otherwise in
 * the first thread that needs the result. Threads start only while jobs wait for one.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "util/base/vec.h"

enum load_state {
	LOAD_IDLE,
	LOAD_QUEUED,
	LOAD_RUNNING,
	LOAD_DONE,
};

/* A zeroed job is idle. */
struct load_job {
	_Atomic enum load_state state;
};

struct load_queue {
	void (*run)(struct load_job *job);
	pthread_mutex_t lock;
	pthread_cond_t queued;
	pthread_cond_t done;
	/* Those from `next` on have not been offered to a thread. */
	VEC(struct load_job *) jobs;
	size_t next;
	VEC(pthread_t) threads;
	size_t max_threads;
	size_t busy_threads;
	bool closing;
};

void load_queue_init(struct load_queue *queue, void (*run)(struct load_job *job));
/* Waits for the jobs that are running, and drops the others. */
void load_queue_deinit(struct load_queue *queue);

void load_queue_announce(struct load_queue *queue, struct load_job *job);
/* Returns when the job is done. A job may wait in this way for another. */
void load_queue_finish(struct load_queue *queue, struct load_job *job);
/* Makes a job idle again, once it is not running. */
void load_queue_reset(struct load_queue *queue, struct load_job *job);
