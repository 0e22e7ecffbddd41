#include "util/capture/checkup.h"

#include <linux/capability.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "util/capture/capture.h"
#include "util/capture/off_cpu/blocked.h"
#include "util/capture/synthesis.h"
#include "util/event/event_parse.h"
#include "util/event/pmu.h"
#include "util/event/tracefs.h"

/* Far too long for a sample to fall. */
#define PERIOD 1000000000
/* What a login has had for decades. Below that, ordinary recordings begin to fail. */
#define LEAST_OPEN_FILES 1024
#define LOOK_INTERVAL_US 200
#define MAX_LOOKS 5000

static const struct finding works = { .verdict = VERDICT_YES };

static struct finding fails(struct obstacle obstacle)
{
	return (struct finding){ VERDICT_NO, obstacle };
}

static struct finding limited(struct obstacle obstacle)
{
	return (struct finding){ VERDICT_PARTLY, obstacle };
}

static bool succeeded(struct error *error)
{
	bool is_success = !error;

	error_free(error);
	return is_success;
}

static struct finding try_clock(enum access access)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.sample_period = PERIOD,
					.exclude_kernel = access != ACCESS_KERNEL };
	bool opens = access == ACCESS_CPUS ? kernel_permits_on_cpu(attr, sched_getcpu())
					   : kernel_permits(attr);

	return opens ? works : fails(obstacle_of_denial(access));
}

static struct finding try_own_tasks(void)
{
	return try_clock(ACCESS_OWN_TASKS);
}

static struct finding try_kernel(void)
{
	return try_clock(ACCESS_KERNEL);
}

static struct finding try_cpus(void)
{
	return try_clock(ACCESS_CPUS);
}

static struct finding try_pmu(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE,
					.config = PERF_COUNT_HW_CPU_CYCLES,
					.sample_period = PERIOD,
					.exclude_kernel = true };
	struct finding any_event = try_own_tasks();

	if (kernel_permits(attr))
		return works;
	if (any_event.verdict != VERDICT_YES)
		return kernel_has_core_pmu() ? any_event : fails(obstacle_of_no_pmu());
	attr.sample_period = 0;
	if (kernel_permits(attr))
		return limited(obstacle_of_counting_pmu());
	/* Its raw code may stand in for cycles. */
	return kernel_has_event(attr.type, attr.config) ? works : fails(obstacle_of_no_pmu());
}

static struct finding try_kernel_names(void)
{
	return kernel_shows_addresses() ? works : fails(obstacle_to_kernel_addresses());
}

/* The one thing that is not tried, since that would change the machine. */
static bool tracefs_may_be_mounted(void)
{
	return standing_of_self().capabilities & UINT64_C(1) << CAP_SYS_ADMIN &&
	       !access(USUAL_TRACEFS, F_OK);
}

static struct finding try_tracefs(void)
{
	AUTO_FREE char *root = tracefs_mount_point();

	if (!root && tracefs_may_be_mounted())
		return limited(obstacle_to_tracefs(NULL));
	return root && tracefs_is_readable(root) ? works : fails(obstacle_to_tracefs(root));
}

static struct finding try_tracepoints(void)
{
	AUTO_FREE char *root = tracefs_mount_point();
	AUTO_FREE char *id = NULL;

	/* Without its id there is nothing to try, and the rules must answer. */
	if (!root || !succeeded(tracefs_read(root, "sched", "sched_switch", "id", &id))) {
		struct obstacle obstacle = obstacle_to_any_event();

		if (!*obstacle.cause)
			obstacle = obstacle_to_access(ACCESS_TRACEPOINTS);
		if (*obstacle.cause)
			return fails(obstacle);
		return root ? fails(obstacle_to_tracefs(root)) : try_tracefs();
	}

	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.config = strtoull(id, NULL, 10),
					.sample_period = PERIOD,
					.sample_type = PERF_SAMPLE_RAW };

	return kernel_permits(attr) ? works : fails(obstacle_of_denial(ACCESS_TRACEPOINTS));
}

static bool reads_stack_of(pid_t pid)
{
	u8 buffer[64];
	enum look look = LOOK_RUNNING;

	for (int i = 0; i < MAX_LOOKS && look == LOOK_RUNNING; i++) {
		usleep(LOOK_INTERVAL_US);
		look = blocked_read_stack(pid, pid, &(struct call){},
					  &(struct user_stack){ .size = sizeof(buffer) }, buffer);
	}
	return look == LOOK_BLOCKED;
}

