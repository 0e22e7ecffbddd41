#include "util/event/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "util/base/log.h"
#include "util/event/event_parse.h"
#include "util/event/obstacle.h"
#include "util/event/raw.h"
#include "util/event/refusal.h"
#include "util/event/target.h"

/* Left free for the output and for reading /proc. */
#define SPARE_FDS 10
/* A shelf is worth its thread if it takes at least this share of the descriptors. */
#define LEAST_SHELF_SHARE 8
/* A fork that we have interrupted gets its CPU back and ends well within this. */
#define FORK_TIME_US 1000

/* The arguments of perf_event_open. */
struct place {
	/* A thread, ALL_TASKS, or a cgroup's descriptor. */
	int pid;
	int cpu;
	int group_fd;
	unsigned long flags;
};

static int open_attr(struct perf_event_attr *attr, struct place place)
{
	return (int)syscall(SYS_perf_event_open, attr, place.pid, place.cpu, place.group_fd,
			    place.flags | PERF_FLAG_FD_CLOEXEC);
}

bool kernel_knows_flags(struct perf_event_attr attr)
{
	attr.size = PERF_ATTR_SIZE_VER7;
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.disabled = attr.exclude_kernel = true;

	AUTO_CLOSE int fd = open_attr(&attr, (struct place){ 0, -1, -1, 0 });

	return fd >= 0 || errno != EINVAL;
}

static bool opens_at(struct perf_event_attr attr, int pid, int cpu)
{
	attr.size = PERF_ATTR_SIZE_VER7;
	attr.disabled = true;

	AUTO_CLOSE int fd = open_attr(&attr, (struct place){ pid, cpu, -1, 0 });

	return fd >= 0;
}

bool kernel_permits(struct perf_event_attr attr)
{
	return opens_at(attr, 0, -1);
}

bool kernel_permits_on_cpu(struct perf_event_attr attr, int cpu)
{
	return opens_at(attr, ALL_TASKS, cpu);
}

bool kernel_has_event(u32 type, u64 config)
{
	struct perf_event_attr attr = { .size = PERF_ATTR_SIZE_VER7,
					.type = type,
					.config = config,
					.disabled = true,
					.exclude_kernel = true };
	AUTO_CLOSE int fd = open_attr(&attr, (struct place){ 0, -1, -1, 0 });

	if (fd < 0 && (errno == EACCES || errno == EPERM))
		return kernel_has_core_pmu();
	return fd >= 0 || raw_substitute(&attr);
}

void counters_init(struct counters *counters, struct event_list *events)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	*counters = (struct counters){ .events = events,
				       .settled = xcalloc(events->count, sizeof(bool)),
				       .max_fd = limit.rlim_max - MIN(limit.rlim_max, SPARE_FDS) };
}

static bool owns_ring(const struct counters *counters, size_t position)
{
	return !counters->only_counting && counters->all.items[position].ring_owner == position;
}

void counters_deinit(struct counters *counters)
{
	for (size_t i = 0; i < counters->all.count; i++) {
		const struct counter *counter = &counters->all.items[i];

		if (!counter->shelf || owns_ring(counters, i))
			close(counter->fd);
		if (counter->shelf &&
		    (i + 1 == counters->shelved || counter[1].shelf != counter->shelf))
			shelf_destroy(counter->shelf);
	}
	if (counters->hatch)
		hatch_destroy(counters->hatch);
	vec_deinit(&counters->ring_owners);
	vec_deinit(&counters->all);
	free(counters->settled);
}

/* Moves the counters before position `end` to a new shelf. Returns false if that cannot help. */
static bool shelve(struct counters *counters, size_t end)
{
	size_t freed = 0;

	for (size_t i = counters->shelved; i < end; i++)
		freed += !owns_ring(counters, i);
	if (freed <= counters->max_fd / LEAST_SHELF_SHARE)
		return false;
	counters->hatch = counters->hatch ?: hatch_create();

	struct shelf *shelf = counters->hatch ? shelf_create() : NULL;

	if (!shelf)
		return false;
	for (; counters->shelved < end; counters->shelved++) {
		struct counter *counter = &counters->all.items[counters->shelved];

		counter->shelf = shelf;
		if (!owns_ring(counters, counters->shelved))
			close(counter->fd);
	}
	return true;
}

void counters_leave_room(struct counters *counters)
{
	if (counters->all.count - counters->shelved > counters->max_fd / 2)
		shelve(counters, counters->all.count);
}

static void use_clock(struct event *event, struct arena *arena)
{
	event->name = "cpu-clock";
	event_name_add_modifiers(event, arena, TAKE(event->modifiers) ?: "");
	event->generic = NULL;
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CPU_CLOCK;
	event->attr.precise_ip = 0;
}

static bool means_absent(int errnum)
{
	return errnum == ENOENT || errnum == ENODEV || errnum == ENXIO || errnum == EOPNOTSUPP;
}

