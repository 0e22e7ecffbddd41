#include "util/capture/off_cpu/wait_plan.h"

#include <sys/utsname.h>

#include "arch/arch.h"
#include "util/base/log.h"
#include "util/capture/synthesis.h"
#include "util/data/writer_features.h"
#include "util/event/event_parse.h"
#include "util/event/obstacle.h"
#include "util/event/tracefs.h"
#include "util/unwind/unwind.h"

/* The kernel counts its ids up from 1, and never gets this far. */
#define FIRST_MADE_ID (UINT64_C(1) << 48)
#define SHARED_FIELDS                                                                   \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)
#define STACK_FIELDS (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
/* FUTEX_WAIT and FUTEX_WAIT_BITSET, private or not, and by either clock. */
#define NOT_FUTEX_WAITS "op != 0 && op != 128 && op != 9 && op != 137 && op != 265 && op != 393"
#define WOKEN_FIELD " pid;\toffset:"

static const char *host_machine(struct utsname *system)
{
	uname(system);
	return system->machine;
}

struct error *wait_plan_imply(struct capture_options *options)
{
	if (!unwind_register_mask(host_machine(&(struct utsname){})))
		return error_new(
			"--off-cpu needs to unwind stacks, and cannot on this architecture");
	if (options->keep_stacks || options->kernel_chains_only)
		return error_usage(
			"--off-cpu stores unwound user stacks, and cannot be used with %s",
			options->keep_stacks ? "--keep-stacks" : "--kernel-callchains");
	if (options->target.cpus.count)
		return error_usage("--off-cpu follows threads from CPU to CPU, and cannot be used "
				   "with -C");
	if (options->cgroups.count > 1)
		return error_usage("--off-cpu takes one cgroup for all events");
	options->call_chains = options->sample_cpu = true;
	options->unbroken_for = "--off-cpu";
	/* Notes are timed in user space, where the kernel's default clock cannot be read. */
	if (!options->use_clock)
		options->clock = CLOCK_MONOTONIC;
	options->use_clock = true;
	return NULL;
}

static struct error *add_helper(struct event_list *events, const char *name, enum ring_use ring)
{
	TRY(event_list_parse(events, name));

	struct event *event = vec_last(events);

	event->cgroup = events->items[0].cgroup;
	event->ring = ring;
	event->is_helper = event->levels_chosen = true;
	event->attr.sample_period = 1;
	event->attr.context_switch = ring != RING_WAIT_STACKS;
	event->attr.watermark = ring == RING_BELL;
	event->attr.wakeup_watermark = ring == RING_BELL;
	return NULL;
}

static struct error *add_stack_helper(const struct wait_plan *plan, struct event_list *events,
				      const char *name)
{
	TRY(add_helper(events, name, RING_WAIT_STACKS));

	struct perf_event_attr *attr = &vec_last(events)->attr;

	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | STACK_FIELDS;
	attr->sample_regs_user = unwind_register_mask(host_machine(&(struct utsname){}));
	attr->sample_stack_user = plan->stack_size;
	attr->sample_max_stack = (u16)MIN(kernel_setting("perf_event_max_stack", 0), UINT16_MAX);
	return NULL;
}

static struct error *add_wakeups(struct wait_plan *plan, struct event_list *events)
{
	AUTO_FREE char *root = NULL;
	AUTO_FREE char *format = NULL;

	if (!in_first_pid_namespace())
		return error_new("their tids are those of another namespace");
	TRY(tracefs_find(&root));
	TRY(tracefs_read(root, "sched", "sched_waking", "format", &format));

	const char *field = strstr(format, WOKEN_FIELD);

	if (!field)
		return error_new("sched:sched_waking has no pid");
	plan->woken_tid = (struct tracepoint_field){
		.offset = (u32)strtoul(field + strlen(WOKEN_FIELD), NULL, 10), .size = sizeof(s32)
	};
	TRY(add_helper(events, "sched:sched_waking", RING_WAIT_STACKS));

	struct event *wakeups = vec_last(events);

	/* A timer or a device wakes a thread from wherever its interrupt happens to arrive. */
	wakeups->cpu_wide_only = true;
	wakeups->cgroup = NULL;
	wakeups->attr.sample_type |= PERF_SAMPLE_RAW;
	/* Root is not asked, since closing a tracepoint takes tens of milliseconds. */
	if (geteuid() && !kernel_permits(wakeups->attr)) {
		events->count--;
		return error_new("this user may not read tracepoints");
	}
	/* A stack at every wakeup would double the cost of a switch. */
	TRY(add_stack_helper(plan, events, "syscalls:sys_enter_futex"));
	vec_last(events)->filter = NOT_FUTEX_WAITS;
	vec_last(events)->attr.exclude_callchain_kernel = true;
	return NULL;
}

/* Without the names of the kernel's functions, a stack would not tell the system call. */
static struct obstacle obstacle_to_sampling_switches(void)
{
	if (!kernel_permits((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
						      .config = PERF_COUNT_SW_CONTEXT_SWITCHES }))
		return obstacle_of_denial(ACCESS_KERNEL);
	return kernel_shows_addresses() ? (struct obstacle){} : obstacle_to_kernel_addresses();
}

