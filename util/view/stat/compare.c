#include <math.h>

#include "util/base/text.h"
#include "util/stat/metrics.h"
#include "util/view/stat/lines.h"

static const char *const verdict_names[] = {
	[VERDICT_INCONCLUSIVE] = "inconclusive",
	[VERDICT_EQUAL] = "equal",
	[VERDICT_LOWER] = "lower",
	[VERDICT_HIGHER] = "higher",
};

struct row {
	const struct contrast *contrast;
	/* Safe to print. */
	const char *name;
	const char *unit;
	const char *verdict;
	/* The medians, in the event's unit. */
	double a;
	double b;
	int decimals;
};

static void print_text_row(struct output *out, const struct row *row)
{
	const struct contrast *contrast = row->contrast;
	const struct ratio_estimate *estimate = &contrast->estimate;

	if (!contrast->pairs.count) {
		output_printf(out, "%16s %16s %-4s %s%s\n", row->verdict, row->verdict, row->unit,
			      row->name,
			      contrast->state == CELL_HIDDEN ? "  # " STAT_HIDDEN_NOTE : "");
		return;
	}
	output_printf(out, "%'16.*f %'16.*f %-4s %-22s %6.3f  [%5.3f, %5.3f]  ", row->decimals,
		      row->a, row->decimals, row->b, row->unit, row->name, estimate->ratio,
		      estimate->low, estimate->high);
	if (contrast->verdict >= VERDICT_LOWER)
		output_str(out, "B is ");
	if (contrast->verdict >= VERDICT_LOWER && isfinite(estimate->ratio))
		output_printf(out, "%.1f%% ", 100 * fabs(estimate->ratio - 1));
	output_printf(out, "%s\n", row->verdict);
}

static void print_csv_row(struct output *out, const struct row *row, const char *separator)
{
	const struct ratio_estimate *estimate = &row->contrast->estimate;
	const double numbers[] = { row->a, row->b, estimate->ratio, estimate->low, estimate->high };

	output_printf(out, "%s%s%s%s", row->name, separator, row->unit, separator);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (row->contrast->pairs.count)
			output_printf(out, "%f", numbers[i]);
		output_str(out, separator);
	}
	output_printf(out, "%zu%s%s\n", row->contrast->pairs.count, separator, row->verdict);
}

static void print_json_row(struct output *out, const struct row *row)
{
	static const char *const keys[] = { "a", "b", "ratio", "low", "high" };
	const struct ratio_estimate *estimate = &row->contrast->estimate;
	const double numbers[] = { row->a, row->b, estimate->ratio, estimate->low, estimate->high };

	output_char(out, '{');
	stat_print_json_string(out, "event", row->name, ", ");
	stat_print_json_string(out, "unit", row->unit, ", ");
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (row->contrast->pairs.count && isfinite(numbers[i]))
			output_printf(out, "\"%s\" : %f, ", keys[i], numbers[i]);
		else
			output_printf(out, "\"%s\" : null, ", keys[i]);
	output_printf(out, "\"pairs\" : %zu, ", row->contrast->pairs.count);
	stat_print_json_string(out, "verdict", row->verdict, "}\n");
}

static void print_row(struct stat_view *view, const struct event *event,
		      const struct contrast *contrast)
{
	CLEANUP(arena_deinit) struct arena arena = {};
	struct row row = {
		.contrast = contrast,
		.name = stat_event_name(event, contrast->state, &arena),
		.unit = text_escape(&arena, event_unit(event)),
		.verdict = contrast->pairs.count ? verdict_names[contrast->verdict]
						 : stat_missing_text(contrast->state),
		.a = contrast->medians.a * event_unit_scale(event),
		.b = contrast->medians.b * event_unit_scale(event),
		.decimals = stat_event_decimals(event),
	};

	if (view->json)
		print_json_row(&view->out, &row);
	else if (view->separator)
		print_csv_row(&view->out, &row, view->separator);
	else
		print_text_row(&view->out, &row);
}

static void print_title(struct output *out, const struct comparison *comparison)
{
	output_printf(out, "\n Performance counter comparison (%u pairs of runs):\n\n",
		      comparison->pair_count);
	for (size_t i = 0; i < ARRAY_SIZE(comparison->commands); i++) {
		output_printf(out, "   %c: ", "AB"[i]);
		output_text(out, comparison->commands[i]);
		output_char(out, '\n');
	}
	output_printf(out, "\n%16s %16s %-4s %-22s %6s  %d%% interval\n", "median A", "median B",
		      "unit", "event", "B/A", COMPARE_CONFIDENCE_PERCENT);
}

void stat_print_comparison(struct stat_view *view, const struct comparison *comparison)
{
	u32 states = 0;

	if (stat_view_is_text(view))
		print_title(&view->out, comparison);
	for (size_t i = 0; i < comparison->contrasts.count; i++) {
		if (comparison->contrasts.items[i].state == CELL_ABSENT)
			continue;
		print_row(view, &comparison->events->items[i], &comparison->contrasts.items[i]);
		states |= 1U << comparison->contrasts.items[i].state;
	}
	if (stat_view_is_text(view)) {
		output_char(&view->out, '\n');
		stat_print_notes(&view->out, states);
	}
}
