/*
 * spinners THREADS MS: each thread spends that much CPU time in spin, called from b, from a. A
 * secret lies on every stack meanwhile; it is SPINNERS_SECRET reversed.
 * Build with: -O2 -fomit-frame-pointer -fno-optimize-sibling-calls
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FRAME __attribute__((noinline))
#define MAX_THREADS 256

static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static FRAME void spin(void)
{
	for (volatile int i = 0; i < 500000; i++)
		;
}

static FRAME void b(long ms)
{
	while (cpu_ms() < ms)
		spin();
}

static FRAME void *a(void *ms)
{
	const char *reversed = getenv("SPINNERS_SECRET") ?: "";
	volatile char secret[64] = {};
	size_t length = strnlen(reversed, sizeof(secret));

	for (size_t i = 0; i < length; i++)
		secret[i] = reversed[length - 1 - i];
	b(*(long *)ms);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];

	if (argc != 3)
		return 2;

	long count = strtol(argv[1], NULL, 10);
	long ms = strtol(argv[2], NULL, 10);

	if (count > MAX_THREADS)
		return 2;
	for (long i = 1; i < count; i++)
		if (pthread_create(&threads[i], NULL, a, &ms))
			return 1;
	a(&ms);
	for (long i = 1; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
