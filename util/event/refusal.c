#include "util/event/refusal.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/hw_breakpoint.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "util/base/file.h"
#include "util/event/raw.h"
#include "util/event/target.h"

/* The highest value of kernel.perf_event_paranoid that allows something. */
struct paranoid_need {
	long level;
	const char *what;
};

long kernel_setting(const char *name, long fallback)
{
	AUTO_FREE char *text = file_read_value("/proc/sys/kernel/%s", name);

	return text ? strtol(text, NULL, 10) : fallback;
}

/* The kernel itself answers a null attr with EFAULT, or with EACCES above paranoid level 2. */
static bool blocked_by_seccomp(long paranoid)
{
	return prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER &&
	       syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0) < 0 && errno != EFAULT &&
	       (errno != EACCES || paranoid <= 2);
}

/* Capabilities count only in the first user namespace, which maps every uid. */
static bool is_privileged(void)
{
	AUTO_FREE char *uid_map = file_read_value("/proc/self/uid_map");
	s64 capabilities = proc_status_number((u32)getpid(), "CapEff", 16);

	return (!uid_map || strstr(uid_map, " 4294967295")) && capabilities > 0 &&
	       capabilities & (INT64_C(1) << CAP_PERFMON | INT64_C(1) << CAP_SYS_ADMIN);
}

static struct paranoid_need paranoid_need(const struct event *event, s32 tid)
{
	const struct perf_event_attr *attr = &event->attr;

	if (event->tracepoint && attr->sample_type & PERF_SAMPLE_RAW)
		return (struct paranoid_need){ -1, "recording tracepoints" };
	if (tid < 0)
		return (struct paranoid_need){ 0, "measuring whole CPUs" };
	if (!attr->exclude_kernel || attr->branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL)
		return (struct paranoid_need){ 1, "measuring the kernel" };
	return (struct paranoid_need){ 2, "measuring your own programs" };
}

static struct error *explain_denial(const struct event *event, s32 tid, int errnum, long paranoid)
{
	struct paranoid_need need = paranoid_need(event, tid);
	s64 owner = tid > 0 ? proc_status_number((u32)tid, "Uid", 10) : -1;

	if (is_privileged())
		return error_errno(errnum, "the kernel or a security module such as SELinux "
					   "forbids it even with privileges");
	if (owner >= 0 && owner != getuid())
		return error_new("task %d belongs to another user (uid %ld)\n"
				 "Run perf as that user or as root",
				 tid, (long)owner);
	if (paranoid > need.level)
		return error_new("kernel.perf_event_paranoid is %ld, and %s needs %ld or less\n"
				 "Run perf with CAP_PERFMON, as root has, or allow it with: "
				 "sudo sysctl kernel.perf_event_paranoid=%ld",
				 paranoid, need.what, need.level, need.level);
	return error_new("task %d is set-id, not dumpable or guarded by a security module\n"
			 "Run perf as root",
			 tid);
}

static struct error *explain_breakpoint(const struct perf_event_attr *attr, int errnum)
{
	if (errnum != EINVAL && errnum != EOPNOTSUPP)
		return error_new("this machine has no hardware breakpoints");
	if (attr->bp_type != HW_BREAKPOINT_X && attr->bp_addr % attr->bp_len)
		return error_new("the address must be a multiple of the length, which is %llu\n"
				 "Give a shorter one, as in: mem:%#llx/1",
				 attr->bp_len, attr->bp_addr);
	if (attr->bp_type == HW_BREAKPOINT_R)
		return error_new("this CPU cannot watch reads alone; use rw");
	return error_new("this CPU cannot watch %llu bytes at that address in that way",
			 attr->bp_len);
}

/* NULL where this CPU's table adds nothing to the errno. */
static struct error *explain_by_table(const struct perf_event_attr *attr)
{
	struct x86_cpu cpu;

