/*
 * split [MILLISECONDS]: main calls a, a calls b, and b spends that much CPU time (400 by default),
 * three quarters in heavy and one quarter in light.
 */
#include <stdlib.h>
#include <time.h>

#define KEEP_FRAME __attribute__((noinline))

static volatile unsigned long sink;

static long cpu_time_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A chain of multiplications runs at a steady pace. */
static inline __attribute__((always_inline)) void spin(unsigned long turns)
{
	unsigned long value = sink;

	while (turns--)
		value = value * value + 1;
	sink = value;
}

/* Both are spun in short turns, of lengths that no sampling period keeps step with. */
static KEEP_FRAME void heavy(void)
{
	spin(3 * 100003UL);
}

static KEEP_FRAME void light(void)
{
	spin(100003UL);
}

static KEEP_FRAME void b(long end_ms)
{
	while (cpu_time_ms() < end_ms) {
		heavy();
		light();
	}
}

static KEEP_FRAME void a(long end_ms)
{
	b(end_ms);
}

int main(int argc, char **argv)
{
	a(cpu_time_ms() + (argc > 1 ? strtol(argv[1], NULL, 10) : 400));
	return 0;
}
