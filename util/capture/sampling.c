#include "util/capture/sampling.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "util/base/log.h"
#include "util/capture/raw_stacks.h"
#include "util/event/counters.h"
#include "util/event/event_options.h"
#include "util/event/event_parse.h"
#include "util/event/obstacle.h"
#include "util/unwind/unwind.h"

#define DEFAULT_FREQUENCY_HZ 4000
/* Leaves room, within a slowdown of 10%, for what the switches themselves cost. */
#define OFF_CPU_FREQUENCY_HZ 1000
#define DEFAULT_STACK_SIZE (32 << 10)
/* About what a sample holds besides its copy of the stack. */
#define SAMPLE_OVERHEAD 512
/* A ring must hold this much, since that is how long we may be kept from a CPU. */
#define RING_SPAN_MS 25
/* We are woken when this share of a ring of stacks is full. */
#define WAKEUP_SHARE 4

static u64 host_register_mask(void)
{
	struct utsname system = {};

	uname(&system);
	return unwind_register_mask(system.machine);
}

static u64 highest_frequency_hz(void)
{
	return (u64)kernel_setting("perf_event_max_sample_rate", DEFAULT_FREQUENCY_HZ);
}

static struct error *check_options(const struct capture_options *options)
{
	if (options->frequency_hz && options->period)
		return error_usage("give either -F or -c, not both");
	if ((options->call_graph == CALL_GRAPH_DWARF || options->keep_stacks) &&
	    !host_register_mask())
		return error_new(
			"stacks cannot be unwound on this architecture; use --call-graph fp");
	if (options->strict_frequency && options->frequency_hz != HIGHEST_FREQUENCY &&
	    options->frequency_hz > highest_frequency_hz())
		return error_new("-F %" PRIu64
				 " is above kernel.perf_event_max_sample_rate, which is %" PRIu64,
				 options->frequency_hz, highest_frequency_hz());
	if (options->all_user && options->all_kernel)
		return error_usage("give either --all-user or --all-kernel, not both");
	if (options->user_chains_only && options->kernel_chains_only)
		return error_usage(
			"give either --user-callchains or --kernel-callchains, not both");
	if (options->keep_stacks &&
	    (options->call_graph == CALL_GRAPH_FP || options->call_graph == CALL_GRAPH_LBR ||
	     options->kernel_chains_only))
		return error_usage(
			"--keep-stacks goes only with user stacks by -g or --call-graph dwarf");
	if (options->cgroups.count && target_has_tasks(&options->target))
		return error_usage("-G measures whole CPUs, and cannot be used with -p, -t or -u");
	return NULL;
}

static struct error *add_default_event(struct event_list *events)
{
	TRY(event_list_parse(events, "cycles:P"));
	vec_for_each(event, events) {
		event->name = event->pmu ? arena_printf(&events->arena, "%s/cycles/", event->pmu)
					 : "cycles";
		event->modifiers = NULL;
		event->is_default = true;
	}
	return NULL;
}

static struct error *join_in_one_group(struct event_list *events)
{
	vec_for_each(event, events) {
		if (event->group_position)
			return error_usage("give either --group or groups in braces, not both");
		event->group_position = (u32)(event - events->items);
		event->group_size = event->group_position ? 0 : (u32)events->count;
	}
	return NULL;
}

static u64 choose_frequency(u64 asked_hz)
{
	u64 limit_hz = highest_frequency_hz();

	if (asked_hz > limit_hz && asked_hz != HIGHEST_FREQUENCY)
		log_warning("sampling at %" PRIu64
			    " Hz, which is kernel.perf_event_max_sample_rate",
			    limit_hz);
	return MIN(asked_hz ?: DEFAULT_FREQUENCY_HZ, limit_hz);
}

