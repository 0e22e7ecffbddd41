#include "util/event/obstacle.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "util/base/file.h"
#include "util/event/target.h"

#define FIRST_PID_NAMESPACE 0xeffffffc
#define CAP(name) (UINT64_C(1) << CAP_##name)
/* Yama's kernel.yama.ptrace_scope, from which on nobody may trace, and which is for good. */
#define NO_TRACING_SCOPE 3
#define USE_SOFTWARE_EVENT "Use a software event, as in: -e cpu-clock"
#define USUAL_HARD_FILE_LIMIT 524288

long kernel_setting(const char *name, long fallback)
{
	AUTO_FREE char *text = file_read_value("/proc/sys/kernel/%s", name);

	return text ? strtol(text, NULL, 10) : fallback;
}

bool in_first_pid_namespace(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == FIRST_PID_NAMESPACE;
}

/* Only that one maps every uid. */
static bool in_first_user_namespace(void)
{
	AUTO_FREE char *uid_map = file_read_value("/proc/self/uid_map");

	return !uid_map || strstr(uid_map, " 4294967295");
}

struct standing standing_of_self(void)
{
	bool has_own_users = !in_first_user_namespace();
	s64 capabilities = has_own_users ? 0 : proc_status_number((u32)getpid(), "CapEff", 16);

	return (struct standing){
		.paranoid = kernel_setting("perf_event_paranoid", ACCESS_OWN_TASKS),
		.capabilities = (u64)MAX(capabilities, 0),
		.in_container = has_own_users || !in_first_pid_namespace(),
		.has_seccomp_filter = prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER,
	};
}

struct error *obstacle_error(struct obstacle obstacle)
{
	return error_new("%s\n%s", obstacle.cause, obstacle.remedy);
}

static PRINTF_LIKE(1, 2) struct obstacle because(const char *format, ...)
{
	struct obstacle obstacle = {};
	va_list args;

	va_start(args, format);
	vsnprintf(obstacle.cause, sizeof(obstacle.cause), format, args);
	va_end(args);
	return obstacle;
}

static struct obstacle without_command(struct obstacle obstacle, const char *remedy)
{
	snprintf(obstacle.remedy, sizeof(obstacle.remedy), "%s", remedy);
	return obstacle;
}

static PRINTF_LIKE(3, 4) struct obstacle
	with_command(struct obstacle obstacle, const char *lead, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(obstacle.command, sizeof(obstacle.command), format, args);
	va_end(args);

	AUTO_FREE char *remedy = xasprintf("%s: %s", lead, obstacle.command);

	return without_command(obstacle, remedy);
}

/* The kernel's settings are the whole machine's, and a container cannot change them. */
static struct obstacle with_sysctl(struct obstacle obstacle, const char *lead, const char *name,
				   long value)
{
	AUTO_FREE char *placed =
		xasprintf("%s%s with", lead, standing_of_self().in_container ? " on the host" : "");

	return with_command(obstacle, placed, "sudo sysctl kernel.%s=%ld", name, value);
}

static struct obstacle with_docker_capability(struct obstacle obstacle, const char *name)
{
	return with_command(obstacle, "With Docker, allow it with", "docker run --cap-add %s ...",
			    name);
}

/* A container's root gets what the container was started with, unless its uids are its own. */
static bool may_be_given_capabilities(const struct standing *self)
{
	return self->in_container && !geteuid() && in_first_user_namespace();
}

/* Debian and Ubuntu add the levels above 2, and do not let CAP_PERFMON past them. */
bool standing_is_privileged(const struct standing *self)
{
	return self->capabilities &
	       (CAP(SYS_ADMIN) | (self->paranoid > ACCESS_OWN_TASKS ? 0 : CAP(PERFMON)));
}

static const char *capability_for(const struct standing *self)
{
	return self->paranoid > ACCESS_OWN_TASKS ? "SYS_ADMIN" : "PERFMON";
}

struct obstacle obstacle_to_access(enum access access)
{
	static const char *const uses[] = { "recording tracepoints", "measuring whole CPUs",
					    "measuring the kernel", "measuring your own programs" };
	struct standing self = standing_of_self();

	if (standing_is_privileged(&self) || self.paranoid <= access)
		return (struct obstacle){};

