#include "util/profile/filter.h"

#include <math.h>

#define OPTIONS struct filter
const struct option_spec task_filter_option_table[] = {
	OPT_VALUE('c', "comms", "name,...", comms, "only threads with these names"),
	OPT_VALUE(0, "pid", "pid,...", pids, "only these processes"),
	OPT_VALUE(0, "tid", "tid,...", tids, "only these threads"),
	OPT_CALL('C', "cpu", ARG_REQUIRED, "list", cpus, option_set_cpus,
		 "only these CPUs, as in 0-3,8"),
	OPT_VALUE(0, "time", "ranges", time,
		  "only these times: 'start,stop ...' in seconds, or 10%/2, or 0%-10%"),
	{},
};

const struct option_spec filter_option_table[] = {
	{ .group = task_filter_option_table },
	OPT_VALUE(0, "dsos", "object,...", dsos, "only samples in these objects"),
	OPT_VALUE('S', "symbols", "symbol,...", symbols, "only samples in these symbols"),
	{},
};

/* "START,STOP" in seconds. Either may be missing. */
static struct error *add_span(struct filter *filter, char *text)
{
	struct time_range range = { 0, UINT64_MAX };
	const char *start = strsep(&text, ",");

	if (*start)
		TRY(parse_duration(start, NSEC_PER_SEC, &range.first_ns));
	if (text && *text)
		TRY(parse_duration(text, NSEC_PER_SEC, &range.last_ns));
	if (range.first_ns > range.last_ns)
		return error_usage("%s,%s stops before it starts", start, text);
	vec_push(&filter->ranges, range);
	return NULL;
}

/* Spaces separate spans, except next to a comma. */
static struct error *add_spans(struct filter *filter, char *text)
{
	char *kept = text;

	for (const char *at = text; *at; at++)
		if (*at != ' ' || (at[strspn(at, " ")] != ',' && kept > text && kept[-1] != ','))
			*kept++ = *at;
	*kept = '\0';
	for (char *span; (span = strsep(&text, " "));)
		if (*span)
			TRY(add_span(filter, span));
	return NULL;
}

/* "FROM%-TO%", "WIDTH%/NUMBER" counting from 1, or "WIDTH%" for the first slice. */
static struct error *parse_slice(char *text, double *from, double *to)
{
	u64 number = 1;
	double width;

	if (strchr(text, '-')) {
		TRY(parse_percent(strsep(&text, "-"), from));
		TRY(parse_percent(text, to));
		return *from > *to ? error_usage("the slice stops before it starts") : NULL;
	}
	TRY(parse_percent(strsep(&text, "/"), &width));
	if (text)
		TRY(parse_u64(text, UINT32_MAX, &number));
	*from = width * ((double)number - 1);
	*to = MIN(width * (double)number, 100);
	if (!number || *from >= 100)
		return error_usage("there is no such slice; they count from 1");
	return NULL;
}

static struct error *add_slices(struct filter *filter, const struct recording *recording)
{
	CLEANUP(string_list_deinit) string_list slices = {};
	struct cursor times = recording->features[FEATURE_SAMPLE_TIME];
	u64 first_ns = cursor_u64(&times);
	u64 last_ns = cursor_u64(&times);

	if (!last_ns || last_ns < first_ns)
		return error_new("%s does not store the times of its first and last samples; "
				 "give 'start,stop' in seconds",
				 recording->name);

	long double percent_ns = (long double)(last_ns - first_ns) / 100;

	string_list_split(&slices, filter->time);
	vec_for_each(slice, &slices) {
		double from = 0;
		double to = 0;

		TRY(parse_slice(*slice, &from, &to));

		struct time_range range = { first_ns + (u64)roundl(from * percent_ns),
					    first_ns + (u64)roundl(to * percent_ns) };

		/* Neighbouring slices must not share a sample. */
		if (range.last_ns > range.first_ns && range.last_ns != last_ns)
			range.last_ns--;
		vec_push(&filter->ranges, range);
	}
	return NULL;
}

