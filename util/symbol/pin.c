#include "util/symbol/pin.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/memory.h"
#include "util/base/text.h"
#include "util/symbol/build_id_read.h"

/* A copy holds up the records behind it, and takes memory until the recording ends. */
#define MAX_COPY_SIZE ((size_t)64 << 20)

/* A second mapping of the image, for one handle. */
struct view {
	char *bytes;
	struct view *next;
};

struct pin {
	/* A program or library. */
	char *image;
	size_t size;
	struct build_id build_id;
	struct timespec modified;
	bool has_rival;
	_Atomic(struct view *) views;

	/* A runtime's file: its path as the process sees it, and what could be opened, or -1. */
	char *path;
	int folder_fd;
	int file_fd;
	uid_t user;
};

static struct pin *pin_create(void)
{
	return xmemdup(&(struct pin){ .folder_fd = -1, .file_fd = -1 }, sizeof(struct pin));
}

size_t pin_count_views(const struct pin *pin)
{
	size_t count = 0;

	for (const struct view *view = pin ? pin->views : NULL; view; view = view->next)
		count++;
	return count;
}

void pin_close_views(struct pin *pin)
{
	for (struct view *view = atomic_exchange(&pin->views, NULL), *next; view; view = next) {
		next = view->next;
		munmap(view->bytes, pin->size);
		free(view);
	}
}

void pin_destroy(struct pin *pin)
{
	if (!pin)
		return;
	pin_close_views(pin);
	if (pin->image)
		munmap(pin->image, pin->size);
	cleanup_close(&pin->folder_fd);
	cleanup_close(&pin->file_fd);
	free(pin->path);
	free(pin);
}

/*
 * The workload may truncate a file that we have mapped, as cp does. That must not end the
 * recording, so the missing page reads as zeros. pin_is_spoiled later keeps the file's names out.
 */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
	size_t page_size = (size_t)getpagesize();
	char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % page_size;

	if (info->si_code == BUS_ADRERR &&
	    mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		 -1, 0) != MAP_FAILED)
		return;
	signal(number, SIG_DFL);
	raise(number);
}

static void catch_bus_errors(void)
{
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, NULL);
}

/* Shared, so that mremap can make views of it. */
static char *copy_file(int fd, size_t size)
{
	char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (copy == MAP_FAILED || pread(fd, copy, size, 0) == (ssize_t)size)
		return copy;
	munmap(copy, size);
	return MAP_FAILED;
}

/* Frees the path. A file that fits in `room` is copied, and takes its size from it. */
static struct pin *pin_path(char *owned_path, const struct build_id *wanted, size_t *room)
{
	AUTO_FREE char *path = owned_path;
	AUTO_CLOSE int fd = open_regular(path);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return NULL;

	size_t size = (size_t)status.st_size;
	bool copies = room && size <= MIN(*room, MAX_COPY_SIZE);
	char *image = copies ? copy_file(fd, size) : mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (image == MAP_FAILED)
		return NULL;

	Elf *elf = elf_file_from_memory(image, size);
	struct build_id id = build_id_of_elf(elf);
	bool matches = elf && (!wanted->size || build_id_equal(&id, wanted));

	elf_end(elf);
	if (!matches) {
		munmap(image, size);
		return NULL;
	}

	struct pin *pin = pin_create();

	pin->image = image;
	pin->size = size;
	pin->build_id = id;
	pin->modified = status.st_mtim;
	if (copies)
		*room -= size;
	return pin;
}

/* A package manager renames new files over the old ones, which a mapping survives. */
static bool is_packaged(const char *path)
{
	return starts_with(path, "/lib") ||
	       (starts_with(path, "/usr/") && !starts_with(path, "/usr/local/"));
}

struct pin *pin_file(const struct object_spec *spec, s32 pid, u64 start, u64 end, size_t *copy_room)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, catch_bus_errors);

	const struct build_id *id = &spec->build_id;
	size_t *room = is_packaged(spec->path) ? NULL : copy_room;
	struct pin *pin = pin_path(xasprintf("/proc/%d/root%s", pid, spec->path), id, room);

	/* These two reach deleted files, but lead to another file once the process has moved on. */
	if (!pin && (id->size || ends_with(spec->path, DELETED_SUFFIX)))
		pin = pin_path(
			xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, end), id,
			room);
	if (!pin && id->size)
		pin = pin_path(xasprintf("/proc/%d/exe", pid), id, room);
	return pin ?: pin_path(xstrdup(spec->path), id, room);
}

void pin_look_for_rival(struct pin *pin, const struct object_spec *spec, s32 pid)
{
	if (spec->build_id.size || pin->has_rival)
		return;

	AUTO_FREE char *path = xasprintf("/proc/%d/root%s", pid, spec->path);
	struct stat status;

	if (stat(path, &status) ||
	    ((size_t)status.st_size == pin->size &&
	     !memcmp(&status.st_mtim, &pin->modified, sizeof(pin->modified))))
		return;

	struct pin *other = pin_path(TAKE(path), &spec->build_id, NULL);

	pin->has_rival = other && (other->size != pin->size ||
				   memcmp(other->image, pin->image, pin->size) != 0);
	pin->modified = status.st_mtim;
	pin_destroy(other);
}

