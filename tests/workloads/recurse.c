/* recurse: three functions call each other at random, about a hundred deep. */
#include <stdlib.h>

typedef long step(int depth);
static step first, second, third;

static long descend(int depth)
{
	static step *const steps[] = { first, second, third };

	if (depth >= 55)
		return random() % 2;
	return steps[random() % 3](depth + 1) + (depth % 4 ? 0 : steps[random() % 3](depth + 1));
}

static long first(int depth)
{
	return descend(depth) + 1;
}

static long second(int depth)
{
	return descend(depth) + 2;
}

static long third(int depth)
{
	return descend(depth) + 3;
}

int main(void)
{
	long sum = 0;

	for (int i = 0; i < 100; i++)
		sum += descend(0);
	return !sum;
}