/* A kernel that is older than the CPU may have its PMU, and yet lack its generic events. */
static bool use_raw_code(struct event *event, const struct event *asked, struct arena *arena)
{
	struct perf_event_attr raw = event->attr;

	if (!raw_substitute(&raw))
		return false;
	log_debug("the kernel refuses %s, so trying its raw code %#llx", event->name, raw.config);
	event_remember_generic(event, arena);
	event->attr = raw;
	event->attr.precise_ip = asked->attr.precise_ip;
	return true;
}

/* Asks for less after a refusal. Returns false when there is nothing left to give up. */
static bool weaken(struct event *event, const struct event *asked, int errnum, struct arena *arena)
{
	struct perf_event_attr *attr = &event->attr;
	bool denied = errnum == EACCES || errnum == EPERM;
	bool absent = means_absent(errnum);

	if (denied && !attr->exclude_kernel && !event->levels_chosen) {
		/* Kernel frames need the same privilege as kernel samples. */
		attr->exclude_callchain_kernel = !!(attr->sample_type & PERF_SAMPLE_CALLCHAIN);
		attr->exclude_kernel = attr->exclude_hv = true;
		event_name_add_modifiers(event, arena, "u");
	} else if ((absent || errnum == EINVAL) && event->most_precise && attr->precise_ip) {
		attr->precise_ip--;
	} else if ((absent || errnum == EINVAL) && use_raw_code(event, asked, arena)) {
		return true;
	} else if (absent && attr->sample_id_all && asked->attr.type == PERF_TYPE_HARDWARE &&
		   event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) &&
		   !(attr->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
		   (errnum != EOPNOTSUPP || !attr->precise_ip)) {
		use_clock(event, arena);
	} else {
		return false;
	}
	return true;
}

static void tell_changes(const struct event *asked, const struct event *event)
{
	bool only_in_kernel = event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
			      event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS);

	if (asked->attr.type != event->attr.type && event->attr.type == PERF_TYPE_SOFTWARE)
		(event->is_default ? log_debug : log_warning)(
			"this machine cannot sample %s, so %s stands in", asked->name, event->name);
	if (only_in_kernel && asked->attr.exclude_kernel != event->attr.exclude_kernel)
		log_warning("%s happens only in the kernel, which this user may not measure\n%s",
			    asked->name, obstacle_of_denial(ACCESS_KERNEL).remedy);
}

/* Undoes what would mislead an explanation, and returns the errno to explain. */
static int give_up(struct event *event, const struct event *asked, int errnum)
{
	/* Most PMUs outside the core cannot leave the kernel out, so the denial was the cause. */
	if (errnum == EINVAL && asked->attr.type >= PERF_TYPE_MAX && !asked->attr.exclude_guest &&
	    event->attr.exclude_kernel != asked->attr.exclude_kernel) {
		*event = *asked;
		return EACCES;
	}
	if (event->attr.type != PERF_TYPE_SOFTWARE) {
		event->attr.type = asked->attr.type;
		event->attr.config = asked->attr.config;
	}
	return errnum;
}

static int open_as_asked(const struct event *event, struct place place)
{
	struct perf_event_attr attr = event->attr;

	attr.disabled &= !event->starts_running;
	return open_attr(&attr, place);
}

/* Returns a descriptor, or minus an errno. */

static int open_event(struct counters *counters, size_t index, struct place place)
{
	struct event *event = &counters->events->items[index];
	const struct event asked = *event;
	int fd;

	while ((fd = open_as_asked(event, place)) < 0) {
		int errnum = errno;

		if (errnum == ESRCH && !counters->settled[index])
			*event = asked;
		if (counters->settled[index])
			return -errnum;
		if (!weaken(event, &asked, errnum, &counters->events->arena))
			return -give_up(event, &asked, errnum);
	}
	if ((u64)fd > counters->max_fd) {
		close(fd);
		return -EMFILE;
	}
	if (!counters->only_counting)
		tell_changes(&asked, event);
	counters->settled[index] = true;
	return fd;
}

static struct error *add_counter(struct counters *counters, int fd, size_t index,
				 struct place place)
{
	const struct event *event = &counters->events->items[index];
	struct counter *counter = vec_push(&counters->all, { .fd = fd,
							     .event = (u32)index,
							     .cpu = (u32)place.cpu,
							     .leads = place.group_fd < 0 });

	if (!counters->only_counting) {
		size_t *owner = vec_at_grown(&counters->ring_owners,
					     RING_USES * (size_t)(place.cpu + 1) + event->ring);

		*owner = *owner ?: counters->all.count;
		counter->ring_owner = *owner - 1;
	}
	if (ioctl(fd, PERF_EVENT_IOC_ID, &counter->id))
		return error_errno(errno, "cannot get the id of %s", event->name);
	if (event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
		return error_new("the kernel refuses the filter '%s' for %s\n"
				 "Its fields are listed in tracefs, in events/%s/%s/format",
				 event->filter, event->name, event->system, event->tracepoint);
	return NULL;
}

static struct error *open_on_cpu(struct counters *counters, size_t leader, s32 tid,
				 struct place place)
{
	struct event *events = counters->events->items;
	size_t group_start = counters->all.count;