bool pin_has_rival(const struct pin *pin)
{
	return pin && pin->has_rival;
}

bool pin_is_spoiled(const struct pin *pin)
{
	if (!pin || !pin->image)
		return false;

	size_t last_page = (pin->size - 1) & -(size_t)getpagesize();

	/* That page is beyond the end of a file that has shrunk. */
	if (madvise(pin->image + last_page, 1, MADV_POPULATE_READ) && errno == EFAULT)
		return true;

	AUTO_ELF Elf *elf = elf_file_from_memory(pin->image, pin->size);
	struct build_id id = build_id_of_elf(elf);

	return !elf || !build_id_equal(&id, &pin->build_id);
}

/* libelf rewrites a section's header when it inflates the section, so each handle needs its own. */
static bool copy_section_headers(const struct pin *pin, char *view)
{
	AUTO_ELF Elf *elf = elf_file_from_memory(pin->image, pin->size);
	GElf_Ehdr header;
	size_t count;

	if (!gelf_getehdr(elf, &header) || elf_getshdrnum(elf, &count) || !count ||
	    header.e_shoff >= pin->size)
		return true;

	size_t page_size = (size_t)getpagesize();
	size_t start = header.e_shoff & -page_size;
	size_t end = ALIGN_UP(header.e_shoff + count * sizeof(Elf64_Shdr), page_size);
	size_t size = MIN(end, pin->size) - start;

	if (mmap(view + start, size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		return false;
	memcpy(view + start, pin->image + start, size);
	return true;
}

Elf *pin_open_elf(struct pin *pin)
{
	if (!pin || !pin->image || pin_is_spoiled(pin))
		return NULL;

	/* With an old size of 0, mremap maps the same pages again. */
	char *bytes = mremap(pin->image, 0, pin->size, MREMAP_MAYMOVE);

	if (bytes == MAP_FAILED)
		return NULL;

	struct view *view = xmalloc(sizeof(*view));

	view->bytes = bytes;
	view->next = atomic_exchange(&pin->views, view);
	return copy_section_headers(pin, bytes) ? elf_file_from_memory(bytes, pin->size) : NULL;
}

/* The last number on a line of /proc/PID/status, or `otherwise`. */
static long last_number(const char *status, const char *line_start, long otherwise)
{
	const char *line = status ? strstr(status, line_start) : NULL;
	const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n")) : NULL;

	return tab ? strtol(tab, NULL, 10) : otherwise;
}

static bool is_our_folder(int fd, const char *path)
{
	struct stat theirs;
	struct stat ours;

	return !fstat(fd, &theirs) && !stat(path, &ours) && theirs.st_dev == ours.st_dev &&
	       theirs.st_ino == ours.st_ino;
}

static int reopen(int fd)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);

	return open_regular(path);
}

/* A link in a container's folder would be followed from our root, so none is. */
static int find_jit_file(const struct pin *pin)
{
	const int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;

	return pin->folder_fd < 0 ? open(pin->path, flags)
				  : openat(pin->folder_fd, basename(pin->path), flags);
}

struct pin *pin_jit(const struct object_spec *spec, s32 pid)
{
	AUTO_FREE char *status = file_read_value("/proc/%d/status", pid);
	struct pin *pin = pin_create();

	pin->user = (uid_t)last_number(status, "\nUid:", 0);
	pin->path = spec->is_jitdump
			    ? xstrdup(spec->path)
			    : xasprintf(PERF_MAP_PATH, (s32)last_number(status, "\nNSpid:", pid));

	AUTO_FREE char *folder = xstrndup(pin->path, (size_t)(basename(pin->path) - pin->path));
	AUTO_FREE char *their_folder = xasprintf("/proc/%d/root%s", pid, folder);

	/* The folder outlives its container, and a JVM writes its map only as it exits. */
	pin->folder_fd = open(their_folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (pin->folder_fd >= 0 && is_our_folder(pin->folder_fd, folder)) {
		close(pin->folder_fd);
		pin->folder_fd = -1;
	}
	pin->file_fd = find_jit_file(pin);
	return pin;
}

int pin_open_jit(const struct pin *pin)
{
	AUTO_CLOSE int now = find_jit_file(pin);

	/* What was there at first may have been left by an earlier process with this pid. */
	if (now >= 0)
		return reopen(now);
	return pin->file_fd < 0 ? -1 : reopen(pin->file_fd);
}

bool pin_ran_as(const struct pin *pin, uid_t user)
{
	return pin && pin->user == user;
}
