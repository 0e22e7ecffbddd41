#include "util/view/stat/lines.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/event/obstacle.h"
#include "util/stat/metrics.h"
#include "util/view/json.h"

#define METRIC_WIDTH 35
#define TIME_WIDTH 16

struct line {

	const struct cell *cell;
	/* These three are safe to print. The cgroup is NULL without -G. */
	const char *name;
	const char *unit;
	const char *cgroup;
	double value;
	int decimals;
	struct metric metric;
	bool repeated;
	u64 running_ns;
	double running_percent;
};

static const struct split_style {
	const char *json_key;
	const char *prefix;
	/* Of the name in text. */
	int width;
	bool shows_cpu_count;
} split_styles[] = {
	[SPLIT_CPU] = { "cpu", "CPU", -7, false },   [SPLIT_CORE] = { "core", "", -15, true },
	[SPLIT_DIE] = { "die", "", -12, true },	     [SPLIT_SOCKET] = { "socket", "", -6, true },
	[SPLIT_THREAD] = { "thread", "", 0, false }, [SPLIT_NODE] = { "node", "", -6, true },
};

const char *stat_event_name(const struct event *event, enum cell_state state, struct arena *arena)
{
	const char *name = event->name;

	/* The counter was narrowed to user space, but rusage is not. */
	if (state == CELL_FROM_RUSAGE && ends_with(name, ":u"))
		name = arena_copy(arena, name, strlen(name) - strlen(":u"));
	return text_escape(arena, name);
}

const char *stat_missing_text(enum cell_state state)
{
	return state == CELL_UNSUPPORTED ? "<not supported>" : "<not counted>";
}

int stat_event_decimals(const struct event *event)
{
	double scale = event_unit_scale(event);

	return scale > floor(scale) ? 2 : 0;
}

void stat_print_notes(struct output *out, u32 states)
{
	if (states & 1U << CELL_FROM_RUSAGE)
		output_str(out, " Context switches are taken from the command's rusage.\n");
	if (states & 1U << CELL_HIDDEN)
		output_printf(out, " This user may not count what happens in the kernel.\n %s\n",
			      obstacle_of_denial(ACCESS_KERNEL).remedy);
	if (states & (1U << CELL_FROM_RUSAGE | 1U << CELL_HIDDEN))
		output_char(out, '\n');
}

static void print_text_place(struct output *out, const struct place_label *place,
			     enum stat_split split)
{
	const struct split_style *style = &split_styles[split];
	const char *name = place->name;

	if (split == SPLIT_THREAD) {
		const char *tid = strrchr(name, '-');

		output_repeat(out, ' ', 16 - (long)(text_width(name) - strlen(tid)));
		output_printf(out, "%.*s%-10s", (int)(tid - name), name, tid);
		return;
	}
	output_printf(out, "%s%*s ", style->prefix, style->width, name);
	if (style->shows_cpu_count)
		output_printf(out, "%4u ", place->cpu_count);
}

static void start_json(struct output *out, const struct stat_table *table,
		       const struct place_label *place)
{
	const struct split_style *style = &split_styles[table->options->split];

	output_char(out, '{');
	if (table->end_ns) {
		output_str(out, "\"interval\" : ");
		output_fixed(out, table->end_ns, 9, 0);
		output_str(out, ", ");
	}
	if (table->options->split)
		stat_print_json_string(out, style->json_key, place->name, ", ");
	if (style->shows_cpu_count)
		output_printf(out, "\"aggregate-number\" : %u, ", place->cpu_count);
}

void stat_start_line(struct stat_view *view, const struct stat_table *table, size_t place)
{
	const struct place_label *label = &table->places->labels.items[place];
	enum stat_split split = table->options->split;
	const char *separator = view->separator;
	struct output *out = &view->out;

	if (view->json) {
		start_json(out, table, label);
		return;
	}
	if (table->end_ns) {
		output_fixed(out, table->end_ns, 9, TIME_WIDTH);
		output_str(out, separator ?: " ");
	} else if (separator && view->marks_summary) {
		output_printf(out, "%*s%s", TIME_WIDTH, "summary", separator);
	}
	if (split && !separator)
		print_text_place(out, label, split);
	else if (split)
		output_printf(out, "%s%s%s", split_styles[split].prefix, label->name, separator);
	if (separator && split_styles[split].shows_cpu_count)
		output_printf(out, "%u%s", label->cpu_count, separator);
}

static void print_text_metric(struct output *out, const struct line *line)
{
	const struct metric *metric = &line->metric;
	char text[80] = "";

	if (line->cell->state == CELL_HIDDEN)
		snprintf(text, sizeof(text), "%7s # " STAT_HIDDEN_NOTE, "");
	else if (metric->unit && metric->decimals == 2)
		snprintf(text, sizeof(text), " # %7.2f%c %s", metric->value,
			 metric->is_percent ? '%' : ' ', metric->unit);
	else if (metric->unit)
		snprintf(text, sizeof(text), " # %8.3f %s", metric->value, metric->unit);
	output_padded(out, text, -METRIC_WIDTH);
}

static void print_text(struct output *out, const struct line *line)
{
	const struct cell *cell = line->cell;

	if (cell_has_value(cell))
		output_printf(out, "%'18.*f %-4s %-32s", line->decimals, line->value, line->unit,
			      line->name);
	else
		output_printf(out, "%18s %-4s %-25s", stat_missing_text(cell->state), line->unit,
			      line->name);
	if (line->cgroup)
		output_printf(out, " %s", line->cgroup);
	print_text_metric(out, line);
	if (line->repeated && tally_error_percent(&cell->value) > 0)
		output_printf(out, "  ( +-%6.2f%% )", tally_error_percent(&cell->value));
	if (cell->running_ns < cell->enabled_ns)
		output_printf(out, "  (%.2f%%)", line->running_percent);
	output_char(out, '\n');
}

