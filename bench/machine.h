/* What a benchmark may use of this machine: memory, caches, CPUs and descriptors. */
#pragma once

#include "util/base/parse.h"

#define SIZE_TEXT_BYTES 24

struct size_text {
	char text[SIZE_TEXT_BYTES];
};

/* As in "64B", "1MB" and "23.1GB". Units are powers of 1,024. */
struct size_text size_text(u64 bytes);

/* The bytes that can be touched without swapping or meeting the OOM killer. */
u64 memory_available(void);
/* What the tightest memory limit leaves, from the cgroup `path` up to the root at `mount`. */
u64 cgroup_memory_left(const char *mount, const char *path);
/* Refuses more than is available. */
MUST_CHECK struct error *memory_check(double bytes);

/* Zeroed, untouched pages. A zeroed region is empty. */
struct region {
	void *start;
	size_t size;
};

/* `sharing` is MAP_PRIVATE, or MAP_SHARED to share it with children. */
MUST_CHECK struct error *region_map(struct region *region, size_t size, int sharing);
void region_unmap(struct region *region);

struct cache {
	u32 level;
	u64 size;
};

typedef VEC(struct cache) cache_list;

/* The data caches of the CPU that the caller is on, innermost first, if the kernel knows them. */
void caches_list(cache_list *caches);

/* The CPUs that the calling thread may use. */
void cpus_allowed(number_set *cpus);
MUST_CHECK struct error *thread_bind(const u32 *cpus, size_t count);

/* Descriptors that are closed together. */
typedef VEC(int) fd_list;

/* Takes the result of a call that returns a descriptor or sets errno. */
MUST_CHECK struct error *fd_list_add(fd_list *fds, int fd, const char *what);
void fd_list_close(fd_list *fds);