	for (size_t i = leader; i < leader + events[leader].group_size; i++) {
		if (events[i].tool && !counters->only_counting)
			return error_usage("%s is only for perf stat", events[i].name);
		if (events[i].tool || events[i].unsupported)
			continue;

		int fd = open_event(counters, i, place);

		if (fd == -EMFILE && shelve(counters, group_start))
			fd = open_event(counters, i, place);
		/* x86 answers EINVAL for a cache event that makes no sense on the CPU. */
		if (counters->only_counting && !counters->settled[i] &&
		    (means_absent(-fd) ||
		     (fd == -EINVAL && events[i].attr.type != PERF_TYPE_BREAKPOINT &&
		      (place.group_fd < 0 || events[i].attr.type == PERF_TYPE_HW_CACHE)))) {
			events[i].unsupported = true;
			continue;
		}
		if (fd < 0)
			return fd == -ESRCH ? NULL : refusal_explain(&events[i], tid, -fd);
		TRY(add_counter(counters, fd, i, place));
		if (place.group_fd < 0)
			place.group_fd = fd;
	}
	return NULL;
}

static bool group_counts_on(const struct event *leader, u32 cpu)
{
	for (const struct event *event = leader; event < leader + leader->group_size; event++)
		if (cpu != ANY_CPU && event->cpus.count && !number_set_has(&event->cpus, cpu))
			return false;
	return true;
}

struct error *counters_open_group(struct counters *counters, size_t leader, s32 tid,
				  const number_set *cpus)
{
	const char *cgroup = counters->events->items[leader].cgroup;
	struct place place = { .pid = tid, .group_fd = -1 };
	AUTO_CLOSE int cgroup_fd = -1;

	if (cgroup) {
		TRY(cgroup_open(cgroup, &cgroup_fd));
		place.pid = cgroup_fd;
		place.flags = PERF_FLAG_PID_CGROUP;
	}
	/* Hybrid CPUs number their lesser cores last: settle on what those can do. */
	for (size_t i = cpus->count; i--;) {
		place.cpu = (int)cpus->items[i];
		if (group_counts_on(&counters->events->items[leader], cpus->items[i]))
			TRY(open_on_cpu(counters, leader, tid, place));
	}
	return NULL;
}

struct visit {
	const struct counters *counters;
	size_t position;
	counter_visitor *visit;
	void *context;
	bool ended;
};

/* Goes on for as long as the counters are in the same table. */
static void visit_table(void *context)
{
	struct visit *visit = context;
	const struct counter *all = visit->counters->all.items;
	const struct shelf *shelf = all[visit->position].shelf;

	for (; visit->position < visit->counters->all.count && all[visit->position].shelf == shelf;
	     visit->position++) {
		visit->ended = visit->visit(visit->context, &all[visit->position]);
		if (visit->ended)
			return;
	}
}

size_t counters_visit(const struct counters *counters, size_t from, counter_visitor *visit,
		      void *context)
{
	struct visit state = { counters, from, visit, context, false };

	while (!state.ended && state.position < counters->all.count)
		shelf_run(counters->all.items[state.position].shelf, visit_table, &state);
	return state.position;
}

int counter_duplicate(const struct counters *counters, const struct counter *counter)
{
	return counter->shelf ? hatch_fetch(counters->hatch, counter->shelf, counter->fd)
			      : fcntl(counter->fd, F_DUPFD_CLOEXEC, 0);
}

struct request {
	int fd;
	unsigned long code;
};

static void make_request(void *context)
{
	const struct request *request = context;

	ioctl(request->fd, request->code, 0);
}

void counter_enable(const struct counter *counter)
{
	shelf_run(counter->shelf, make_request,
		  &(struct request){ counter->fd, PERF_EVENT_IOC_ENABLE });
}

void counter_disable(const struct counter *counter)
{
	shelf_run(counter->shelf, make_request,
		  &(struct request){ counter->fd, PERF_EVENT_IOC_DISABLE });
}

bool counters_await_forks(const struct counters *counters)
{
	vec_for_each(event, counters->events)
		if (event->attr.inherit) {
			usleep(FORK_TIME_US);
			return true;
		}
	return false;
}

u64 counter_read_lost(const struct counters *counters, const struct counter *counter)
{
	enum {
		VALUE,
		ID,
		LOST,
		ENTRY_WORDS
	};
	const struct event *event = &counters->events->items[counter->event];
	bool whole_group = event->attr.read_format & PERF_FORMAT_GROUP;
	/* A group's entries follow their number. */
	size_t entry = whole_group ? 1 + (size_t)event->group_position * ENTRY_WORDS : 0;
	size_t words = 1 + (size_t)(event - event->group_position)->group_size * ENTRY_WORDS;
	AUTO_FREE u64 *values = xcalloc(words, sizeof(u64));

	if (!(event->attr.read_format & PERF_FORMAT_LOST) ||
	    read(counter->fd, values, words * sizeof(u64)) < 0)
		return 0;
	return values[entry + LOST];
}
