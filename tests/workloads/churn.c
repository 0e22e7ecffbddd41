/*
 * churn MS: for that long, each of 50 threads starts its successor and ends, about every 2 ms.
 * Each line of threads has a name of its own.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LINES 50
#define LIFE_US 2000

static void *live(void *unused)
{
	pthread_t successor;

	pthread_detach(pthread_self());
	usleep(LIFE_US);
	if (pthread_create(&successor, NULL, live, NULL))
		abort();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	for (int i = 0; i < LINES; i++) {
		char name[16];

		snprintf(name, sizeof(name), "line%d", i);
		pthread_setname_np(pthread_self(), name);
		if (pthread_create(&thread, NULL, live, NULL))
			abort();
	}
	pthread_setname_np(pthread_self(), "started");
	usleep((useconds_t)strtol(argv[1], NULL, 10) * 1000);
	_exit(0);
}
