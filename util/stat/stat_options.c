#include "util/stat/stat_options.h"

#include "util/event/counts.h"
#include "util/event/event_options.h"
#include "util/event/event_parse.h"
#include "util/stat/arrange.h"

#define USUAL_HARDWARE_EVENTS "cycles,instructions,branches,branch-misses"
#define USUAL_EVENTS "context-switches,cpu-migrations,page-faults," USUAL_HARDWARE_EVENTS

/* What each -d adds. */
static const char *const detail_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
	 "iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static struct error *set_detail(void *field, const char *arg)
{
	*(u32 *)field = arg == OPTION_NEGATED ? 0 : *(u32 *)field + 1;
	return NULL;
}

static struct error *set_period(void *field, const char *arg)
{
	TRY(option_set_milliseconds(field, arg));
	return *(u64 *)field < NSEC_PER_MSEC ? error_usage("it must be at least 1 ms") : NULL;
}

#define SPLIT_SETTER(name, split)                                                         \
	static struct error *name(void *field, const char *arg)                           \
	{                                                                                 \
		*(enum stat_split *)field = arg == OPTION_NEGATED ? SPLIT_NONE : (split); \
		return NULL;                                                              \
	}
SPLIT_SETTER(split_by_cpu, SPLIT_CPU)
SPLIT_SETTER(split_by_core, SPLIT_CORE)
SPLIT_SETTER(split_by_die, SPLIT_DIE)
SPLIT_SETTER(split_by_socket, SPLIT_SOCKET)
SPLIT_SETTER(split_by_node, SPLIT_NODE)
SPLIT_SETTER(split_by_thread, SPLIT_THREAD)

#define OPTIONS struct stat_options
#define OPT_SPLIT(letter, name, setter, help) \
	OPT_CALL(letter, name, ARG_NONE, NULL, split, setter, help)
const struct option_spec stat_option_table[] = {
	OPT_CALL('e', "event", ARG_REQUIRED, "events", events, option_set_events, "what to count"),
	OPT_CALL(0, "filter", ARG_REQUIRED, "condition", events, option_set_filter,
		 "a condition on the fields of the last -e's tracepoints"),
	OPT_CALL('d', "detailed", ARG_NONE, NULL, detail, set_detail,
		 "add cache events; up to three times for more"),
	OPT_FLAG('n', "null", no_events, "count nothing, and only take the time"),
	OPT_FLAG(0, "all-user", all_user, "count only user space"),
	OPT_FLAG(0, "all-kernel", all_kernel, "count only the kernel"),
	OPT_FLAG(0, "scale", scale, "scale up events that took turns on the PMU; on"),
	OPT_FLAG('g', "group", one_group, "put all events in one group"),
	OPT_FLAG(0, "no-merge", no_merge, "show each PMU that an event's name stands for"),
	OPT_FLAG(0, "hybrid-merge", hybrid_merge, "add up the kinds of core of a hybrid CPU"),
	OPT_VALUE(0, "cputype", "kind", cputype, "count on one kind of core, such as core or atom"),
	OPT_GROUP(target, target_option_table),
	OPT_CALL('G', "cgroup", ARG_REQUIRED, "names", cgroups, option_set_cgroups,
		 "measure only this cgroup, or one for each event"),
	OPT_VALUE(0, "for-each-cgroup", "names", cgroup_patterns,
		  "count every event in each of these cgroups, or patterns"),
	OPT_CALL('i', NULL, ARG_NONE, NULL, inherit, option_set_no_inherit,
		 "the same as --no-inherit"),
	OPT_FLAG(0, "inherit", inherit, "follow new threads and processes; on"),
	OPT_SPLIT('A', "no-aggr", split_by_cpu, "show each CPU"),
	OPT_SPLIT(0, "per-core", split_by_core, "show each core"),
	OPT_SPLIT(0, "per-die", split_by_die, "show each die"),
	OPT_SPLIT(0, "per-socket", split_by_socket, "show each socket"),
	OPT_SPLIT(0, "per-node", split_by_node, "show each NUMA node"),
	OPT_SPLIT(0, "per-thread", split_by_thread, "show each running thread"),
	OPT_GROUP(control, control_option_table),
	OPT_CALL(0, "timeout", ARG_REQUIRED, "ms", timeout_ns, set_period,
		 "stop after counting this long"),
	OPT_CALL('I', "interval-print", ARG_REQUIRED, "ms", interval_ns, set_period,
		 "print the counts of each such interval"),
	OPT_VALUE(0, "interval-count", "n", interval_count, "stop after this many intervals"),
	OPT_FLAG(0, "summary", summary, "with -I, print the totals too"),
	OPT_FLAG('S', "sync", sync, "call sync before each run"),
	OPT_VALUE(0, "pre", "command", pre, "a shell command to run before each run"),
	OPT_VALUE(0, "post", "command", post, "a shell command to run after each run"),
	{},
};

