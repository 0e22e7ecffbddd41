/*
 * stacks MODE [ARGUMENT...]: main calls a, a calls b, and b reaches spin as MODE says.
 *
 * Build with: -O2 -fomit-frame-pointer -fno-optimize-sibling-calls
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define ROUNDS 100000000
#define PAGE 4096

/* The frame address makes even this leaf keep a frame pointer, if the others do. */
FRAME static void spin(void)
{
#ifdef FRAME_POINTERS
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
#endif
	for (long i = 0; i < ROUNDS; i++)
		__asm__ volatile("");
}

FRAME static void deep(int levels, int size)
{
	char local[1024];

	memset(local, levels, (size_t)size);
	if (levels > 1)
		deep(levels - 1, size);
	else
		spin();
	__asm__ volatile("" : : "r"(local) : "memory");
}

FRAME static void thin(int levels)
{
	if (levels > 1)
		thin(levels - 1);
	else
		spin();
}

FRAME static void hole(void)
{
	char untouched[4 * PAGE];

	/* The loader has been here before. */
	madvise(untouched + PAGE - (size_t)untouched % PAGE, 2 * PAGE, MADV_DONTNEED);
	spin();
	__asm__ volatile("" : : "r"(untouched) : "memory");
}

FRAME static void handler(int number)
{
	spin();
}

FRAME static void *worker(void *levels)
{
	deep((int)strtol(levels, NULL, 10), 1024);
	return NULL;
}

FRAME static void read_clock(void)
{
	struct timespec now;

	for (int i = 0; i < ROUNDS / 50; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

/* Each library is likely to land where the one before it was. */
FRAME static void load(char **paths)
{
	for (; *paths; paths++) {
		void *library = dlopen(*paths, RTLD_NOW);

		((void (*)(void (*)(void)))dlsym(library, "relay"))(spin);
		dlclose(library);
	}
}

FRAME static void compile_and_run(void)
{
#if defined(__x86_64__)
	/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#else
	/* stp x29, x30, [sp, #-16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #16; ret */
	static const unsigned code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd,
					 0xd65f03c0 };
#endif
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(page, code, sizeof(code));
	mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	__builtin___clear_cache(page, page + sizeof(code));
	((void (*)(void (*)(void)))page)(spin);
}

FRAME static void b(const char *mode, char **arguments)
{
	pthread_t thread;

	if (!strcmp(mode, "deep")) {
		deep((int)strtol(*arguments, NULL, 10), 1024);
	} else if (!strcmp(mode, "thin")) {
		thin((int)strtol(*arguments, NULL, 10));
	} else if (!strcmp(mode, "hole")) {
		hole();
	} else if (!strcmp(mode, "signal")) {
		signal(SIGUSR1, handler);
		raise(SIGUSR1);
	} else if (!strcmp(mode, "thread")) {
		pthread_create(&thread, NULL, worker, *arguments);
		pthread_join(thread, NULL);
	} else if (!strcmp(mode, "clock")) {
		read_clock();
	} else if (!strcmp(mode, "load")) {
		load(arguments);
	} else if (!strcmp(mode, "jit")) {
		compile_and_run();
	} else {
		spin();
	}
}

FRAME static void a(char **argv)
{
	b(argv[1], argv + 2);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	a(argv);
	return 0;
}
