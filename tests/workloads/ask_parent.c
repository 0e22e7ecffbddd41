/* ask_parent COUNT: calls getppid exactly that often. */
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
		getppid();
	return 0;
}
