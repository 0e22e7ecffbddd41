#include "util/view/diff.h"

#include <math.h>

#include "util/base/text.h"
#include "util/view/json.h"

#define ROW_FORMAT "%c %11s %11s %11s %9s  %-22s %-8s  "
/* A larger percentage says no more than "infinite". */
#define MAX_RATIO 100

static const char *const verdict_names[] = {
	[CHANGE_NOISE] = "noise", [CHANGE_UNJUDGED] = "unjudged", [CHANGE_MORE] = "more",
	[CHANGE_LESS] = "less",	  [CHANGE_CAME] = "came",	  [CHANGE_WENT] = "went",
};

struct table_printer {
	struct output *out;
	const struct changes *changes;
	size_t object_width;
	struct arena arena;
};

static const char *format_period(struct table_printer *printer, double period, bool with_sign)
{
	bool is_time = printer->changes->event->is_time;

	return arena_printf(&printer->arena, with_sign ? "%+.*f" : "%.*f", is_time ? 2 : 0,
			    is_time ? period / NSEC_PER_MSEC : period);
}

static const char *format_ratio(struct table_printer *printer, double ratio)
{
	return ratio > MAX_RATIO ? "+inf"
				 : arena_printf(&printer->arena, "%+.1f%%", 100 * (ratio - 1));
}

static void print_names(struct table_printer *printer, const char *object, const char *name)
{
	output_str(printer->out, object);
	output_repeat(printer->out, ' ',
		      (long)printer->object_width - (long)text_width(object) + 2);
	output_printf(printer->out, "%s\n", name);
}

static void print_row(struct table_printer *printer, const struct change *change)
{
	const char *percent = !change->periods[SIDE_OLD] ? "new"
			      : !change->periods[SIDE_NEW]
				      ? "gone"
				      : format_ratio(printer, change->range.ratio);
	const char *interval = change->verdict == CHANGE_UNJUDGED || !change->periods[SIDE_OLD] ||
					       !change->periods[SIDE_NEW]
				       ? "-"
				       : arena_printf(&printer->arena, "[%s, %s]",
						      format_ratio(printer, change->range.low),
						      format_ratio(printer, change->range.high));

	output_printf(printer->out, ROW_FORMAT, ' ',
		      format_period(printer, change->periods[SIDE_OLD], false),
		      format_period(printer, change->periods[SIDE_NEW], false),
		      format_period(printer, change->difference, true), percent, interval,
		      verdict_names[change->verdict]);
	print_names(printer, change->object ?: "-", change->name ?: "[total]");
}

static void print_renames(struct output *out, const struct changes *changes)
{
	INTERN(const char *) told = {};

	vec_for_each(change, &changes->functions) {
		size_t count = told.count;

		if (change->old_object != change->object && intern(&told, change->object) == count)
			output_printf(out, "# Comparing %s with %s\n", change->old_object,
				      change->object);
	}
	intern_deinit(&told);
}

static void print_preface(struct table_printer *printer)
{
	const struct changes *changes = printer->changes;
	struct output *out = printer->out;

	output_printf(out, "# Event '%s', %s a run: %u old and %u new, of %.0f and %.0f samples\n",
		      changes->event->name, changes->event->is_time ? "milliseconds" : "events",
		      changes->run_counts[SIDE_OLD], changes->run_counts[SIDE_NEW],
		      changes->total.samples[SIDE_OLD], changes->total.samples[SIDE_NEW]);
	print_renames(out, changes);
	if (!changes->absolute)
		output_printf(
			out,
			"# Most code moved by %s. That is taken to be the machine and left out "
			"of each change;\n# --absolute keeps it in.\n",
			format_ratio(printer, changes->common_ratio));
	output_printf(out, "#\n" ROW_FORMAT, '#', "Old", "New", "Change", "Relative",
		      arena_printf(&printer->arena, "%d%% interval", CHANGES_CONFIDENCE_PERCENT),
		      "Verdict");
	print_names(printer, "Object", "Symbol");
}

static bool is_shown(const struct changes *changes, const struct change *change, double min_percent)
{
	return change_is_significant(change) || 100 * change_share(changes, change) >= min_percent;
}

static void print_table(struct output *out, const struct changes *changes, double min_percent)
{
	struct table_printer printer = { out, changes, strlen("Object"), {} };
	size_t significant = 0;
	size_t hidden = 0;

	vec_for_each(change, &changes->functions)
		if (is_shown(changes, change, min_percent))
			printer.object_width =
				MAX(printer.object_width, text_width(change->object));
	print_preface(&printer);
	vec_for_each(change, &changes->functions) {
		significant += change_is_significant(change);
		if (is_shown(changes, change, min_percent))
			print_row(&printer, change);
		else
			hidden++;
	}
	print_row(&printer, &changes->total);
	if (significant)
		output_printf(out, "#\n# Changed beyond the noise: %zu of", significant);
	else
		output_str(out, "#\n# No significant change in");
	output_printf(out, " %zu function%s", changes->functions.count,
		      changes->functions.count == 1 ? "" : "s");
	if (hidden)
		output_printf(out, " (%zu below %g%% not shown)", hidden, min_percent);
	output_char(out, '\n');
	arena_deinit(&printer.arena);
}

void diff_print_text(struct output *out, const changes_list *list, double min_percent)
{
	vec_for_each(changes, list) {
		output_str(out, changes == list->items ? "" : "\n");
		print_table(out, changes, min_percent);
	}
}

/* JSON has no infinity, so that is null. */
static void set_percent(json_object *object, const char *key, double ratio)
{
	if (isfinite(ratio))
		json_set_double(object, key, 100 * (ratio - 1));
	else
		json_object_object_add(object, key, NULL);
}

static json_object *change_json(const struct change *change)
{
	json_object *object = xcheck(json_object_new_object());

	if (change->name) {
		json_set_string(object, "symbol", change->name);
		json_set_string(object, "object", change->object);
		json_set_string(object, "old_object", change->old_object);
	}
	json_set_double(object, "old", change->periods[SIDE_OLD]);
	json_set_double(object, "new", change->periods[SIDE_NEW]);
	json_set_double(object, "old_samples", change->samples[SIDE_OLD]);
	json_set_double(object, "new_samples", change->samples[SIDE_NEW]);
	json_set_double(object, "change", change->difference);
	set_percent(object, "percent", change->range.ratio);
	set_percent(object, "low_percent", change->range.low);
	set_percent(object, "high_percent", change->range.high);
	json_set_string(object, "verdict", verdict_names[change->verdict]);
	json_set(object, "significant", json_object_new_boolean(change_is_significant(change)));
	return object;
}

void diff_print_json(struct output *out, const changes_list *list)
{
	json_object *document = xcheck(json_object_new_object());

	json_set_u64(document, "confidence_percent", CHANGES_CONFIDENCE_PERCENT);

	json_object *events = json_set(document, "events", json_object_new_array());

	vec_for_each(changes, list) {
		json_object *event = json_append(events, json_object_new_object());

		json_set_string(event, "event", changes->event->name);
		json_set_string(event, "unit", changes->event->is_time ? "ns" : "events");
		json_set_u64(event, "old_runs", changes->run_counts[SIDE_OLD]);
		json_set_u64(event, "new_runs", changes->run_counts[SIDE_NEW]);
		json_set(event, "absolute", json_object_new_boolean(changes->absolute));
		set_percent(event, "common_percent", changes->common_ratio);
		json_set(event, "total", change_json(&changes->total));

		json_object *functions = json_set(event, "functions", json_object_new_array());

		vec_for_each(change, &changes->functions)
			json_append(functions, change_json(change));
	}
	json_print(out, document);
}
