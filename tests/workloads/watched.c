/*
 * watched N: writes N times to `watched`, whose address is fixed.
 *
 * Build with: -no-pie
 */
#include <stdlib.h>

volatile long watched;

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
		watched = left;
	return 0;
}
