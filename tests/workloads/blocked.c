/*
 * Blocks under frames of each shape, and writes what /proc would show of it as lines for mkdata:
 * its maps, and for each block a sample with only sp, the pc and the stack. For x86-64.
 */
#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAME __attribute__((noinline))
/* Keeps a call from becoming a jump, and an array from being removed. */
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define COPY_SIZE 60000

unsigned long saved_sp;
unsigned long saved_pc;
unsigned char saved_stack[COPY_SIZE];
static volatile int one = 1;

/* Like a system call's wrapper, it leaves the frame pointer alone. */
void block(void);
#ifdef __x86_64__
__asm__(".text; .globl block; .type block, @function; block: .cfi_startproc\n"
	"mov %rsp, saved_sp(%rip); lea 1f(%rip), %rax; mov %rax, saved_pc(%rip)\n"
	"1: mov %rsp, %rsi; lea saved_stack(%rip), %rdi; mov $60000, %ecx; rep movsb; ret\n"
	".cfi_endproc; .size block, . - block");
#else
void block(void)
{
	abort();
}
#endif

FRAME static void plain(void)
{
	char room[200];

	block();
	USE(room);
}

FRAME static void large(void)
{
	char room[40000];

	block();
	USE(room);
}

FRAME static void pushing(void)
{
	void (*volatile with_arguments)(int, ...) = (void (*)(int, ...))(void *)block;

	with_arguments(1, 2, 3, 4, 5, 6, 7, 8, 9);
	USE(0);
}

FRAME static void switching(void)
{
	char room[40];

	USE(room);
	switch (one) {
	case 0:
		puts("");
		break;
	case 1:
		block();
		break;
	case 2:
		abort();
	case 3:
		putchar(one);
		break;
	case 4:
		perror("");
		break;
	case 5:
		fflush(stdout);
		break;
	}
	USE(room);
}

FRAME static void jumping(void)
{
	plain();
}

static void handler(int number)
{
	block();
	USE(0);
}

FRAME static void signalled(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	raise(SIGUSR1);
	USE(0);
}

FRAME static void growing(void)
{
	char *room = alloca((size_t)one * 100);

	block();
	USE(room);
}

FRAME static void aligned(void)
{
	char room[64] __attribute__((aligned(256)));

	block();
	USE(room);
}

FRAME static void outer(void (*shape)(void))
{
	shape();
	printf("sample ip=%lu regs_user=%lu,%lu stack=", saved_pc, saved_sp, saved_pc);
	for (size_t i = 0; i < COPY_SIZE; i++)
		printf("%02x", saved_stack[i]);
	puts("");
}

FRAME static void direct(void)
{
	jumping();
	USE(0);
}

static void print_maps(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[4096];

	while (maps && fgets(line, sizeof(line), maps)) {
		char *rest;
		unsigned long start = strtoul(line, &rest, 16);
		unsigned long end = strtoul(rest + 1, &rest, 16);

		if (!strncmp(rest, " r-xp ", 6) && strchr(rest, '/'))
			printf("mmap2 start=%lu size=%lu offset=%lu path=%s", start, end - start,
			       strtoul(rest + 6, NULL, 16), strchr(rest, '/'));
	}
	if (maps)
		fclose(maps);
}

/* Runs on enough stack that no copy passes its end. */
int main(void)
{
	void (*const shapes[])(void) = { plain,	 large,	    pushing, switching,
					 direct, signalled, growing, aligned };
	char room[COPY_SIZE];

	print_maps();
	for (size_t i = 0; i < sizeof(shapes) / sizeof(*shapes); i++)
		outer(shapes[i]);
	USE(room);
	return 0;
}