static int compare_ranges(const void *a, const void *b)
{
	const struct time_range *first = a;
	const struct time_range *second = b;

	return COMPARE(first->first_ns, second->first_ns);
}

struct error *filter_prepare(struct filter *filter, const struct recording *recording)
{
	if (filter->cpus.count && !recording_has_field(recording, PERF_SAMPLE_CPU))
		return error_new("the samples in %s have no CPU; record with --sample-cpu",
				 recording->name);
	if ((filter->pids.count || filter->tids.count || filter->comms.count) &&
	    !recording_has_field(recording, PERF_SAMPLE_TID))
		return error_new("the samples in %s have no thread ids", recording->name);
	if (!filter->time)
		return NULL;
	if (!recording_has_field(recording, PERF_SAMPLE_TIME))
		return error_new("the samples in %s have no times", recording->name);

	AUTO_FREE char *text = xstrdup(filter->time);

	TRY(error_context(strchr(text, '%') ? add_slices(filter, recording)
					    : add_spans(filter, text),
			  "--time"));
	vec_sort(&filter->ranges, compare_ranges);
	return NULL;
}

void filter_deinit(struct filter *filter)
{
	vec_deinit(&filter->ranges);
}

static bool keeps_number(const number_set *set, u32 number)
{
	return !set->count || number_set_has(set, number);
}

static bool keeps_name(const string_list *names, const char *name)
{
	vec_for_each(wanted, names)
		if (!strcmp(*wanted, name ?: "[unknown]"))
			return true;
	return !names->count;
}

bool filter_keeps_moment_slow(const struct filter *filter, const struct sample_id *id)
{
	if (!keeps_number(&filter->cpus, id->cpu))
		return false;
	vec_for_each(range, &filter->ranges)
		if (id->time_ns >= range->first_ns && id->time_ns <= range->last_ns)
			return true;
	return !filter->ranges.count;
}

bool filter_next_part(const struct filter *filter, u64 end_ns, struct kept_part *part)
{
	/* The ranges are in order, and may overlap. */
	while (part->next_range < MAX(filter->ranges.count, 1)) {
		struct time_range range = filter->ranges.count
						  ? filter->ranges.items[part->next_range]
						  : (struct time_range){ 0, UINT64_MAX };
		u64 from_ns = MAX(part->to_ns, range.first_ns);
		u64 to_ns = MIN(end_ns, range.last_ns);

		part->next_range++;
		if (from_ns < to_ns) {
			part->from_ns = from_ns;
			part->to_ns = to_ns;
			return true;
		}
	}
	return false;
}

u64 filter_kept_ns(const struct filter *filter, u64 start_ns, u64 end_ns, u32 cpu)
{
	u64 kept_ns = 0;

	if (!filter_keeps_cpu(filter, cpu))
		return 0;
	if (!filter->ranges.count)
		return end_ns - start_ns;
	for (struct kept_part part = { .to_ns = start_ns };
	     filter_next_part(filter, end_ns, &part);)
		kept_ns += part.to_ns - part.from_ns;
	return kept_ns;
}

bool filter_keeps_task(const struct filter *filter, const struct identity *identity)
{
	return keeps_number(&filter->pids, (u32)identity->pid) &&
	       keeps_number(&filter->tids, (u32)identity->tid) &&
	       keeps_name(&filter->comms, identity->comm);
}

bool filter_keeps_object(const struct filter *filter, const struct object *object)
{
	return keeps_name(&filter->dsos, object ? object->short_name : NULL) ||
	       (object && keeps_name(&filter->dsos, object->long_name));
}

bool filter_keeps_code(const struct filter *filter, const struct object *object,
		       const char *symbol_name)
{
	if (!filter_chooses_code(filter))
		return true;
	return keeps_name(&filter->symbols, symbol_name) &&
	       (!filter->symbol_part || strstr(symbol_name ?: "", filter->symbol_part)) &&
	       filter_keeps_object(filter, object);
}
