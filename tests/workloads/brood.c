/* brood COUNT: runs `true` that many times, one after the other. */
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char *words[] = { (char[]){ "true" }, NULL };

	for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
		pid_t child;

		if (posix_spawn(&child, "/bin/true", NULL, NULL, words, environ))
			abort();
		waitpid(child, NULL, 0);
	}
	return 0;
}
