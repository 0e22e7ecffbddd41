#include "bench/machine.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/event/mounts.h"

#define NO_LIMIT UINT64_MAX
/* Kept back for page tables, which take 1/512 of what they map, and for the kernel's estimates. */
#define SPARE_SHARE 32
#define SPARE_BYTES (UINT64_C(4) << 20)

typedef cpu_set_t cpu_mask[MAX_CPUS / CPU_SETSIZE];

struct size_text size_text(u64 bytes)
{
	static const char *const units[] = { "B", "KB", "MB", "GB", "TB", "PB", "EB" };
	struct size_text result;
	double value = (double)bytes;
	size_t unit = 0;

	for (; value >= 1024; unit++)
		value /= 1024;
	snprintf(result.text, sizeof(result.text), "%.4g%s", value, units[unit]);
	return result;
}

/* The number that follows the first `key` in a file, or `otherwise`. */
static u64 read_number(const char *folder, const char *file, const char *key, u64 otherwise)
{
	AUTO_FREE char *text = file_read_value("%s/%s", folder, file);
	const char *found = text ? strstr(text, key) : NULL;
	char *end;

	if (!found)
		return otherwise;

	u64 value = strtoull(found + strlen(key), &end, 10);

	return end == found + strlen(key) ? otherwise : value;
}

static u64 left_in_cgroup(const char *folder)
{
	/* Version 2 with its throttling limit, and version 1. The page cache can be given back. */
	static const struct {
		const char *limit, *usage, *inactive_cache, *active_cache;
	} names[] = {
		{ "memory.max", "memory.current", "\ninactive_file ", "\nactive_file " },
		{ "memory.high", "memory.current", "\ninactive_file ", "\nactive_file " },
		{ "memory.limit_in_bytes", "memory.usage_in_bytes", "\ntotal_inactive_file ",
		  "\ntotal_active_file " },
	};
	u64 left = NO_LIMIT;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		u64 limit = read_number(folder, names[i].limit, "", NO_LIMIT);

		if (limit == NO_LIMIT)
			continue;

		u64 used = read_number(folder, names[i].usage, "", 0);
		u64 cache = read_number(folder, "memory.stat", names[i].inactive_cache, 0) +
			    read_number(folder, "memory.stat", names[i].active_cache, 0);

		used -= MIN(used, cache);
		left = MIN(left, limit - MIN(limit, used));
	}
	return left;
}

u64 cgroup_memory_left(const char *mount, const char *path)
{
	AUTO_FREE char *folder = xasprintf("%s%s/", mount, path);
	u64 left = NO_LIMIT;

	for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
		*slash = '\0';

		u64 here = left_in_cgroup(folder);

		left = MIN(left, here);
	}
	return left;
}

static u64 own_cgroup_memory_left(void)
{
	AUTO_FREE char *version1 = mount_point_of("cgroup", "memory");
	AUTO_FREE char *version2 = mount_point_of("cgroup2", NULL);
	AUTO_FREE char *lines = file_read_value("/proc/self/cgroup");
	char *rest = lines;

	/* Each line is ID:CONTROLLERS:PATH, and version 2 names no controllers. */
	for (char *line; (version1 || version2) && (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");

		const char *controllers = strsep(&line, ":");

		if (line && (version1 ? !!strstr(controllers, "memory") : !*controllers))
			return cgroup_memory_left(version1 ?: version2, line);
	}
	return NO_LIMIT;
}

u64 memory_available(void)
{
	u64 machine = read_number("/proc", "meminfo", "MemAvailable:", 0) * 1024
			      ?: (u64)sysconf(_SC_AVPHYS_PAGES) * (u64)getpagesize();
	u64 cgroup = own_cgroup_memory_left();
	u64 left = MIN(machine, cgroup);

	return left - MIN(left, left / SPARE_SHARE + SPARE_BYTES);
}

struct error *memory_check(double bytes)
{
	u64 available = memory_available();

	if (bytes <= (double)available)
		return NULL;
	return error_new("this needs %s of memory, and only %s is available",
			 size_text(bytes < 0x1p64 ? (u64)bytes : UINT64_MAX).text,
			 size_text(available).text);
}

struct error *region_map(struct region *region, size_t size, int sharing)
{
	void *start =
		size ? mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0)
		     : NULL;
	int errnum = errno;

	if (start == MAP_FAILED)
		return error_errno(errnum, "cannot map %s of memory", size_text(size).text);
	*region = (struct region){ start, size };
	return NULL;
}

void region_unmap(struct region *region)
{
	if (region->start)
		munmap(region->start, region->size);
	*region = (struct region){};
}

void caches_list(cache_list *caches)
{
	int cpu = sched_getcpu();

	for (u32 index = 0;; index++) {
		AUTO_FREE char *folder =
			xasprintf("/sys/devices/system/cpu/cpu%d/cache/index%u", cpu, index);
		AUTO_FREE char *type = file_read_value("%s/type", folder);
		u64 size_kb = read_number(folder, "size", "", 0);

		if (!type)
			return;
		if (size_kb && strcmp(type, "Instruction"))
			vec_push(caches,
				 { (u32)read_number(folder, "level", "", 0), size_kb * 1024 });
	}
}

void cpus_allowed(number_set *cpus)
{
	cpu_mask mask = {};

	sched_getaffinity(0, sizeof(mask), mask);
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(mask), mask))
			number_set_add(cpus, cpu);
}

struct error *thread_bind(const u32 *cpus, size_t count)
{
	cpu_mask mask = {};

	for (size_t i = 0; i < count; i++)
		CPU_SET_S(cpus[i], sizeof(mask), mask);
	if (sched_setaffinity(0, sizeof(mask), mask))
		return error_errno(errno, "cannot run on CPU %u", cpus[0]);
	return NULL;
}

struct error *fd_list_add(fd_list *fds, int fd, const char *what)
{
	if (fd < 0)
		return error_errno(errno, "cannot create %s", what);
	vec_push(fds, fd);
	return NULL;
}

void fd_list_close(fd_list *fds)
{
	vec_for_each(fd, fds)
		close(*fd);
	vec_deinit(fds);
}