	struct obstacle obstacle = because(
		"kernel.perf_event_paranoid is %ld, and %s needs %d or CAP_%s", self.paranoid,
		uses[access - ACCESS_TRACEPOINTS], access, capability_for(&self));

	if (may_be_given_capabilities(&self))
		return with_docker_capability(obstacle, capability_for(&self));
	return with_sysctl(obstacle, self.in_container ? "Allow it" : "Run as root, or allow it",
			   "perf_event_paranoid",
			   self.capabilities & CAP(PERFMON) ? ACCESS_OWN_TASKS : access);
}

/* The kernel itself answers a null attr with EFAULT, or with EACCES above paranoid level 2. */
struct obstacle obstacle_to_any_event(void)
{
	struct standing self = standing_of_self();
	int errnum = syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0) < 0 ? errno : 0;

	if (errnum == EFAULT || (errnum == EACCES && self.paranoid > ACCESS_OWN_TASKS))
		return (struct obstacle){};
	if (errnum == ENOSYS && access("/proc/sys/kernel/perf_event_paranoid", F_OK))
		return without_command(because("this kernel was built without CONFIG_PERF_EVENTS"),
				       "Only another kernel can help");
	if (!self.has_seccomp_filter)
		return (struct obstacle){};

	struct obstacle obstacle = because("a seccomp filter blocks perf_event_open");

	/* Docker's default profile allows the call to a container that has either capability. */
	if (self.in_container)
		return with_docker_capability(obstacle, capability_for(&self));
	return without_command(obstacle, "Allow that system call in the sandbox or service that "
					 "perf runs in");
}

struct obstacle obstacle_of_denial(enum access access)
{
	struct obstacle obstacle = obstacle_to_any_event();

	if (!*obstacle.cause)
		obstacle = obstacle_to_access(access);
	if (*obstacle.cause)
		return obstacle;
	return with_command(because("the kernel or a security module such as SELinux forbids it"),
			    "Look for the denial with", "sudo dmesg");
}

struct obstacle obstacle_of_no_pmu(void)
{
	return without_command(
		because("this machine has no hardware counters, as is usual for a virtual one"),
		"No command here can add them. " USE_SOFTWARE_EVENT);
}

struct obstacle obstacle_of_counting_pmu(void)
{
	return without_command(because("the PMU can count but not sample"), USE_SOFTWARE_EVENT);
}

/* They are shown at kptr_restrict 0 with paranoid level 1, or below 2 with CAP_SYSLOG. */
struct obstacle obstacle_to_kernel_addresses(void)
{
	struct standing self = standing_of_self();
	long restriction = kernel_setting("kptr_restrict", 0);
	bool has_syslog = self.capabilities & CAP(SYSLOG);
	struct obstacle restricted = because("kernel.kptr_restrict is %ld", restriction);

	if (has_syslog && restriction > 1)
		return with_sysctl(restricted, "Allow it", "kptr_restrict", 1);
	if (has_syslog || (!restriction && self.paranoid <= ACCESS_KERNEL))
		return without_command(because("/proc/kallsyms is missing or covered"),
				       "Give 'perf report' a copy of it with --kallsyms");
	if (restriction < 2 && may_be_given_capabilities(&self))
		return with_docker_capability(because("this container lacks CAP_SYSLOG"), "SYSLOG");
	if (self.paranoid <= ACCESS_KERNEL)
		return with_sysctl(restricted, "Allow it", "kptr_restrict", 0);
	if (!restriction)
		return with_sysctl(
			because("kernel.perf_event_paranoid is %ld, and seeing addresses "
				"needs 1 or CAP_SYSLOG",
				self.paranoid),
			"Allow it", "perf_event_paranoid", ACCESS_KERNEL);
	return with_sysctl(because("kernel.kptr_restrict is %ld and kernel.perf_event_paranoid %ld",
				   restriction, self.paranoid),
			   "Allow it", "kptr_restrict=0 kernel.perf_event_paranoid", ACCESS_KERNEL);
}

struct obstacle obstacle_to_tracefs(const char *root)
{
	if (root)
		return with_command(
			because("this user may not read tracefs, which lists the tracepoints"),
			"Run as root, or open it to your group with",
			"sudo mount -o remount,mode=750,gid=%u %s", getegid(), root);
	if (access(USUAL_TRACEFS, F_OK))
		return without_command(because("this kernel has no tracefs, and so no tracepoints"),
				       "Only another kernel can help");

