/*
 * mixture ROUNDS PERCENT: a fixed amount of work in six functions that lean on different parts of a
 * CPU. They take turns ROUNDS times, and `hash` does PERCENT more work than usual.
 */
#include <stdint.h>
#include <stdlib.h>

#define STEPS 40000000
#define CELLS (1 << 16)

#define WORK(name, step)                                                                        \
	__attribute__((noinline)) static uint64_t name(uint64_t x, uint32_t *cells, long steps) \
	{                                                                                       \
		for (long i = 0; i < steps; i++)                                                \
			(step);                                                                 \
		return x + cells[0];                                                            \
	}

WORK(hash, x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9 + 1)
WORK(multiply, x = x * x + 3)
WORK(divide, x = UINT64_MAX / (x | 1) + i)
WORK(shift, x ^= (x ^ x << 13) >> 7)
WORK(load, x += cells[x % CELLS] + 1)
WORK(store, cells[(x += 4099) % CELLS] = (uint32_t)i)

int main(int argc, char **argv)
{
	static uint32_t cells[CELLS];
	uint64_t x = 1;

	if (argc != 3)
		return 2;

	long rounds = strtol(argv[1], NULL, 10);
	long percent = strtol(argv[2], NULL, 10);

	for (long round = 0; round < rounds; round++) {
		long steps = STEPS / rounds;

		x = multiply(x, cells, 2 * steps);
		x = store(x, cells, steps);
		x = hash(x, cells, 2 * steps * (100 + percent) / 100);
		x = divide(x, cells, steps / 2);
		x = load(x, cells, steps / 2);
		x = shift(x, cells, 2 * steps);
	}
	return 0;
}
