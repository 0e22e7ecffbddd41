#include "util/symbol/load_queue.h"

#include "util/base/workers.h"

void load_queue_init(struct load_queue *queue, void (*run)(struct load_job *job))
{
	size_t cpus = workers_available();

	*queue = (struct load_queue){
		.run = run,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.queued = PTHREAD_COND_INITIALIZER,
		.done = PTHREAD_COND_INITIALIZER,
		.max_threads = cpus > 1 ? cpus : 0,
	};
}

void load_queue_deinit(struct load_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->closing = true;
	pthread_cond_broadcast(&queue->queued);
	pthread_mutex_unlock(&queue->lock);
	vec_for_each(thread, &queue->threads)
		pthread_join(*thread, NULL);
	vec_deinit(&queue->threads);
	vec_deinit(&queue->jobs);
}

/* Called with the lock, which it gives up while the job runs. */
static void run_unless_taken(struct load_queue *queue, struct load_job *job)
{
	if (job->state >= LOAD_RUNNING)
		return;
	job->state = LOAD_RUNNING;
	pthread_mutex_unlock(&queue->lock);
	queue->run(job);
	pthread_mutex_lock(&queue->lock);
	job->state = LOAD_DONE;
	pthread_cond_broadcast(&queue->done);
}

static void *work(void *argument)
{
	struct load_queue *queue = argument;

	pthread_mutex_lock(&queue->lock);
	while (!queue->closing) {
		if (queue->next == queue->jobs.count) {
			pthread_cond_wait(&queue->queued, &queue->lock);
			continue;
		}
		queue->busy_threads++;
		run_unless_taken(queue, queue->jobs.items[queue->next++]);
		queue->busy_threads--;
	}
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

static void enqueue(struct load_queue *queue, struct load_job *job)
{
	pthread_t thread;

	job->state = LOAD_QUEUED;
	vec_push(&queue->jobs, job);

	size_t wanted = queue->busy_threads + queue->jobs.count - queue->next;

	/* If no thread can start, the job still runs when it is needed. */
	if (queue->threads.count < MIN(wanted, queue->max_threads) &&
	    !pthread_create(&thread, NULL, work, queue))
		vec_push(&queue->threads, thread);
	pthread_cond_signal(&queue->queued);
}

void load_queue_announce(struct load_queue *queue, struct load_job *job)
{
	if (job->state != LOAD_IDLE)
		return;
	pthread_mutex_lock(&queue->lock);
	if (job->state == LOAD_IDLE)
		enqueue(queue, job);
	pthread_mutex_unlock(&queue->lock);
}

void load_queue_finish(struct load_queue *queue, struct load_job *job)
{
	pthread_mutex_lock(&queue->lock);
	run_unless_taken(queue, job);
	while (job->state != LOAD_DONE)
		pthread_cond_wait(&queue->done, &queue->lock);
	pthread_mutex_unlock(&queue->lock);
}

void load_queue_reset(struct load_queue *queue, struct load_job *job)
{
	size_t kept = 0;

	if (job->state == LOAD_IDLE)
		return;
	pthread_mutex_lock(&queue->lock);
	while (job->state == LOAD_RUNNING)
		pthread_cond_wait(&queue->done, &queue->lock);
	for (size_t i = queue->next; i < queue->jobs.count; i++)
		if (queue->jobs.items[i] != job)
			queue->jobs.items[kept++] = queue->jobs.items[i];
	queue->jobs.count = kept;
	queue->next = 0;
	job->state = LOAD_IDLE;
	pthread_mutex_unlock(&queue->lock);
}
