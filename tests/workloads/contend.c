/*
 * contend KIND...: runs a thread of each kind (spinner, napper, bursty) on one CPU, until each
 * napper has napped 800 times. Then it prints "until SECONDS" by CLOCK_MONOTONIC, and the kernel's
 * account of each thread up to then: "KIND TID RUN_NS DELAY_NS COUNT".
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NAPS 800
#define MAX_THREADS 16

struct worker {
	const char *kind;
	pid_t tid;
};

static atomic_int nappers;
static sem_t finished;

static double seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void spin(double length)
{
	for (double end = seconds(CLOCK_MONOTONIC) + length; seconds(CLOCK_MONOTONIC) < end;)
		;
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	worker->tid = gettid();
	pthread_setname_np(pthread_self(), worker->kind);
	if (!strcmp(worker->kind, "napper")) {
		for (int i = 0; i < NAPS; i++) {
			spin(300e-6);
			usleep(1000);
		}
		nappers--;
	}
	while (nappers && strcmp(worker->kind, "napper") != 0) {
		spin(5e-3);
		if (!strcmp(worker->kind, "bursty"))
			usleep(3000);
	}
	sem_post(&finished);
	pause();
	return NULL;
}

static void print_account(const struct worker *worker)
{
	char text[128];

	snprintf(text, sizeof(text), "/proc/self/task/%d/schedstat", worker->tid);

	FILE *file = fopen(text, "r");

	if (!file || !fgets(text, sizeof(text), file))
		exit(1);
	printf("%s %d %s", worker->kind, worker->tid, text);
	fclose(file);
}

int main(int argc, char **argv)
{
	struct worker workers[MAX_THREADS];
	int count = argc - 1 < MAX_THREADS ? argc - 1 : MAX_THREADS;
	pthread_t thread;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	sem_init(&finished, 0, 0);
	for (int i = 0; i < count; i++)
		nappers += !strcmp(argv[i + 1], "napper");
	for (int i = 0; i < count; i++) {
		workers[i].kind = argv[i + 1];
		pthread_create(&thread, NULL, work, &workers[i]);
	}
	for (int i = 0; i < count; i++)
		sem_wait(&finished);
	/* Lets the last thread reach its pause. */
	usleep(200000);
	printf("until %.9f\n", seconds(CLOCK_MONOTONIC));
	for (int i = 0; i < count; i++)
		print_account(&workers[i]);
	return 0;
}
