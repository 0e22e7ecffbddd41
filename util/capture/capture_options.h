/* What to sample and how: the options that every command that samples shares. */
#pragma once

#include "util/capture/sample_fields.h"
#include "util/event/control.h"
#include "util/event/target.h"

/* For -F max. */
#define HIGHEST_FREQUENCY UINT64_MAX

enum call_graph {
	/* DWARF, except for tracepoints that take every hit. */
	CALL_GRAPH_AUTO,
	CALL_GRAPH_FP,
	CALL_GRAPH_LBR,
	CALL_GRAPH_DWARF,
};

/* What --synth may leave out of the records for what was already running. */
enum {
	SYNTH_NAMES = 1,
	SYNTH_MAPS = 2,
	SYNTH_CGROUPS = 4,
	SYNTH_ALL = 7,
};

/* Zero means the default throughout. */
struct capture_options {
	struct event_list events;
	struct target target;
	/* One for each event in turn, or one for all. An empty name is no cgroup. */
	string_list cgroups;
	/* The name or number of a user, whose processes become the target. */
	const char *user;
	bool one_group;
	bool no_samples;
	bool strict_frequency;
	u64 frequency_hz;
	u64 period;
	bool call_chains;
	enum call_graph call_graph;
	u16 max_stack;
	/* The bytes of user stack that a sample copies. */
	u32 stack_size;
	bool keep_stacks;
	bool cmdlines;
	bool user_chains_only;
	bool kernel_chains_only;
	bool all_user;
	bool all_kernel;
	/* PERF_SAMPLE_BRANCH_* bits. */
	u64 branch_filter;
	struct sample_fields fields;
	bool namespaces;
	/* SYNTH_* bits. */
	u64 unsynthesized;
	bool data_addresses;
	bool sample_cpu;
	bool raw_samples;
	bool switch_events;
	bool off_cpu;
	bool all_waits;
	enum choice inherit;
	bool use_clock;
	s32 clock;
	u64 ring_size;
	/* For a command whose events need more than the usual. */
	u64 default_ring_size;
	/* Names and maps wait for the next drain, where waking for each would skew the result. */
	bool wakes_seldom;
	struct control_options control;
	/* NULL, or the name of what would be misread if its events were off for a while. */
	const char *unbroken_for;
	/* The sink cuts the records into parts: on SIGUSR2, and every `part_ns`. */
	bool has_parts;
	u64 part_ns;
};

/* For OPT_GROUP: what to sample; and that, with what only a recording can use. */
extern const struct option_spec sampling_option_table[];
extern const struct option_spec capture_option_table[];

void capture_options_deinit(struct capture_options *options);
