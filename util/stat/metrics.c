#include "util/stat/metrics.h"

/* A hybrid CPU's generic events have their PMU's type above this. */
#define GENERIC_CONFIG(event) ((event)->attr.config & PERF_HW_EVENT_MASK)

#define HARDWARE(event, base) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event, PERF_COUNT_HW_##base
#define LOAD_MISSES(cache)                                                                       \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_MISS << 16, \
		PERF_COUNT_HW_CACHE_##cache

/* Events that are shown against another of the same type. */
static const struct ratio {
	u32 type;
	u64 config;
	u64 base_config;
	const char *unit;
	int decimals;
	bool is_percent;
} ratios[] = {
	{ HARDWARE(INSTRUCTIONS, CPU_CYCLES), "insn per cycle", 2, false },
	{ HARDWARE(BRANCH_MISSES, BRANCH_INSTRUCTIONS), "of all branches", 2, true },
	{ HARDWARE(CACHE_MISSES, CACHE_REFERENCES), "of all cache refs", 2, true },
	{ HARDWARE(STALLED_CYCLES_FRONTEND, CPU_CYCLES), "frontend cycles idle", 2, true },
	{ HARDWARE(STALLED_CYCLES_BACKEND, CPU_CYCLES), "backend cycles idle", 2, true },
	{ LOAD_MISSES(L1D), "of all L1-dcache accesses", 2, true },
	{ LOAD_MISSES(L1I), "of all L1-icache accesses", 2, true },
	{ LOAD_MISSES(LL), "of all LL-cache accesses", 2, true },
	{ LOAD_MISSES(DTLB), "of all dTLB cache accesses", 2, true },
	{ LOAD_MISSES(ITLB), "of all iTLB cache accesses", 2, true },
};

static bool is_clock(const struct event *event)
{
	return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) ||
	       event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
}

double event_unit_scale(const struct event *event)
{
	if (is_clock(event))
		return 1.0 / NSEC_PER_MSEC;
	return event->scale > 0 ? event->scale : 1;
}

const char *event_unit(const struct event *event)
{
	if (event->tool)
		return "ns";
	return is_clock(event) ? "msec" : event->unit ?: "";
}

static bool is_base_of(const struct event *base, const struct event *event,
		       const struct ratio *ratio)
{
	const struct perf_event_attr *a = &base->attr;
	const struct perf_event_attr *b = &event->attr;

	return event_is(base, ratio->type, b->config - ratio->config + ratio->base_config) &&
	       a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel &&
	       a->exclude_host == b->exclude_host && a->exclude_guest == b->exclude_guest;
}

/* The count to divide by, or 0: the ratio's base or, without a ratio, a clock. */
static double find_base(const struct stat_table *table, const struct event *event, size_t place,
			const struct ratio *ratio)
{
	const struct event_list *events = &table->options->events;
	/* Events of one group were counted over the same time, so the search starts there. */
	size_t leader = (size_t)(event - events->items) - event->group_position;

	for (size_t step = 0; step < events->count; step++) {
		size_t i = (leader + step) % events->count;
		const struct event *base = &events->items[i];
		const struct cell *cell = stat_table_cell(table, i, place);

		if ((ratio ? is_base_of(base, event, ratio) : is_clock(base)) &&
		    cell_has_value(cell) && !strcmp(base->cgroup ?: "", event->cgroup ?: ""))
			return cell->value.mean;
	}
	return 0;
}

static struct metric quotient(double value, double base, struct metric metric)
{
	if (!(base > 0))
		return (struct metric){};
	metric.value = (metric.is_percent ? 100 : 1) * value / base;
	return metric;
}

static struct metric rate(double value, double clock_ns)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	struct metric metric = quotient(value * NSEC_PER_SEC, clock_ns,
					(struct metric){ .unit = units[0], .decimals = 3 });

	for (size_t i = 1; i < ARRAY_SIZE(units) && metric.value >= 1000; i++) {
		metric.value /= 1000;
		metric.unit = units[i];
	}
	return metric;
}

static const struct ratio *find_ratio(const struct event *event)
{
	for (const struct ratio *ratio = ratios; ratio < ratios + ARRAY_SIZE(ratios); ratio++)
		if (event->attr.type == ratio->type && GENERIC_CONFIG(event) == ratio->config)
			return ratio;
	return NULL;
}

static bool is_cycles(const struct event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE &&
	       GENERIC_CONFIG(event) == PERF_COUNT_HW_CPU_CYCLES;
}

const char *metric_ratio_unit(const struct event *event)
{
	const struct ratio *ratio = find_ratio(event);

	return ratio ? ratio->unit : is_cycles(event) ? "GHz" : NULL;
}

struct metric metric_of(const struct stat_table *table, size_t index, size_t place)
{
	const struct event *event = &table->options->events.items[index];
	const struct cell *cell = stat_table_cell(table, index, place);
	const struct ratio *ratio = find_ratio(event);
	double value = cell->value.mean;

	if (!cell_has_value(cell) || event->tool || event->unit)
		return (struct metric){};
	if (is_clock(event))
		return quotient(value, stat_table_elapsed_ns(table).mean,
				(struct metric){ .unit = "CPUs utilized", .decimals = 3 });
	if (ratio)
		return quotient(
			value, find_base(table, event, place, ratio),
			(struct metric){ ratio->unit, 0, ratio->decimals, ratio->is_percent });

	double clock_ns = find_base(table, event, place, NULL);

	if (is_cycles(event))
		return quotient(value, clock_ns, (struct metric){ .unit = "GHz", .decimals = 3 });
	return rate(value * event_unit_scale(event), clock_ns);
}
