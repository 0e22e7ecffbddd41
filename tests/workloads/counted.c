/*
 * counted WHAT N: does one thing N times.
 *
 *	faults   touches a new page
 *	calls    calls getppid
 *	writes   writes to `watched`, which is at a fixed address
 *	sleeps   sleeps for a moment
 *	spins    goes round a loop a thousand times
 *
 * Build with: -no-pie
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile long watched;

static void fault(void)
{
	char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	*page = 1;
	munmap(page, 1);
}

static void call(void)
{
	getppid();
}

static void write_watched(void)
{
	watched = 1;
}

static void doze(void)
{
	usleep(500);
}

static void spin(void)
{
	for (volatile int i = 0; i < 1000; i++)
		;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*step)(void);
	} kinds[] = { { "faults", fault },
		      { "calls", call },
		      { "writes", write_watched },
		      { "sleeps", doze },
		      { "spins", spin } };

	for (size_t i = 0; argc == 3 && i < sizeof(kinds) / sizeof(*kinds); i++)
		if (!strcmp(argv[1], kinds[i].name)) {
			for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
				kinds[i].step();
			return 0;
		}
	/* Anything else asks where to watch. */
	printf("%p\n", (void *)&watched);
	return 0;
}