struct error *wait_plan_add_events(struct wait_plan *plan, struct capture_options *options,
				   u32 stack_size)
{
	struct event_list *events = &options->events;
	struct obstacle obstacle = obstacle_to_sampling_switches();

	*plan = (struct wait_plan){ .samples_stacks = !*obstacle.cause,
				    .follows_forks = target_is_cpu_wide(&options->target),
				    .is_cgroup = options->cgroups.count,
				    .user_frames_only =
					    options->user_chains_only || options->all_user,
				    .stack_size = stack_size,
				    .clock = options->clock,
				    .first_helper = events->count };
	/* The user's first event may count on only some CPUs. */
	TRY(add_helper(events, "dummy:u", RING_SAMPLES));
	plan->limits_cost = plan->samples_stacks && !options->all_waits;
	if (!plan->samples_stacks && options->all_waits)
		return error_context(obstacle_error(obstacle), "--all-waits samples the kernel");
	if (!options->all_waits)
		TRY(add_helper(events, "dummy:u", RING_BELL));
	if (!plan->samples_stacks)
		return NULL;
	TRY(add_stack_helper(plan, events, "context-switches"));

	struct error *error = add_wakeups(plan, events);

	if (error)
		log_debug("wakeups or their stacks are not recorded: %s", error->message);
	error_free(error);
	return NULL;
}

static struct error *add_event(struct recording *recording, struct perf_event_attr attr,
			       const char *name, const struct recorded_event **added)
{
	TRY(recording_add_event(recording, cursor_over(&attr, sizeof(attr), false),
				(struct cursor){}));

	struct recorded_event *event = *vec_last(&recording->events);

	event->name = name;
	recording_add_id(recording, event, FIRST_MADE_ID + event->index);
	*added = event;
	return NULL;
}

static struct error *add_made_events(struct wait_plan *plan, const struct perf_event_attr *switches,
				     bool sees_wakeups, struct recording *recording)
{
	const struct arch *arch = arch_find(host_machine(&(struct utsname){}));
	struct perf_event_attr attr = {
		.size = switches->size,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = SHARED_FIELDS | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_WEIGHT,
		.read_format = switches->read_format,
		.inherit = switches->inherit,
		.exclude_kernel = !plan->samples_stacks,
		.sample_id_all = true,
		.use_clockid = true,
		.clockid = plan->clock,
		.sample_max_stack = UNWIND_MAX_FRAMES,
	};

	TRY(add_event(recording, attr, BLOCKED_EVENT, &plan->blocked));
	if (sees_wakeups)
		TRY(add_event(recording, attr, WAKER_EVENT, &plan->waker));
	attr.sample_type = SHARED_FIELDS | PERF_SAMPLE_RAW | STACK_FIELDS;
	attr.sample_regs_user = UINT64_C(1) << arch->registers[arch->sp].sample_bit |
				UINT64_C(1) << arch->registers[arch->pc].sample_bit;
	attr.sample_stack_user = plan->stack_size;
	return add_event(recording, attr, "notes", &plan->notes);
}

struct error *wait_plan_describe(struct wait_plan *plan, const struct counters *counters,
				 struct recording *recording)
{
	const struct event_list *events = counters->events;
	const struct perf_event_attr *switches = &events->items[plan->first_helper].attr;
	bool sees_wakeups = false;

	plan->follows_forks = !plan->is_cgroup && (plan->follows_forks || switches->inherit);
	recording->events.items[0]->attr.context_switch = true;
	for (size_t i = plan->first_helper; i < events->count; i++)
		sees_wakeups |= events->items[i].cpu_wide_only;
	TRY(add_made_events(plan, switches, sees_wakeups, recording));
	for (size_t i = plan->first_helper; i < events->count; i++) {
		const struct event *event = &events->items[i];

		if (event->ring != RING_WAIT_STACKS)
			continue;
		TRY(add_event(recording, event->attr, event->name,
			      event->cpu_wide_only ? &plan->wakeups
			      : event->tracepoint  ? &plan->futex_calls
						   : &plan->stacks));
		vec_for_each(counter, &counters->all)
			if (counter->event == i)
				recording_add_id(recording, *vec_last(&recording->events),
						 counter->id);
	}
	return NULL;
}

void put_note(struct output *out, const struct wait_plan *plan, struct sample_id id,
	      const struct note *note, const struct user_stack *stack)
{
	size_t start = put_record_start(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	size_t size = stack ? stack->size : 0;

	put_u64(out, plan->notes->ids.items[0]);
	put_u64(out, 0);
	put_u32(out, (u32)id.pid);
	put_u32(out, (u32)id.tid);
	put_u64(out, id.time_ns);
	put_u64(out, 0);
	put_u32(out, sizeof(*note) + sizeof(u32));
	output_bytes(out, note, sizeof(*note));
	put_u32(out, 0);
	put_u64(out, stack ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE);
	/* The kernel numbers sp just before ip, on x86-64 and on arm64. */
	if (stack)
		output_bytes(out, (u64[]){ stack->sp, stack->ip }, 2 * sizeof(u64));
	put_u64(out, size);
	if (size) {
		output_bytes(out, stack->bytes, size);
		put_u64(out, size);
	}
	put_record_end(out, start);
}

struct note note_of(const struct record *sample)
{
	struct note note;

	memcpy(&note, sample->sample.raw, sizeof(note));
	return note;
}
