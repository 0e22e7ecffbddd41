#include "util/stat/meter.h"

static struct error *open_site(struct meter *meter, struct site site, pid_t command)
{
	const struct event_list *events = meter->counters.events;
	const number_set cpus = { .items = &site.cpu, .count = 1 };

	for (size_t i = 0; i < events->count; i += events->items[i].group_size)
		TRY(counters_open_group(&meter->counters, i, site.tid ?: command, &cpus));
	while (meter->gauges.count < meter->counters.all.count)
		vec_push(&meter->gauges, { .place = site.place });
	return NULL;
}

struct error *meter_open(struct meter *meter, struct event_list *events,
			 const struct places *places, pid_t command)
{
	counters_init(&meter->counters, events);
	meter->counters.only_counting = true;
	vec_for_each(site, &places->sites)
		TRY(open_site(meter, *site, command));
	return NULL;
}

void meter_deinit(struct meter *meter)
{
	counters_deinit(&meter->counters);
	vec_deinit(&meter->gauges);
}

struct turn {
	const struct event *events;
	const struct control_command *command;
	bool leaders;
};

static bool turn_counter(void *context, const struct counter *counter)
{
	const struct turn *turn = context;

	if (counter->leads == turn->leaders &&
	    control_names(turn->command, &turn->events[counter->event]))
		(turn->command->verb == CONTROL_ENABLE ? counter_enable : counter_disable)(counter);
	return false;
}

/* Members start before their leader and stop after it, so that a group runs as one. */
static void turn_groups(const struct meter *meter, const struct control_command *command)
{
	struct turn turn = { meter->counters.events->items, command,
			     command->verb != CONTROL_ENABLE };

	counters_visit(&meter->counters, 0, turn_counter, &turn);
	turn.leaders = !turn.leaders;
	counters_visit(&meter->counters, 0, turn_counter, &turn);
}

void meter_turn(const struct meter *meter, const struct control_command *command)
{
	turn_groups(meter, command);
	if (counters_await_forks(&meter->counters))
		turn_groups(meter, command);
}

void meter_stop(const struct meter *meter)
{
	turn_groups(meter, &(struct control_command){ .verb = CONTROL_DISABLE, .argument = "" });
}

void meter_rewind(struct meter *meter)
{
	vec_for_each(gauge, &meter->gauges)
		gauge->start = (struct count){};
}

static void add_count(struct cell *cell, struct count count, bool scaled)
{
	cell->state = MAX(cell->state, count.running_ns ? CELL_COUNTED : CELL_NOT_COUNTED);
	cell->value.mean += scaled ? count_scaled(count) : (double)count.value;
	cell->enabled_ns += count.enabled_ns;
	cell->running_ns += count.running_ns;
}

static bool is_software(const struct event *event, u64 config)
{
	return event_is(event, PERF_TYPE_SOFTWARE, config);
}

/* The event was narrowed to user space, where it cannot happen. */
static bool is_hidden(const struct event *event)
{
	if (!event->attr.exclude_kernel || event->levels_chosen)
		return false;
	/* System calls are traced with the registers of their caller. */
	if (event->tracepoint)
		return strcmp(event->system, "syscalls") != 0;
	return is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       is_software(event, PERF_COUNT_SW_CGROUP_SWITCHES);
}

static u64 timeval_ns(struct timeval time)
{
	return (u64)time.tv_sec * NSEC_PER_SEC + (u64)time.tv_usec * NSEC_PER_USEC;
}

static struct cell tool_cell(const struct stat_table *table, enum tool_event tool)
{
	u64 ns = tool == TOOL_USER_TIME ? table->user_ns : table->system_ns;

	if (tool == TOOL_DURATION_TIME)
		ns = table->elapsed_ns.items[0];
	else if (!table->has_usage)
		return (struct cell){ .state = CELL_NOT_COUNTED };
	return (struct cell){ CELL_COUNTED, { .mean = (double)ns }, ns, ns };
}

