#include "util/base/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct batch {
	worker_task *run;
	void *context;
	size_t count;
	atomic_size_t next;
	atomic_size_t workers;
};

size_t workers_available(void)
{
	cpu_set_t cpus;

	/* The call fails only on a machine with more CPUs than the set can hold. */
	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return MAX_WORKERS;
	return MIN((size_t)CPU_COUNT(&cpus), MAX_WORKERS);
}

static void *work(void *argument)
{
	struct batch *batch = argument;
	size_t worker = batch->workers++;

	for (size_t index; (index = batch->next++) < batch->count;)
		batch->run(batch->context, index, worker);
	return NULL;
}

void workers_run(size_t count, worker_task *run, void *context)
{
	struct batch batch = { .run = run, .context = context, .count = count };
	size_t workers = workers_available();
	pthread_t threads[MAX_WORKERS];
	size_t started = 0;

	/* The caller is a worker too, so the batch finishes even if no thread can start. */
	while (started + 1 < MIN(workers, count) &&
	       !pthread_create(&threads[started], NULL, work, &batch))
		started++;
	work(&batch);
	while (started)
		pthread_join(threads[--started], NULL);
}
