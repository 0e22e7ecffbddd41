#include "util/event/refusal.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>

#include "util/event/obstacle.h"
#include "util/event/raw.h"
#include "util/event/target.h"

static enum access access_needed(const struct event *event, s32 tid)
{
	const struct perf_event_attr *attr = &event->attr;

	if (event->tracepoint && attr->sample_type & PERF_SAMPLE_RAW)
		return ACCESS_TRACEPOINTS;
	if (tid < 0)
		return ACCESS_CPUS;
	if (!attr->exclude_kernel || attr->branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL)
		return ACCESS_KERNEL;
	return ACCESS_OWN_TASKS;
}

static struct error *explain_denial(const struct event *event, s32 tid)
{
	enum access access = access_needed(event, tid);
	s64 owner = tid > 0 ? proc_status_number((u32)tid, "Uid", 10) : -1;
	struct standing self = standing_of_self();

	if (owner < 0 || standing_is_privileged(&self))
		return obstacle_error(obstacle_of_denial(access));
	if (owner != getuid())
		return error_new("task %d belongs to another user (uid %ld)\n"
				 "Run perf as that user or as root",
				 tid, (long)owner);
	if (self.paranoid > access)
		return obstacle_error(obstacle_to_access(access));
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
		return obstacle_error(obstacle_of_no_pmu());
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return error_new(needs_pmu ? "this CPU cannot record such branch stacks"
					   : "branch stacks need a hardware event, and a CPU whose "
					     "PMU records branches");
	if (attr->precise_ip)
		return error_new("the PMU cannot sample it so precisely\n"
				 "Use the modifier P for the best precision that it has");
	if (errnum == EOPNOTSUPP)
		return obstacle_error(obstacle_of_counting_pmu());
	if (event->group_position)
		return error_new("the kernel cannot put it in one group with %s",
				 (event - event->group_position)->name);
	return error_errno(errnum, "this kernel does not support the event with these options");
}

static struct error *explain(const struct event *event, s32 tid, int errnum)
{
	struct obstacle general = obstacle_to_any_event();

	if (*general.cause)
		return obstacle_error(general);
	switch (errnum) {
	case EACCES:
	case EPERM:
		return explain_denial(event, tid);
	case ENOENT:
	case ENODEV:
	case ENXIO:
	case EOPNOTSUPP:
	case EINVAL:
		return explain_unsupported(event, tid, errnum);
	case ENOSPC:
		return error_new("the CPU has no breakpoint register or counter left for it");
	case EMFILE:
		return obstacle_error(obstacle_of_file_limit());
	case EBUSY:
		return error_new("another program has the PMU to itself");
	case EOVERFLOW:
		return obstacle_error(obstacle_of_stack_limit(event->attr.sample_max_stack));
	default:
		return error_errno(errnum, "perf_event_open failed");
	}
}

struct error *refusal_explain(const struct event *event, s32 tid, int errnum)
{
	return error_context(explain(event, tid, errnum), "cannot open %s", event->name);
}