static void complete_event(struct stat_table *table, size_t index, const struct rusage *usage)
{
	const struct event *event = &table->options->events.items[index];
	bool from_rusage =
		usage && event->attr.inherit && is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES);

	for (size_t place = 0; place < table->places->labels.count; place++) {
		struct cell *cell = stat_table_cell(table, index, place);

		if (event->tool && !place) {
			*cell = tool_cell(table, event->tool);
		} else if (event->unsupported) {
			cell->state = CELL_UNSUPPORTED;
		} else if (cell->state && !(cell->value.mean > 0) && is_hidden(event)) {
			cell->state = from_rusage ? CELL_FROM_RUSAGE : CELL_HIDDEN;
			if (from_rusage)
				cell->value.mean = (double)(usage->ru_nvcsw + usage->ru_nivcsw);
		} else if (!cell->state && !table->options->split) {
			cell->state = CELL_NOT_COUNTED;
		}
	}
}

/* It counts on one kind of core, but is enabled while its tasks are on the others too. */
static bool sees_part_of_tasks(const struct stat_options *options, const struct event *event)
{
	return event->cpus.count && !event->cpu_wide_only &&
	       (!target_is_cpu_wide(&options->target) || options->split == SPLIT_THREAD);
}

static bool is_other_cores_twin(const struct event *a, const struct event *b)
{
	return b->cpus.count && a->cpus.items[0] != b->cpus.items[0] &&
	       a->attr.type == b->attr.type &&
	       !((a->attr.config ^ b->attr.config) & PERF_HW_EVENT_MASK) &&
	       a->attr.exclude_user == b->attr.exclude_user &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel;
}

/* Only the time in which none of the twins ran was lost to taking turns. */
static void scale_with_twins(struct stat_table *table, size_t index, size_t place)
{
	const struct event_list *events = &table->options->events;
	struct cell *cell = stat_table_cell(table, index, place);
	struct count all = { (u64)cell->value.mean, cell->enabled_ns, cell->running_ns };
	bool has_twin = false;

	for (size_t i = 0; i < events->count; i++)
		if (is_other_cores_twin(&events->items[index], &events->items[i])) {
			all.running_ns += stat_table_cell(table, i, place)->running_ns;
			has_twin = true;
		}
	if (has_twin)
		cell->value.mean = count_scaled(all);
}

static bool take_count(void *context, const struct counter *counter)
{
	struct meter *meter = context;

	meter->gauges.items[counter - meter->counters.all.items].now = counter_read(counter);
	return false;
}

static void merge_event(struct stat_table *table, size_t index)
{
	const struct stat_options *options = table->options;
	bool share_time = sees_part_of_tasks(options, &options->events.items[index]);

	for (size_t place = 0; place < table->places->labels.count; place++) {
		struct cell *cell = stat_table_cell(table, index, place);
		struct cell *sum = stat_table_cell(table, options->merged_into.items[index], place);

		sum->state = MAX(sum->state, cell->state);
		sum->value.mean += cell->value.mean;
		sum->running_ns += cell->running_ns;
		sum->enabled_ns = share_time ? MAX(sum->enabled_ns, cell->enabled_ns)
					     : sum->enabled_ns + cell->enabled_ns;
		*cell = (struct cell){};
	}
}

void meter_read(struct meter *meter, u64 elapsed_ns, const struct rusage *usage,
		struct stat_table *table)
{
	const struct stat_options *options = table->options;
	const struct event *events = options->events.items;
	bool scaled = choice_or(options->scale, true);

	stat_table_clear(table);
	vec_push(&table->elapsed_ns, elapsed_ns);
	if (usage) {
		table->has_usage = true;
		table->user_ns = timeval_ns(usage->ru_utime);
		table->system_ns = timeval_ns(usage->ru_stime);
	}
	counters_visit(&meter->counters, 0, take_count, meter);
	for (size_t i = 0; i < meter->gauges.count; i++) {
		const struct counter *counter = &meter->counters.all.items[i];
		struct gauge *gauge = &meter->gauges.items[i];
		struct count now = gauge->now;

		/* A pinned event that lost its counter can no longer be read. */
		if (!now.enabled_ns)
			now = gauge->last;
		add_count(stat_table_cell(table, counter->event, gauge->place),
			  count_since(now, gauge->start),
			  scaled && !sees_part_of_tasks(options, &events[counter->event]));
		gauge->start = gauge->last = now;
	}
	for (size_t i = 0; i < options->events.count; i++) {
		complete_event(table, i, usage);
		if (scaled && sees_part_of_tasks(options, &events[i]))
			for (size_t place = 0; place < table->places->labels.count; place++)
				scale_with_twins(table, i, place);
	}
	for (size_t i = 0; i < options->events.count; i++)
		if (!stat_event_has_line(options, i))
			merge_event(table, i);
}