	struct obstacle obstacle = because("tracefs is not mounted");
	struct standing self = standing_of_self();

	if (self.in_container && !(self.capabilities & CAP(SYS_ADMIN)))
		return with_command(obstacle, "With Docker, share the host's with",
				    "docker run -v " USUAL_TRACEFS ":" USUAL_TRACEFS ":ro ...");
	if (!geteuid())
		return with_command(obstacle, "Mount it with",
				    "sudo mount -t tracefs nodev " USUAL_TRACEFS);
	return with_command(obstacle, "Mount it with",
			    "sudo mount -t tracefs -o mode=750,gid=%u nodev " USUAL_TRACEFS,
			    getegid());
}

/* Rings come out of an allowance for each user and CPU first, and then out of RLIMIT_MEMLOCK. */
struct obstacle obstacle_to_locking(size_t size)
{
	long allowance_kib = kernel_setting("perf_event_mlock_kb", 0);
	long cpus = MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
	long needed_kib = ((long)(size / 1024) + cpus - 1) / cpus;
	struct rlimit limit = {};

	getrlimit(RLIMIT_MEMLOCK, &limit);

	struct obstacle obstacle =
		because("ulimit -l is %lu KiB, and kernel.perf_event_mlock_kb %ld for each CPU",
			(unsigned long)limit.rlim_cur / 1024, allowance_kib);

	if (limit.rlim_cur < size && limit.rlim_max >= size)
		return with_command(obstacle, "Allow more with", "ulimit -Sl %zu", size / 1024);
	if (allowance_kib >= needed_kib)
		return without_command(obstacle,
				       "Your other recordings hold that memory; end them");
	return with_sysctl(obstacle, "Allow more", "perf_event_mlock_kb", needed_kib);
}

/* The soft limit is no obstacle, since counters_init raises it. */
struct obstacle obstacle_of_file_limit(void)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);

	struct obstacle obstacle =
		because("there is a limit of %lu open files, and each CPU's ring buffers, or "
			"one group of events, must fit in that",
			(unsigned long)limit.rlim_max);

	if (limit.rlim_max >= USUAL_HARD_FILE_LIMIT)
		return without_command(obstacle, "Measure fewer events or threads");
	if (standing_of_self().in_container)
		return with_command(obstacle, "With Docker, raise it with",
				    "docker run --ulimit nofile=%d ...", USUAL_HARD_FILE_LIMIT);
	return with_command(obstacle, "Raise it for this shell with",
			    "sudo prlimit --nofile=:%d --pid $$", USUAL_HARD_FILE_LIMIT);
}

struct obstacle obstacle_of_stack_limit(u32 frames)
{
	return with_sysctl(because("kernel.perf_event_max_stack allows only %ld frames",
				   kernel_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH)),
			   "Allow more", "perf_event_max_stack", frames);
}

/* Yama's scope 1 allows only descendants, and CAP_SYS_PTRACE overrides 1 and 2. */
struct obstacle obstacle_to_tracing(bool is_known_descendant)
{
	struct standing self = standing_of_self();
	long scope = kernel_setting("yama/ptrace_scope", 0);
	long sufficient_scope = is_known_descendant;
	struct obstacle by_yama = because("kernel.yama.ptrace_scope is %ld", scope);
	struct obstacle guarded = because("the process is not dumpable, "
					  "or a sandbox forbids reading its memory");

	if (scope >= NO_TRACING_SCOPE)
		return without_command(by_yama, "It cannot be lowered until the next boot");
	if (self.capabilities & CAP(SYS_PTRACE))
		return without_command(guarded, "Allow ptrace in that sandbox or security module");
	if (may_be_given_capabilities(&self))
		return with_docker_capability(because("this container lacks CAP_SYS_PTRACE"),
					      "SYS_PTRACE");
	if (scope > sufficient_scope)
		return with_sysctl(by_yama, "Allow it", "yama.ptrace_scope", sufficient_scope);
	/* The kernel then samples the stack itself, at each switch. */
	if (self.paranoid > ACCESS_KERNEL)
		return with_sysctl(guarded, "Allow it", "perf_event_paranoid", ACCESS_KERNEL);
	return without_command(guarded, "Record as root");
}