static const char *metric_unit(const struct line *line)
{
	return line->cell->state == CELL_HIDDEN ? STAT_HIDDEN_NOTE : line->metric.unit ?: "";
}

static void print_csv(struct output *out, const struct line *line, const char *separator)
{
	if (cell_has_value(line->cell))
		output_printf(out, "%.*f", line->decimals, line->value);
	else
		output_str(out, stat_missing_text(line->cell->state));
	output_printf(out, "%s%s%s%s%s", separator, line->unit, separator, line->name, separator);
	if (line->cgroup)
		output_printf(out, "%s%s", line->cgroup, separator);
	if (line->repeated)
		output_printf(out, "%.2f%%%s", tally_error_percent(&line->cell->value), separator);
	output_printf(out, "%" PRIu64 "%s%.2f%s", line->running_ns, separator,
		      line->running_percent, separator);
	if (line->metric.unit)
		output_printf(out, "%.*f", line->metric.decimals, line->metric.value);
	output_printf(out, "%s%s\n", separator, metric_unit(line));
}

/* json-c has no style with Linux perf's spacing, so it only quotes the strings. */
static void print_quoted(struct output *out, const char *text, const char *end)
{
	json_object *string = xcheck(json_object_new_string(text));

	output_str(out, json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
	output_str(out, end);
	json_object_put(string);
}

void stat_print_json_string(struct output *out, const char *key, const char *text, const char *end)
{
	print_quoted(out, key, " : ");
	print_quoted(out, text, end);
}

static void print_json(struct output *out, const struct line *line)
{
	if (cell_has_value(line->cell))
		output_printf(out, "\"counter-value\" : \"%f\", ", line->value);
	else
		stat_print_json_string(out, "counter-value", stat_missing_text(line->cell->state),
				       ", ");
	stat_print_json_string(out, "unit", line->unit, ", ");
	stat_print_json_string(out, "event", line->name, ", ");
	if (line->cgroup)
		stat_print_json_string(out, "cgroup", line->cgroup, ", ");
	if (line->repeated)
		output_printf(out, "\"variance\" : %.2f, ",
			      tally_error_percent(&line->cell->value));
	output_printf(out,
		      "\"event-runtime\" : %" PRIu64
		      ", \"pcnt-running\" : %.2f, \"metric-value\" : %f, ",
		      line->running_ns, line->running_percent, line->metric.value);
	stat_print_json_string(out, "metric-unit", metric_unit(line), "}\n");
}

static void print_line(struct stat_view *view, const struct stat_table *table, size_t index,
		       size_t place)
{
	const struct event *event = &table->options->events.items[index];
	const struct cell *cell = stat_table_cell(table, index, place);
	CLEANUP(arena_deinit) struct arena arena = {};

	if (cell->state == CELL_ABSENT)
		return;

	struct line line = {

		.cell = cell,
		.name = stat_event_name(event, cell->state, &arena),
		.unit = text_escape(&arena, event_unit(event)),
		.cgroup = table->options->cgroups.count ? text_escape(&arena, event->cgroup ?: "")
							: NULL,
		.value = cell->value.mean * event_unit_scale(event),
		.decimals = stat_event_decimals(event),
		.metric = metric_of(table, index, place),
		.repeated = table->elapsed_ns.count > 1,
		.running_ns = cell->running_ns / table->elapsed_ns.count,
		.running_percent =
			cell->running_ns < cell->enabled_ns
				? 100.0 * (double)cell->running_ns / (double)cell->enabled_ns
				: 100,
	};

	if (event->generic_name && stat_view_is_text(view))
		line.name = arena_printf(&arena, "%s (%s)", line.name, event->generic_name);
	stat_start_line(view, table, place);
	if (view->json)
		print_json(&view->out, &line);
	else if (view->separator)
		print_csv(&view->out, &line, view->separator);
	else
		print_text(&view->out, &line);
}

/* The largest count comes first. Of all the system's threads, only those with one are shown. */
static void print_threads(struct stat_view *view, const struct stat_table *table, size_t event)
{
	bool whole_system = target_is_cpu_wide(&table->options->target);
	AUTO_VEC VEC(struct sort_item) order = {};

	for (size_t place = 0; place < table->places->labels.count; place++) {
		double count = stat_table_cell(table, event, place)->value.mean;

		if (count > 0 || !whole_system)
			vec_push(&order, { ~(u64)MIN(count, 0x1p63), place });
	}
	sort_by_key(order.items, order.count);
	vec_for_each(item, &order)
		print_line(view, table, event, item->value);
}

void stat_print_lines(struct stat_view *view, const struct stat_table *table)
{
	enum stat_split split = table->options->split;
	size_t events = table->options->events.count;
	size_t places = table->places->labels.count;

	if (split == SPLIT_THREAD)
		for (size_t event = 0; event < events; event++)
			print_threads(view, table, event);
	else if (split == SPLIT_CPU)
		for (size_t i = 0; i < events * places; i++)
			print_line(view, table, i / places, i % places);
	else
		for (size_t i = 0; i < events * places; i++)
			print_line(view, table, i % events, i / events);
}
