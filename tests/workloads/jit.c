/*
 * jit map|dump: runs generated code at one address, as "first" for 150 ms of CPU time and then as
 * "second" for 50 ms. Like a real runtime it describes the code late: only as it exits, in
 * /tmp/perf-PID.map or in jit-PID.dump in the current folder. It prints that file's name.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names for a section's bounds. */
extern const char __start_model[], __stop_model[];

static __attribute__((used, section("model"), no_stack_protector)) void spin(void)
{
	for (volatile int turn = 0; turn < 200000; turn++)
		continue;
}

static uint64_t now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Returns when the code was loaded. */
static uint64_t run(char *code, size_t size, uint64_t duration_ms)
{
	uint64_t end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + duration_ms * 1000000;

	mprotect(code, PAGE, PROT_READ | PROT_WRITE);
	memcpy(code, __start_model, size);
	__builtin___clear_cache(code, code + size);

	uint64_t loaded_ns = now_ns(CLOCK_MONOTONIC);

	mprotect(code, PAGE, PROT_READ | PROT_EXEC);
	while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		((void (*)(void))code)();
	return loaded_ns;
}

static void write_load(FILE *file, const char *name, const char *code, size_t size, uint64_t time)
{
	size_t name_size = strlen(name) + 1;
	struct {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t vma, addr, code_size, index;
	} load = { .size = (uint32_t)(sizeof(load) + name_size + size),
		   .time = time,
		   .addr = (uintptr_t)code,
		   .code_size = size,
		   .index = time };

	fwrite(&load, sizeof(load), 1, file);
	fwrite(name, name_size, 1, file);
	fwrite(code, size, 1, file);
}

static FILE *start_dump(const char *path)
{
	FILE *file = fopen(path, "w+");
	struct {
		uint32_t magic, version, size, machine, padding, pid;
		uint64_t time, flags;
	} header = { 0x4a695444, 1, sizeof(header), .pid = (uint32_t)getpid() };

	if (!file ||
	    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
		return NULL;
	header.time = now_ns(CLOCK_MONOTONIC);
	fwrite(&header, sizeof(header), 1, file);
	return file;
}

int main(int argc, char **argv)
{
	char *code = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t size = (uintptr_t)__stop_model - (uintptr_t)__start_model;
	int is_dump = argc > 1 && !strcmp(argv[1], "dump");
	char path[64];

	snprintf(path, sizeof(path), is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());

	FILE *dump = is_dump ? start_dump(path) : NULL;
	uint64_t first_ns = run(code, size, 150);
	uint64_t second_ns = run(code, size, 50);
	FILE *file = is_dump ? dump : fopen(path, "w");

	if (!file)
		return 1;
	if (is_dump) {
		write_load(file, "first", code, size, first_ns);
		write_load(file, "second", code, size, second_ns);
	} else {
		fprintf(file, "%p %zx first\n%p %zx second\n", code, size, code, size);
	}
	puts(path);
	return fclose(file);
}