	TRY(x86_cpu_identify(NULL, &cpu));
	if (!kernel_has_core_pmu())
		return NULL;
	if (x86_uses_branch_trace_store(&cpu, attr) && !attr->exclude_kernel)
		return error_new("with a period of 1 it comes from the branch trace store, which "
				 "traces only user space\n"
				 "Add the modifier u, or use a longer period");
	if (!attr_is_generic_hardware(attr))
		return NULL;

	enum hw_support support = raw_code_of(attr).support;

	return support == HW_MEANINGLESS || support == HW_ABSENT
		       ? error_new("%s", hw_support_text(support))
		       : NULL;
}

static struct error *explain_unsupported(const struct event *event, s32 tid, int errnum)
{
	const struct perf_event_attr *attr = &event->attr;
	bool needs_pmu = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
			 attr->type == PERF_TYPE_RAW;
	bool is_unknown = errnum == ENOENT || errnum == ENODEV || errnum == ENXIO;

	if (attr->type == PERF_TYPE_BREAKPOINT)
		return explain_breakpoint(attr, errnum);
	if (event->cpu_wide_only && tid != -1)
		return error_new("%s counts for a whole package, and cannot follow a task\nAdd -a",
				 event->pmu);
	if (needs_pmu)
		TRY(explain_by_table(attr));
	if (needs_pmu && is_unknown && kernel_has_core_pmu())
		return error_new("it is not supported on this CPU; 'perf list' shows what is");
	if (needs_pmu && is_unknown)
		return error_new("this machine has no hardware counter for it; virtual machines "
				 "often have none at all\n"
				 "Use a software event, as in: -e cpu-clock");
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return error_new(needs_pmu ? "this CPU cannot record such branch stacks"
					   : "branch stacks need a hardware event, and a CPU whose "
					     "PMU records branches");
	if (attr->precise_ip)
		return error_new("the PMU cannot sample it so precisely\n"
				 "Use the modifier P for the best precision that it has");
	if (errnum == EOPNOTSUPP)
		return error_new("the PMU can count it but not sample it\n"
				 "Use a software event, as in: -e cpu-clock");
	if (event->group_position)
		return error_new("the kernel cannot put it in one group with %s",
				 (event - event->group_position)->name);
	return error_errno(errnum, "this kernel does not support the event with these options");
}

static struct error *explain_file_limit(void)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	return error_new("the limit of %lu open files is reached, as each event needs one for each "
			 "thread on each CPU\n"
			 "Raise the hard limit (ulimit -Hn), or measure fewer events or threads",
			 (unsigned long)limit.rlim_cur);
}

static struct error *explain(const struct event *event, s32 tid, int errnum)
{
	long paranoid = kernel_setting("perf_event_paranoid", 2);

	if (blocked_by_seccomp(paranoid))
		return error_new("a seccomp filter blocks perf_event_open, as in many containers\n"
				 "Allow that system call; with Docker, add: --cap-add PERFMON");
	switch (errnum) {
	case EACCES:
	case EPERM:
		return explain_denial(event, tid, errnum, paranoid);
	case ENOENT:
	case ENODEV:
	case ENXIO:
	case EOPNOTSUPP:
	case EINVAL:
		return explain_unsupported(event, tid, errnum);
	case ENOSPC:
		return error_new("the CPU has no breakpoint register or counter left for it");
	case EMFILE:
		return explain_file_limit();
	case ENOSYS:
		return error_new("this kernel was built without CONFIG_PERF_EVENTS");
	case EBUSY:
		return error_new("another program has the PMU to itself");
	case EOVERFLOW:
		return error_new("kernel.perf_event_max_stack allows only %ld frames\n"
				 "Allow more with: sudo sysctl kernel.perf_event_max_stack=%u",
				 kernel_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH),
				 event->attr.sample_max_stack);
	default:
		return error_errno(errnum, "perf_event_open failed");
	}
}

struct error *refusal_explain(const struct event *event, s32 tid, int errnum)
{
	return error_context(explain(event, tid, errnum), "cannot open %s", event->name);
}
