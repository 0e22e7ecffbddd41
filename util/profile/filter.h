/* Which samples a view shows. An empty list keeps everything. */
#pragma once

#include "util/base/options.h"
#include "util/task/tasks.h"

/* Both ends are inside the range. */
struct time_range {
	u64 first_ns;
	u64 last_ns;
};

struct filter {
	string_list comms;
	string_list dsos;
	string_list symbols;
	/* Text that the symbol's name must hold, or NULL. Only for views of a profile. */
	const char *symbol_part;
	number_set pids;
	number_set tids;
	number_set cpus;
	const char *time;
	/* Set by filter_prepare. */
	VEC(struct time_range) ranges;
};

/* -c/--comms, --pid, --tid, -C/--cpu and --time. */
extern const struct option_spec task_filter_option_table[];
/* Those, with --dsos and -S/--symbols. */
extern const struct option_spec filter_option_table[];

/* Parses `time`, and fails if the recording lacks a field that the filter needs. */
MUST_CHECK struct error *filter_prepare(struct filter *filter, const struct recording *recording);
/* Frees `ranges`. The lists go with the rest of the options, in options_release. */
void filter_deinit(struct filter *filter);

bool filter_keeps_moment_slow(const struct filter *filter, const struct sample_id *id);

static inline bool filter_keeps_cpu(const struct filter *filter, u32 cpu)
{
	return !filter->cpus.count || number_set_has(&filter->cpus, cpu);
}

/* By time and CPU. */
static inline bool filter_keeps_moment(const struct filter *filter, const struct sample_id *id)
{
	return LIKELY(!filter->ranges.count && !filter->cpus.count) ||
	       filter_keeps_moment_slow(filter, id);
}

/* A part of a stretch of time. Before the first, `to_ns` is the start and the rest is 0. */
struct kept_part {
	u64 from_ns;
	u64 to_ns;
	size_t next_range;
};

/* Steps through the parts that the ranges keep, which are not empty and do not overlap. */
bool filter_next_part(const struct filter *filter, u64 end_ns, struct kept_part *part);
/* How much of a stretch of time on a CPU it keeps. */
u64 filter_kept_ns(const struct filter *filter, u64 start_ns, u64 end_ns, u32 cpu);
/* By name, pid and tid. */
bool filter_keeps_task(const struct filter *filter, const struct identity *identity);
/* `object` may be NULL. */
bool filter_keeps_object(const struct filter *filter, const struct object *object);

static inline bool filter_chooses_code(const struct filter *filter)
{
	return filter->dsos.count || filter->symbols.count || filter->symbol_part;
}

/* By object, under its short or long name, and by symbol. Either is NULL when it is unknown. */
bool filter_keeps_code(const struct filter *filter, const struct object *object,
		       const char *symbol_name);