static void set_rate(struct event *event, const struct capture_options *options, u64 frequency_hz)
{
	struct perf_event_attr *attr = &event->attr;
	bool has_hits = event->tracepoint || attr->type == PERF_TYPE_BREAKPOINT;

	if (options->no_samples)
		return;
	if (event->terms.frequency_hz) {
		attr->freq = true;
		attr->sample_freq = choose_frequency(event->terms.frequency_hz);
	} else if (event->terms.period || event->takes_every_hit) {
		attr->sample_period = event->terms.period ?: 1;
	} else {
		attr->freq = options->frequency_hz || (!options->period && !has_hits);
		attr->sample_period = attr->freq ? frequency_hz : options->period ?: 1;
	}
	/* With PERIOD, software events and tracepoints sample each hit, whatever the period. */
	if (attr->freq || (event->tracepoint && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static bool wants_stack_copy(const struct event *event, const struct capture_options *options)
{
	if (options->kernel_chains_only)
		return false;
	if (event->terms.call_chains == CHOICE_YES || event->terms.max_stack)
		return false;
	if (options->call_graph != CALL_GRAPH_AUTO || options->keep_stacks)
		return options->call_graph == CALL_GRAPH_DWARF || options->keep_stacks;
	/* A tracepoint can fire a million times a second, and no ring holds that many stacks. */
	return host_register_mask() && (!event->tracepoint || event->attr.freq);
}

static void set_chains(struct event *event, const struct capture_options *options)
{
	struct perf_event_attr *attr = &event->attr;

	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = event->terms.max_stack ?: options->max_stack;
	attr->exclude_callchain_kernel = options->user_chains_only || attr->exclude_kernel;
	attr->exclude_callchain_user = options->kernel_chains_only;
	if (!wants_stack_copy(event, options))
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = host_register_mask();
	attr->sample_stack_user = options->stack_size ?: DEFAULT_STACK_SIZE;
	attr->sample_max_stack = (u16)MIN(kernel_setting("perf_event_max_stack", 0), UINT16_MAX);
	/* Linux perf would show the kernel's user frames ahead of those that it unwinds. */
	attr->exclude_callchain_user = options->keep_stacks;
}

static struct error *set_contents(struct event *event, const struct capture_options *options)
{
	struct perf_event_attr *attr = &event->attr;

	if (options->all_user || options->all_kernel) {
		attr->exclude_kernel = options->all_user;
		attr->exclude_user = options->all_kernel;
		event->levels_chosen = true;
	}
	if (event->tracepoint || options->raw_samples)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (options->data_addresses)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	if (choice_or(event->terms.call_chains,
		      options->call_chains || options->keep_stacks || event->terms.max_stack))
		set_chains(event, options);
	if (options->branch_filter) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = options->branch_filter;
	}
	sample_fields_apply(&options->fields, attr);
	if (options->fields.user_registers && attr_copies_stack(attr) && !options->keep_stacks)
		return error_usage("unwinding drops the registers, so --user-regs needs "
				   "--call-graph fp or --keep-stacks");
	return NULL;
}

/* Only the leader samples, and its samples carry every member's count. */
static void set_leader_sampling(struct event *event)
{
	const struct event *leader = event - event->group_position;
	struct perf_event_attr *attr = &event->attr;

	attr->sample_type |= PERF_SAMPLE_READ;
	/* Inherited counters share their parent's id, so their counts could not be told apart. */
	attr->inherit = false;
	if (leader->group_size > 1)
		attr->read_format |= PERF_FORMAT_GROUP;
	if (event != leader) {
		attr->freq = false;
		attr->sample_period = 0;
	}
}

/* It sees every task and CPU that any event does, from the start, and wakes us for each record. */
static struct error *add_tracker(struct capture_options *options)
{
	TRY(event_list_parse(&options->events, "dummy:u"));

	struct perf_event_attr *attr = &vec_last(&options->events)->attr;

	vec_last(&options->events)->ring = RING_TRACKER;
	vec_last(&options->events)->is_helper = true;
	attr->sample_period = 1;
	attr->watermark = true;
	/* 0 is half the ring. */
	attr->wakeup_watermark = !options->wakes_seldom || options->cmdlines;
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = true;
	/* Linux perf finds unwind tables through the maps of data. */
	attr->mmap_data = options->data_addresses || options->keep_stacks;
	attr->namespaces = options->namespaces;
	attr->cgroup = options->fields.cgroup;
	attr->build_id = kernel_knows_flags((struct perf_event_attr){ .build_id = true });
	attr->ksymbol = kernel_knows_flags((struct perf_event_attr){ .ksymbol = true });
	return NULL;
}

static u64 shared_sample_type(const struct capture_options *options)
{
	u64 type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;

	if (options->sample_cpu || options->raw_samples || target_is_cpu_wide(&options->target))
		type |= PERF_SAMPLE_CPU;
	vec_for_each(event, &options->events)
		if (event->tracepoint)
			type |= PERF_SAMPLE_CPU;
	/* Attaching needs ids to tell a thread's counters apart; see overlap.h. */
	if (options->events.count > 1 || target_has_tasks(&options->target) ||
	    options->fields.identifier)
		type |= PERF_SAMPLE_IDENTIFIER;
	return type;
}

static void set_shared(struct capture_options *options, bool on_exec, u64 sample_type)
{
	const struct target *target = &options->target;
	bool counts_lost =
		kernel_knows_flags((struct perf_event_attr){ .read_format = PERF_FORMAT_LOST });

	for (size_t i = 0; i < options->events.count; i++) {
		struct event *event = &options->events.items[i];
		struct perf_event_attr *attr = &event->attr;
		bool starts_at_once = !options->control.starts_disabled || event->is_helper;

		attr->sample_type |= sample_type;
		attr->sample_id_all = true;
		attr->read_format = PERF_FORMAT_ID | (counts_lost ? PERF_FORMAT_LOST : 0);
		attr->inherit =
			choice_or(options->inherit, target->pids.count || !target->tids.count);
		attr->use_clockid = options->use_clock;
		attr->clockid = options->clock;
		/* The rest of a group runs whenever its leader does. */
		attr->disabled = !event->group_position;
		attr->enable_on_exec = attr->disabled && on_exec && starts_at_once;
		if (event_watches_cpus(event))
			attr->enable_on_exec = attr->inherit = false;
		if ((event - event->group_position)->sample_read)
			set_leader_sampling(event);
		event->starts_running = attr->inherit && target_has_tasks(target) && starts_at_once;
	}
}

struct error *sampling_configure(struct capture_options *options, bool on_exec,
				 struct wait_plan *waits)
{
	struct event_list *events = &options->events;

	TRY(check_options(options));
	options->off_cpu |= options->all_waits;
	if (options->off_cpu)
		TRY(wait_plan_imply(options));
	if (options->unbroken_for && options->control.turns_ns.count > 2)
		return error_usage("%s records one stretch of time, so -D takes only one range",
				   options->unbroken_for);
	if (!events->count)
		TRY(add_default_event(events));
	if (options->one_group)
		TRY(join_in_one_group(events));
	TRY(event_list_assign_cgroups(events, &options->cgroups));

	u64 frequency_hz = choose_frequency(options->frequency_hz
						    ?: options->off_cpu ? OFF_CPU_FREQUENCY_HZ
									: 0);

	vec_for_each(event, events) {
		set_rate(event, options, frequency_hz);
		TRY(set_contents(event, options));
	}
	events->items[0].attr.context_switch = options->switch_events && !options->off_cpu;
	if (options->off_cpu)
		TRY(wait_plan_add_events(waits, options,
					 options->stack_size ?: DEFAULT_STACK_SIZE));

	u64 sample_type = shared_sample_type(options);

	TRY(add_tracker(options));
	set_shared(options, on_exec, sample_type);
	return NULL;
}

bool sampling_copies_stacks(const struct capture_options *options)
{
	vec_for_each(event, &options->events)
		if (attr_copies_stack(&event->attr))
			return true;
	return false;
}

struct error *sampling_fit_rings(struct capture_options *options, size_t ring_size, u64 *lowered_hz)
{
	u64 bytes_per_tick = 0;

	vec_for_each(event, &options->events) {
		u64 size = event->attr.sample_stack_user + SAMPLE_OVERHEAD;

		if (attr_copies_stack(&event->attr) && size > ring_size)
			return error_new(
				"a ring buffer of %zu KiB cannot hold one copy of the stack\n"
				"Enlarge it with -m or ulimit -l, or use --call-graph dwarf,SIZE "
				"or fp",
				ring_size / 1024);
		if (attr_copies_stack(&event->attr) && event->attr.freq)
			bytes_per_tick += size;
	}

	u64 fitting_hz = MAX(ring_size * 1000 / (MAX(bytes_per_tick, 1) * RING_SPAN_MS), 1);

	vec_for_each(event, &options->events) {
		struct perf_event_attr *attr = &event->attr;

		if (event->ring == RING_TRACKER || event->ring == RING_BELL)
			continue;
		attr->watermark = true;
		attr->wakeup_watermark = (u32)(ring_size / WAKEUP_SHARE);
		if (attr_copies_stack(attr) && attr->freq && !options->frequency_hz &&
		    attr->sample_freq > fitting_hz)
			attr->sample_freq = *lowered_hz = fitting_hz;
	}
	return NULL;
}
