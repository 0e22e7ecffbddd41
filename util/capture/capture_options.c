#include "util/capture/capture_options.h"

#include <ctype.h>
#include <time.h>

#include "util/base/text.h"
#include "util/event/event_options.h"

#define MAX_RING_SIZE (UINT64_C(1) << 32)
/* The most whole words that the size of a record can count. */
#define MAX_STACK_SIZE (UINT16_MAX / sizeof(u64) * sizeof(u64))

struct keyword {
	const char *name;
	u64 value;
};

static const struct keyword clocks[] = {
	{ "monotonic", CLOCK_MONOTONIC },
	{ "mono", CLOCK_MONOTONIC },
	{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
	{ "raw", CLOCK_MONOTONIC_RAW },
	{ "realtime", CLOCK_REALTIME },
	{ "real", CLOCK_REALTIME },
	{ "boottime", CLOCK_BOOTTIME },
	{ "boot", CLOCK_BOOTTIME },
	{ "tai", CLOCK_TAI },
	{},
};

static const struct keyword branch_filters[] = {
	{ "u", PERF_SAMPLE_BRANCH_USER },
	{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	{ "hv", PERF_SAMPLE_BRANCH_HV },
	{ "any", PERF_SAMPLE_BRANCH_ANY },
	{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
	{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
	{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
	{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
	{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
	{ "cond", PERF_SAMPLE_BRANCH_COND },
	{ "stack", PERF_SAMPLE_BRANCH_CALL_STACK },
	{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
	{ "call", PERF_SAMPLE_BRANCH_CALL },
	{ "no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS },
	{ "no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES },
	{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
	{ "hw_index", PERF_SAMPLE_BRANCH_HW_INDEX },
	{ "priv", PERF_SAMPLE_BRANCH_PRIV_SAVE },
	{},
};

static const struct keyword call_graphs[] = {
	{ "fp", CALL_GRAPH_FP },
	{ "lbr", CALL_GRAPH_LBR },
	{ "dwarf", CALL_GRAPH_DWARF },
	{},
};

static const struct keyword synthesized[] = {
	{ "no", 0 },
	{ "task", SYNTH_NAMES },
	{ "mmap", SYNTH_NAMES | SYNTH_MAPS },
	{ "cgroup", SYNTH_CGROUPS },
	{ "all", SYNTH_ALL },
	{},
};

static struct error *parse_keyword(const struct keyword *keywords, const char *what,
				   const char *word, u64 *value)
{
	struct nearest nearest = { .word = word };

	for (; keywords->name; keywords++) {
		*value = keywords->value;
		if (!strcasecmp(word, keywords->name))
			return NULL;
		nearest_offer(&nearest, keywords->name);
	}

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "");

	return error_usage("unknown %s '%s'%s", what, word, suggestion);
}

static struct error *add_keywords(const struct keyword *keywords, const char *what,
				  const char *list, u64 *bits)
{
	CLEANUP(string_list_deinit) string_list words = {};

	TRY(option_set_strings(&words, list));
	vec_for_each(word, &words) {
		u64 bit;

		TRY(parse_keyword(keywords, what, *word, &bit));
		*bits |= bit;
	}
	return NULL;
}

static struct error *set_synthesized(void *field, const char *arg)
{
	u64 wanted = 0;

	TRY(add_keywords(synthesized, "kind of record", arg, &wanted));
	*(u64 *)field = SYNTH_ALL & ~wanted;
	return NULL;
}

static struct error *set_excludes_perf(void *field, const char *arg)
{
	struct event_list *events = field;

	if (!events->count)
		return error_usage("it must follow an -e");
	for (size_t i = events->last_option; i < events->count; i++)
		events->items[i].excludes_perf = true;
	return NULL;
}

static struct error *set_positive(void *field, const char *arg)
{
	TRY(parse_count(arg, INT64_MAX, field));
	return *(u64 *)field ? NULL : error_usage("it must be at least 1");
}

static struct error *set_frequency(void *field, const char *arg)
{
	*(u64 *)field = HIGHEST_FREQUENCY;
	if (strcasecmp(arg, "max") != 0)
		TRY(parse_frequency(arg, INT64_MAX, field));
	return *(u64 *)field ? NULL : error_usage("it must be at least 1");
}

static struct error *set_stack_size(struct capture_options *options, const char *arg)
{
	u64 size;

	TRY(parse_size(arg, &size));
	options->stack_size = (u32)ALIGN_UP(MIN(size, MAX_STACK_SIZE), sizeof(u64));
	return size ? NULL : error_usage("the size of the stack copy must be above 0");
}

static struct error *set_call_graph(void *field, const char *arg)
{
	CLEANUP(string_list_deinit) string_list words = {};
	struct capture_options *options = field;
	u64 max_stack = 0;
	u64 mode;

	TRY(option_set_strings(&words, arg));
	TRY(parse_keyword(call_graphs, "method", words.items[0], &mode));
	if (words.count > (mode == CALL_GRAPH_LBR ? 1U : 2U))
		return error_usage("'%s' is not dwarf[,SIZE], fp[,DEPTH] or lbr", arg);
	if (words.count > 1)
		TRY(mode == CALL_GRAPH_DWARF ? set_stack_size(options, words.items[1])
					     : parse_u64(words.items[1], UINT16_MAX, &max_stack));
	options->call_chains = true;
	options->call_graph = (enum call_graph)mode;
	options->max_stack = (u16)max_stack;
	if (mode == CALL_GRAPH_LBR)
		options->branch_filter = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					 PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS;
	else if (options->branch_filter & PERF_SAMPLE_BRANCH_CALL_STACK)
		options->branch_filter = 0;
	return NULL;
}

static struct error *set_branch_filter(void *field, const char *arg)
{
	u64 *filter = field;

	TRY(add_keywords(branch_filters, "kind of branch", arg ?: "any", filter));
	if (!(*filter & ~(u64)PERF_SAMPLE_BRANCH_PLM_ALL))
		*filter |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

static struct error *set_clock(void *field, const char *arg)
{
	struct capture_options *options = field;
	const char *name = strncasecmp(arg, "CLOCK_", 6) ? arg : arg + 6;
	u64 clock = 0;

	TRY(isdigit((u8)*arg) ? parse_u64(arg, INT32_MAX, &clock)
			      : parse_keyword(clocks, "clock", name, &clock));
	options->use_clock = true;
	options->clock = (s32)clock;
	for (const struct keyword *known = clocks; known->name; known++)
		if (known->value == clock)
			return NULL;
	return error_usage("the kernel cannot time samples by clock %s", arg);
}

/* A bare number counts pages. The kernel takes only powers of two. */
static struct error *set_ring_size(void *field, const char *arg)
{
	u64 page = (u64)getpagesize();
	bool in_pages = !arg[strspn(arg, "0123456789 ")];
	u64 *size = field;
	u64 wanted;

	TRY(parse_size(arg, &wanted));
	if (!wanted || wanted > MAX_RING_SIZE / (in_pages ? page : 1))
		return error_usage("a ring buffer takes from one page to 4 GiB");
	for (*size = page; *size < wanted * (in_pages ? page : 1);)
		*size *= 2;
	return NULL;
}

static const char *call_graph_method(size_t index)
{
	static const char *const methods[] = { "dwarf", "fp", "lbr" };

	return index < ARRAY_SIZE(methods) ? methods[index] : NULL;
}

#define OPTIONS struct capture_options
const struct option_spec sampling_option_table[] = {
	OPT_CALL('e', "event", ARG_REQUIRED, "events", events, option_set_events,
		 "what to sample; by default cycles, or else cpu-clock"),
	OPT_CALL(0, "filter", ARG_REQUIRED, "condition", events, option_set_filter,
		 "a condition on the fields of the last -e's tracepoints"),
	OPT_GROUP(target, target_option_table),
	OPT_CALL('G', "cgroup", ARG_REQUIRED, "names", cgroups, option_set_cgroups,
		 "measure only this cgroup, or one for each event"),
	OPT_CALL('i', NULL, ARG_NONE, NULL, inherit, option_set_no_inherit,
		 "the same as --no-inherit"),
	OPT_FLAG(0, "inherit", inherit, "follow new threads and processes; on, except with -t"),
	OPT_CALL('F', "freq", ARG_REQUIRED, "hz|max", frequency_hz, set_frequency,
		 "samples per second; by default 4000"),
	OPT_CALL('c', "count", ARG_REQUIRED, "n", period, set_positive,
		 "take a sample every n events instead"),
	OPT_FLAG('g', NULL, call_chains, "record call chains"),
	OPT_ACTION(0, "call-graph", ARG_REQUIRED, "dwarf[,size]|fp[,depth]|lbr", set_call_graph,
		   "record call chains by this method; by default dwarf,32K"),
	OPT_WORDS(call_graph_method),
	OPT_FLAG(0, "user-callchains", user_chains_only, "leave kernel frames out of call chains"),
	OPT_FLAG(0, "kernel-callchains", kernel_chains_only,
		 "leave user frames out of call chains"),
	OPT_FLAG(0, "all-user", all_user, "sample only user space"),
	OPT_FLAG(0, "all-kernel", all_kernel, "sample only the kernel"),
	OPT_CALL('m', "mmap-pages", ARG_REQUIRED, "pages|size", ring_size, set_ring_size,
		 "the size of each CPU's ring buffer, as in 128 or 16M"),
	{},
};

const struct option_spec capture_option_table[] = {
	{ .group = sampling_option_table },
	OPT_VALUE('u', "uid", "user", user, "measure this user's running processes"),
	OPT_CALL(0, "per-thread", ARG_NONE, NULL, inherit, option_set_no_inherit,
		 "the same as --no-inherit"),
	OPT_CALL(0, "exclude-perf", ARG_NONE, NULL, events, set_excludes_perf,
		 "leave perf's own samples out of the last -e"),
	OPT_FLAG(0, "group", one_group, "put all the events in one group"),
	OPT_FLAG(0, "strict-freq", strict_frequency, "fail if -F is above the kernel's limit"),
	OPT_FLAG('n', "no-samples", no_samples, "record only names, maps and the like"),
	OPT_FLAG(0, "keep-stacks", keep_stacks,
		 "store copies of the stack instead of unwinding them"),
	OPT_CALL('b', "branch-any", ARG_NONE, NULL, branch_filter, set_branch_filter,
		 "record the last branches taken"),
	OPT_CALL('j', "branch-filter", ARG_REQUIRED, "kinds", branch_filter, set_branch_filter,
		 "record the last branches of these kinds, as in any_call,u"),
	OPT_FLAG('d', "data", data_addresses, "record data addresses and data mappings"),
	OPT_GROUP(fields, sample_field_option_table),
	OPT_FLAG(0, "namespaces", namespaces, "record each task's namespaces"),
	OPT_CALL(0, "synth", ARG_REQUIRED, "no|task|mmap|cgroup|all", unsynthesized,
		 set_synthesized, "what to store of tasks that are already running"),
	OPT_FLAG(0, "cmdlines", cmdlines, "store the arguments of each process, secrets and all"),
	OPT_FLAG(0, "sample-cpu", sample_cpu, "record the CPU of each sample"),
	OPT_FLAG('R', "raw-samples", raw_samples, "record each event's raw data"),
	OPT_FLAG(0, "switch-events", switch_events, "record context switches"),
	OPT_FLAG(0, "latency", switch_events, "the same as --switch-events"),
	OPT_FLAG(0, "off-cpu", off_cpu, "also record where and why threads wait; implies -g"),
	OPT_FLAG(0, "all-waits", all_waits, "--off-cpu, sampling every switch whatever it costs"),
	OPT_ACTION('k', "clockid", ARG_REQUIRED, "clock", set_clock,
		   "time samples by mono, raw, real, boot or tai"),
	OPT_GROUP(control, control_option_table),
	{},
};

void capture_options_deinit(struct capture_options *options)
{
	options_release(capture_option_table, options);
	string_list_deinit(&options->cgroups);
	event_list_deinit(&options->events);
	control_options_deinit(&options->control);
}
