#include "tests/fuzz/fuzz.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sanitizer/common_interface_defs.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "util/base/file.h"
#include "util/base/vec.h"

/* The linker's --wrap sends the product's calls to `ours`. */
#define WRAP(function, ours, real)                           \
	typeof(function)(ours) __asm__("__wrap_" #function); \
	typeof(function)(real) __asm__("__real_" #function)

WRAP(open, confined_open, real_open);
WRAP(stat, confined_stat, real_stat);
WRAP(statfs, confined_statfs, real_statfs);
WRAP(access, confined_access, real_access);
WRAP(scandir, confined_scandir, real_scandir);
WRAP(mount, no_mount, real_mount);
WRAP(sched_getaffinity, one_cpu, real_getaffinity);
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

/* Between inputs the calls are libFuzzer's own. */
static bool is_confined;

static const char *confine(const char *path)
{
	if (!is_confined)
		return path;
	return strstr(path, "..") ? "" : path + strspn(path, "/");
}

int confined_open(const char *path, int flags, ...)
{
	return real_open(confine(path), flags, 0600);
}

int confined_stat(const char *path, struct stat *status)
{
	return real_stat(confine(path), status);
}

int confined_statfs(const char *path, struct statfs *system)
{
	return real_statfs(confine(path), system);
}

int confined_access(const char *path, int mode)
{
	return real_access(confine(path), mode);
}

int confined_scandir(const char *path, struct dirent ***entries,
		     int (*filter)(const struct dirent *),
		     int (*compare)(const struct dirent **, const struct dirent **))
{
	return real_scandir(confine(path), entries, filter, compare);
}

/* As root, the name of a tracepoint would otherwise mount tracefs. */
int no_mount(const char *source, const char *target, const char *type, unsigned long flags,
	     const void *data)
{
	errno = EPERM;
	return -1;
}

/* Threads are slow to start under ASan, and would make coverage vary. */
int one_cpu(pid_t pid, size_t size, cpu_set_t *cpus)
{
	CPU_ZERO_S(size, cpus);
	CPU_SET_S(0, size, cpus);
	return 0;
}

void fuzz_require(struct error *error)
{
	if (error) {
		fprintf(stderr, "%s\n", error->message);
		abort();
	}
}

void fuzz_write(const char *path, const void *bytes, size_t size)
{
	/* With O_TRUNC, ext4 would write the file out on closing it. */
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0 || write_all(fd, bytes, size) || ftruncate(fd, (off_t)size))
		abort();
}

void fuzz_command(builtin *run, const char *line)
{
	AUTO_FREE char *copy = xstrdup(line);
	AUTO_VEC VEC(char *) words = {};

	fprintf(stderr, "perf %s\n", line);
	for (char *rest = copy; rest;)
		vec_push(&words, strsep(&rest, " "));
	vec_push(&words, NULL);

	struct error *error = run(words.items);

	if (error && !error->message)
		abort();
	error_free(error);
}

/* The product forks to see whether libtraceevent crashes, and such a crash is no finding. */
static void die_quietly(void)
{
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	__sanitizer_set_death_callback(NULL);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	return pthread_atfork(NULL, NULL, die_quietly);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	if (size) {
		is_confined = true;
		fuzz_one(bytes[size - 1], cursor_over(bytes, size - 1, false));
		is_confined = false;
	}
	return 0;
}
