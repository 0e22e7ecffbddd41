/* load_all LIBRARY...: loads each library and calls its function `work`. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*work)(void) = library ? (void (*)(void))dlsym(library, "work") : NULL;

		if (!work) {
			fprintf(stderr, "%s\n", dlerror());
			return 1;
		}
		work();
	}
	return 0;
}
