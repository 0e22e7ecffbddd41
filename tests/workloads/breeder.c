/*
 * breeder FILE: starts 200 threads, prints "ready", and then has its first and its last thread each
 * start another every half millisecond, until FILE exists. Every thread started then calls getppid
 * ten times. Last, it prints how many calls that was.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FIRST_THREADS 200
#define MAX_THREADS 1500
#define CALLS 10
#define STACK_SIZE ((size_t)256 * 1024)

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static atomic_int started;
static atomic_int finished;

static void start(void *(*run)(void *), void *argument, pthread_t *thread)
{
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	if (pthread_create(thread, &attr, run, argument))
		abort();
}

static void *work(void *unused)
{
	pthread_rwlock_rdlock(&gate);
	for (int i = 0; i < CALLS; i++)
		getppid();
	finished++;
	return NULL;
}

static void start_worker(void)
{
	pthread_t thread;

	started++;
	start(work, NULL, &thread);
}

static void *breed(void *stop_file)
{
	for (; access(stop_file, F_OK); usleep(500))
		if (started < MAX_THREADS)
			start_worker();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t last;

	pthread_rwlock_wrlock(&gate);
	while (started < FIRST_THREADS)
		start_worker();
	start(breed, argv[1], &last);
	puts("ready");
	fflush(stdout);
	breed(argv[1]);
	pthread_join(last, NULL);
	pthread_rwlock_unlock(&gate);
	while (finished < started)
		usleep(1000);
	printf("%d\n", started * CALLS);
	return 0;
}