/* To its sibling, the sleeper is as a process named with -p is to us. */
static bool sibling_reads_stack_of(pid_t pid)
{
	pid_t sibling = fork();
	int status = -1;

	if (!sibling)
		_exit(!reads_stack_of(pid));
	if (sibling > 0)
		waitpid(sibling, &status, 0);
	return !status;
}

/* Returns its pid once it is ready, or -1. */
static pid_t start_sleeper(void)
{
	int ready[2];

	if (pipe(ready))
		return -1;

	pid_t pid = fork();

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		/* As a command is after exec, even if our own file has capabilities. */
		prctl(PR_SET_DUMPABLE, 1);
		close(ready[1]);
		pause();
		_exit(0);
	}
	close(ready[1]);
	poll(&(struct pollfd){ .fd = ready[0] }, 1, -1);
	close(ready[0]);
	return pid;
}

static struct finding try_blocked_stacks(void)
{
	/* Where SIGCHLD is ignored, a child has no status to wait for. */
	signal(SIGCHLD, SIG_DFL);

	pid_t sleeper = start_sleeper();
	struct finding finding = works;

	if (sleeper < 0)
		return fails((struct obstacle){ .cause = "no process could be started to try it on",
						.remedy = "Check ulimit -u and ulimit -n" });
	if (!reads_stack_of(sleeper))
		finding = fails(obstacle_to_tracing(true));
	else if (!sibling_reads_stack_of(sleeper))
		finding = limited(obstacle_to_tracing(false));
	kill(sleeper, SIGKILL);
	waitpid(sleeper, NULL, 0);
	return finding;
}

/* Opens on each CPU what has the rings of a recording. */
static struct error *open_ring_owners(struct event_list *events, struct counters *counters)
{
	AUTO_VEC number_set cpus = {};

	TRY(event_list_parse(events, "dummy:u,dummy:u"));
	vec_last(events)->ring = RING_TRACKER;
	counters_init(counters, events);
	TRY(cpus_online(&cpus));
	for (size_t i = 0; i < events->count; i++) {
		events->items[i].attr.disabled = true;
		TRY(counters_open_group(counters, i, getpid(), &cpus));
	}
	return NULL;
}

static struct finding try_locked_memory(void)
{
	CLEANUP(event_list_deinit) struct event_list events = {};
	CLEANUP(counters_deinit) struct counters counters = {};
	CLEANUP(rings_deinit) struct rings rings = {};
	struct finding any_event = try_own_tasks();

	if (any_event.verdict != VERDICT_YES)
		return any_event;
	if (!succeeded(open_ring_owners(&events, &counters)))
		return fails(obstacle_of_file_limit());

	bool is_mapped = succeeded(rings_map(&rings, &counters, FULL_RATE_RING_SIZE));

	if (is_mapped && rings.size == FULL_RATE_RING_SIZE)
		return works;
	return (is_mapped ? limited : fails)(rings_obstacle(&rings, FULL_RATE_RING_SIZE));
}

static struct finding try_open_files(void)
{
	struct rlimit limit = {};
	rlim_t ring_count = RING_USES * (rlim_t)sysconf(_SC_NPROCESSORS_ONLN);

	getrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_max >= MAX(LEAST_OPEN_FILES, 2 * ring_count)
		       ? works
		       : limited(obstacle_of_file_limit());
}

struct finding checkup_try(enum check check)
{
	static struct finding (*const attempts[CHECK_COUNT])(void) = {
		[CHECK_OWN_TASKS] = try_own_tasks,
		[CHECK_PMU] = try_pmu,
		[CHECK_KERNEL] = try_kernel,
		[CHECK_KERNEL_NAMES] = try_kernel_names,
		[CHECK_CPUS] = try_cpus,
		[CHECK_TRACEFS] = try_tracefs,
		[CHECK_TRACEPOINTS] = try_tracepoints,
		[CHECK_BLOCKED_STACKS] = try_blocked_stacks,
		[CHECK_LOCKED_MEMORY] = try_locked_memory,
		[CHECK_OPEN_FILES] = try_open_files,
	};

	return attempts[check]();
}