static bool has_cgroups(const struct stat_options *options)
{
	return options->cgroups.count || options->cgroup_patterns.count;
}

static struct error *check_options(const struct stat_options *options)
{
	const struct target *target = &options->target;

	if (options->all_user && options->all_kernel)
		return error_usage("give either --all-user or --all-kernel, not both");
	if (options->no_events &&
	    (options->events.count || options->detail || options->interval_ns))
		return error_usage("-n counts nothing, and cannot be used with -e, -d or -I");
	if (options->interval_count && !options->interval_ns)
		return error_usage("--interval-count needs -I");
	if (options->cgroups.count && options->cgroup_patterns.count)
		return error_usage("give either -G or --for-each-cgroup, not both");
	if (target_has_tasks(target) && (has_cgroups(options) || target->cpus.count))
		return error_usage("-G, --for-each-cgroup and -C measure whole CPUs, and cannot be "
				   "used with -p or -t");
	if (options->split != SPLIT_THREAD)
		return options->split && !target_is_cpu_wide(target)
			       ? error_usage(
					 "-A, --per-core, --per-die, --per-socket and --per-node "
					 "need -a or -C")
			       : NULL;
	if (stat_counts_command(options) || has_cgroups(options) || target->cpus.count)
		return error_usage("--per-thread needs -p, -t or -a, without -G or -C");
	return NULL;
}

static struct error *add_default_events(struct stat_options *options)
{
	if (!options->events.count && !options->no_events)
		TRY(event_list_parse(&options->events, target_is_cpu_wide(&options->target)
							       ? "cpu-clock," USUAL_EVENTS
							       : "task-clock," USUAL_EVENTS));
	for (size_t i = 0; i < MIN(options->detail, ARRAY_SIZE(detail_events)); i++)
		TRY(event_list_parse(&options->events, detail_events[i]));
	vec_for_each(event, &options->events)
		if (event->tool == TOOL_DURATION_TIME)
			return NULL;
	return options->needs_duration ? event_list_parse(&options->events, "duration_time") : NULL;
}

static void configure(struct event *event, const struct stat_options *options)
{
	struct perf_event_attr *attr = &event->attr;

	attr->read_format = COUNT_READ_FORMAT;
	attr->sample_period = attr->freq = 0;
	/* Members too, since any of them leads once those before it prove unsupported. */
	attr->disabled = true;
	attr->enable_on_exec = stat_counts_command(options) && !options->control.starts_disabled;
	/* Whole CPUs have no children, and all threads are opened one by one. */
	attr->inherit = choice_or(options->inherit, true) && !target_is_cpu_wide(&options->target);
	if ((options->all_user || options->all_kernel) && !event->levels_chosen) {
		attr->exclude_kernel = options->all_user;
		attr->exclude_user = options->all_kernel;
		attr->exclude_hv = event->levels_chosen = true;
	}
}

struct error *stat_options_settle(struct stat_options *options, bool has_command)
{
	bool needs_cpus = !has_command || has_cgroups(options);
	bool all_cpu_wide = options->events.count;

	vec_for_each(event, &options->events)
		all_cpu_wide &= event->cpu_wide_only;
	options->target.all_cpus |= needs_cpus || all_cpu_wide;
	TRY(check_options(options));
	TRY(add_default_events(options));
	TRY(stat_arrange_events(options));
	vec_for_each(event, &options->events)
		configure(event, options);
	return NULL;
}

void stat_options_deinit(struct stat_options *options)
{
	options_release(stat_option_table, options);
	string_list_deinit(&options->cgroups);
	control_options_deinit(&options->control);
	vec_deinit(&options->merged_into);
	event_list_deinit(&options->events);
}
