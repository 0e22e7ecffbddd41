#include "util/view/stat/ratios.h"

#include "util/base/text.h"
#include "util/stat/metrics.h"
#include "util/view/stat/lines.h"

#define COLUMN_WIDTH 20

static bool has_column(const struct stat_options *options, size_t index)
{
	return stat_event_has_line(options, index) &&
	       metric_ratio_unit(&options->events.items[index]);
}

bool stat_has_ratios(const struct stat_options *options)
{
	for (size_t i = 0; i < options->events.count; i++)
		if (has_column(options, i))
			return true;
	return false;
}

/* The unit, with the event's name where the unit alone would not say which column this is. */
static const char *heading_of(const struct stat_options *options, size_t index, struct arena *arena)
{
	const struct event *event = &options->events.items[index];
	const char *heading = metric_ratio_unit(event);
	bool needs_name = starts_with(heading, "of ");

	for (size_t i = 0; i < options->events.count && !needs_name; i++)
		needs_name = i != index && has_column(options, i) &&
			     !strcmp(metric_ratio_unit(&options->events.items[i]), heading);
	if (needs_name)
		heading = arena_printf(arena, "%s %s", event->name, heading);
	if (event->cgroup)
		heading = arena_printf(arena, "%s %s", heading, event->cgroup);
	return text_printable(arena, heading);
}

static void print_field(struct stat_view *view, const char *text, const char *heading)
{
	output_padded(&view->out, text,
		      view->separator ? 0 : (int)MAX(text_width(heading), COLUMN_WIDTH));
	output_str(&view->out, view->separator ?: " ");
}

void stat_print_ratio_headings(struct stat_view *view, const struct stat_table *table)
{
	CLEANUP(arena_deinit) struct arena arena = {};

	for (size_t i = 0; i < table->options->events.count; i++)
		if (has_column(table->options, i)) {
			const char *heading = heading_of(table->options, i, &arena);

			print_field(view, heading, heading);
		}
	output_char(&view->out, '\n');
}

static const char *value_of(const struct stat_view *view, const struct stat_table *table,
			    size_t index, size_t place, struct arena *arena)
{
	const struct cell *cell = stat_table_cell(table, index, place);
	struct metric metric = metric_of(table, index, place);
	bool is_text = stat_view_is_text(view);

	if (metric.unit)
		return arena_printf(arena, "%.*f%s", metric.decimals, metric.value,
				    is_text && metric.is_percent ? "%" : "");
	return is_text && cell->state && !cell_has_value(cell) ? stat_missing_text(cell->state)
							       : "";
}

static void print_row(struct stat_view *view, const struct stat_table *table, size_t place)
{
	CLEANUP(arena_deinit) struct arena arena = {};
	size_t columns = 0;

	stat_start_line(view, table, place);
	for (size_t i = 0; i < table->options->events.count; i++) {
		if (!has_column(table->options, i))
			continue;

		const char *heading = heading_of(table->options, i, &arena);
		const char *value = value_of(view, table, i, place, &arena);

		if (view->json) {
			output_str(&view->out, columns++ ? ", " : "");
			stat_print_json_string(&view->out, heading, value, "");
		} else {
			print_field(view, value, heading);
		}
	}
	output_str(&view->out, view->json ? "}\n" : "\n");
}

void stat_print_ratios(struct stat_view *view, const struct stat_table *table)
{
	for (size_t place = 0; place < table->places->labels.count; place++)
		print_row(view, table, place);
}
