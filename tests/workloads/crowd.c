/*
 * crowd THREADS FILE: starts that many threads and prints "ready". Once FILE exists, the first
 * thread exits, and each of the others in turn touches ten new pages in `touch` and exits.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGES 10
#define STACK_SIZE ((size_t)256 * 1024)

static sem_t turn;

static void touch(char *pages, size_t page_size)
{
	for (size_t i = 0; i < PAGES; i++)
		pages[i * page_size] = 1;
}

static void *work(void *unused)
{
	size_t page_size = (size_t)getpagesize();

	sem_wait(&turn);

	char *pages = mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	touch(pages, page_size);
	munmap(pages, PAGES * page_size);
	sem_post(&turn);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_attr_t attr;
	pthread_t thread;

	sem_init(&turn, 0, 0);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
		if (pthread_create(&thread, &attr, work, NULL))
			abort();
	puts("ready");
	fflush(stdout);
	while (access(argv[2], F_OK))
		usleep(10000);
	sem_post(&turn);
	pthread_exit(NULL);
}
