/*
 * Plays a hardware PMU when preloaded; see tests/pmu.bash. A hardware event, or one of a PMU type
 * from 100 on, opens as a real clock, so that ioctl and mmap work and samples arrive. Reading it
 * gives a set count.
 *
 * These variables hold words TYPE:CONFIG[=VALUE], where CONFIG may be *. The first match applies.
 *
 *	FAKE_PMU_COUNTS   the true count of each counter that has run; otherwise 1000
 *	FAKE_PMU_STEPS    what that count grows by after each read; otherwise 0
 *	FAKE_PMU_SHARES   the percentage of the time that it is on the PMU; otherwise 100
 *	FAKE_PMU_REFUSE   the errno that opening it gives; without a value, ENOENT
 *
 * FAKE_PMU_LOG names a file that gets a line for every attempt to open any event.
 *
 * Build with: -shared -fPIC
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_FAKE_TYPE 100
#define MAX_FDS 65536
#define NEXT(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))

static struct counter {
	bool is_open;
	bool is_fake;
	/* The descriptor of the next member of its group, or 0. */
	int next;
	uint64_t read_format;
	uint64_t count;
	uint64_t step;
	uint64_t share;
} counters[MAX_FDS];

static uint64_t setting(const char *variable, const struct perf_event_attr *attr, uint64_t bare,
			uint64_t otherwise)
{
	for (char *at = getenv(variable); at && *at;) {
		bool matches = strtoull(at, &at, 0) == attr->type;

		if (*at++ != ':')
			break;
		if (*at == '*')
			at++;
		else
			matches &= strtoull(at, &at, 0) == attr->config;

		uint64_t value = *at == '=' ? strtoull(at + 1, &at, 0) : bare;

		if (matches)
			return value;
	}
	return otherwise;
}

static void log_attempt(const struct perf_event_attr *attr, int pid, int cpu, int group_fd)
{
	const char *path = getenv("FAKE_PMU_LOG");
	FILE *log = path ? fopen(path, "ae") : NULL;

	if (!log)
		return;
	fprintf(log, "type=%u config=0x%llx config1=0x%llx config2=0x%llx %s=%llu pid=%d cpu=%d",
		attr->type, attr->config, attr->config1, attr->config2,
		attr->freq ? "freq" : "period", attr->sample_period, pid, cpu);
	fprintf(log, " member=%d exclude_kernel=%d precise=%d\n", group_fd >= 0,
		(int)attr->exclude_kernel, (int)attr->precise_ip);
	fclose(log);
}

static long open_event(const struct perf_event_attr *attr, int pid, int cpu, int group_fd,
		       long flags)
{
	struct perf_event_attr real = *attr;
	bool is_fake = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
		       attr->type == PERF_TYPE_RAW || attr->type >= FIRST_FAKE_TYPE;

	log_attempt(attr, pid, cpu, group_fd);
	errno = (int)setting("FAKE_PMU_REFUSE", attr, ENOENT, 0);
	if (errno)
		return -1;
	if (is_fake) {
		real.type = PERF_TYPE_SOFTWARE;
		real.config = PERF_COUNT_SW_CPU_CLOCK;
		real.config1 = real.config2 = real.precise_ip = 0;
	}

	long fd = NEXT(syscall)(SYS_perf_event_open, &real, pid, cpu, group_fd, flags);

	if (fd < 0 || fd >= MAX_FDS)
		return fd;
	counters[fd] = (struct counter){ .is_open = true,
					 .is_fake = is_fake,
					 .read_format = attr->read_format,
					 .count = setting("FAKE_PMU_COUNTS", attr, 0, 1000),
					 .step = setting("FAKE_PMU_STEPS", attr, 0, 0),
					 .share = setting("FAKE_PMU_SHARES", attr, 0, 100) };
	if (group_fd >= 0) {
		while (counters[group_fd].next)
			group_fd = counters[group_fd].next;
		counters[group_fd].next = (int)fd;
	}
	return fd;
}

/* The system call takes six registers, whatever the caller put in them. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): a reserved name there. */
long syscall(long number, ...)
{
	long args[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		args[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_perf_event_open && args[0])
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): a register holds the pointer. */
		return open_event((void *)args[0], (int)args[1], (int)args[2], (int)args[3],
				  args[4]);
	return NEXT(syscall)(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

/* Both layouts have the times from their second word on. A group shares its leader's. */
static void rewrite(const struct counter *leader, uint64_t *words)
{
	uint64_t format = leader->read_format;
	bool has_enabled = format & PERF_FORMAT_TOTAL_TIME_ENABLED;
	bool has_running = format & PERF_FORMAT_TOTAL_TIME_RUNNING;
	bool is_group = format & PERF_FORMAT_GROUP;
	uint64_t *value = is_group ? words + 1 + has_enabled + has_running : words;
	uint64_t left = is_group ? words[0] : 1;

	if (leader->is_fake && has_enabled && has_running) {
		words[1] -= words[1] % 100;
		words[2] = words[1] / 100 * leader->share;
	}
	for (const struct counter *member = leader; left--; member = &counters[member->next]) {
		if (member->is_fake && *value)
			*value = member->count * leader->share / 100;
		value += 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
	}
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
	ssize_t size = NEXT(read)(fd, buf, nbytes);

	if (size > 0 && fd < MAX_FDS && counters[fd].is_open) {
		rewrite(&counters[fd], buf);
		counters[fd].count += counters[fd].step;
	}
	return size;
}

int close(int fd)
{
	if (fd >= 0 && fd < MAX_FDS)
		counters[fd].is_open = false;
	return NEXT(close)(fd);
}
