#include "util/view/stat/stat.h"

#include <math.h>

#include "util/view/stat/lines.h"
#include "util/view/stat/ratios.h"

#define INTERVALS_PER_HEADING 25
/* A run's bar has a mark for each such share by which it is off the mean. */
#define BAR_STEP 0.05
#define LONGEST_BAR 40
#define CLEAR_SCREEN "\033[H\033[2J"

/* What stands over the places: in text with intervals, and in CSV. */
static const struct place_heading {
	const char *text;
	const char *field;
	bool has_cpu_count;
} place_headings[] = {
	[SPLIT_NONE] = { "", NULL, false },
	[SPLIT_CPU] = { " CPU       ", "cpu", false },
	[SPLIT_CORE] = { " core            cpus", "core", true },
	[SPLIT_DIE] = { " die          cpus", "die", true },
	[SPLIT_SOCKET] = { " socket cpus", "socket", true },
	[SPLIT_NODE] = { " node   cpus", "node", true },
	[SPLIT_THREAD] = { "             comm-pid     ", "comm-pid", false },
};

static void print_numbers(struct output *out, const char *before, const number_set *numbers,
			  bool as_ranges)
{
	output_str(out, before);
	for (size_t i = 0; i < numbers->count; i++) {
		size_t first = i;

		while (as_ranges && i + 1 < numbers->count &&
		       numbers->items[i + 1] == numbers->items[i] + 1)
			i++;
		output_printf(out, "%s%u", first ? "," : "", numbers->items[first]);
		if (i > first)
			output_printf(out, "-%u", numbers->items[i]);
	}
}

static void print_title(struct output *out, const struct stat_table *table, char **command)
{
	const struct target *target = &table->options->target;

	output_str(out, "\n Performance counter stats for ");
	if (target->pids.count)
		print_numbers(out, "process id '", &target->pids, false);
	else if (target->tids.count)
		print_numbers(out, "thread id '", &target->tids, false);
	else if (target->cpus.count)
		print_numbers(out, "'CPU(s) ", &target->cpus, true);
	else if (target->all_cpus)
		output_str(out, "'system wide");
	else
		for (char **word = command; *word; word++) {
			output_char(out, word == command ? '\'' : ' ');
			output_text(out, *word);
		}
	output_char(out, '\'');
	if (table->elapsed_ns.count > 1)
		output_printf(out, " (%zu runs)", table->elapsed_ns.count);
	output_str(out, ":\n\n");
}

static void print_run_table(struct output *out, const struct stat_table *table, double mean,
			    int decimals)
{
	int indent = 16 - decimals;

	output_printf(out, "%*s# Table of individual measurements:\n", indent, "");
	vec_for_each(elapsed_ns, &table->elapsed_ns) {
		double seconds = (double)*elapsed_ns / NSEC_PER_SEC;

		output_printf(out, " %17.*f (%+.*f) ", decimals, seconds, decimals, seconds - mean);
		output_repeat(
			out, '#',
			(long)fmin(1 + fabs(seconds - mean) / seconds / BAR_STEP, LONGEST_BAR));
		output_char(out, '\n');
	}
	output_printf(out, "\n%*s# Final result:\n", indent, "");
}

static void print_mean_time(struct stat_view *view, const struct stat_table *table)
{
	struct tally elapsed_ns = stat_table_elapsed_ns(table);
	double mean = elapsed_ns.mean / NSEC_PER_SEC;
	double error = tally_standard_error(&elapsed_ns) / NSEC_PER_SEC;
	/* Three digits of the error. */
	int decimals = (int)fmax(0, fmin(ceil(-log10(error)) + 2, 9));

	if (view->run_table)
		print_run_table(&view->out, table, mean, decimals);
	output_printf(&view->out, " %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n", decimals,
		      mean, decimals, error, tally_error_percent(&elapsed_ns));
}

static void print_seconds(struct output *out, u64 time_ns, const char *what)
{
	output_fixed(out, time_ns, 9, 18);
	output_printf(out, " seconds %s\n", what);
}

static void print_times(struct stat_view *view, const struct stat_table *table)
{
	struct output *out = &view->out;

	if (table->elapsed_ns.count > 1) {
		print_mean_time(view, table);
		return;
	}
	print_seconds(out, table->elapsed_ns.items[0], "time elapsed");
	if (table->has_usage) {
		output_char(out, '\n');
		print_seconds(out, table->user_ns, "user");
		print_seconds(out, table->system_ns, "sys");
		output_char(out, '\n');
	}
}

static void print_headings(struct stat_view *view, const struct stat_table *table)
{
	const struct place_heading *place = &place_headings[table->options->split];
	const char *separator = view->separator;
	struct output *out = &view->out;

	if (!separator && table->end_ns) {
		output_printf(out, "#           time%s %s", place->text,
			      view->metric_only ? "" : "            counts unit events\n");
	} else if (!separator) {
		output_repeat(out, ' ', (long)strlen(place->text));
	} else {
		if (table->end_ns || view->marks_summary)
			output_printf(out, " time%s", separator);
		if (place->field)
			output_printf(out, "%s%s", place->field, separator);
		if (place->has_cpu_count)
			output_printf(out, "cpus%s", separator);
	}
	if (view->metric_only)
		stat_print_ratio_headings(view, table);
}

static void print_counts(struct stat_view *view, const struct stat_table *table)
{
	(view->metric_only ? stat_print_ratios : stat_print_lines)(view, table);
}

void stat_print_totals(struct stat_view *view, const struct stat_table *table, char **command)
{
	size_t events = table->options->events.count;
	u32 states = 0;

	if (stat_view_is_text(view))
		print_title(&view->out, table, command);
	if (view->metric_only && !view->json && !(view->separator && view->intervals_shown))
		print_headings(view, table);
	print_counts(view, table);
	if (!stat_view_is_text(view))
		return;
	if (events)
		output_char(&view->out, '\n');
	print_times(view, table);
	output_char(&view->out, '\n');
	for (size_t i = 0; i < events * table->places->labels.count; i++)
		states |= 1U << table->cells[i].state;
	stat_print_notes(&view->out, states);
}

void stat_print_interval(struct stat_view *view, const struct stat_table *table)
{
	u32 shown = view->intervals_shown++;

	if (view->clears_screen)
		output_str(&view->out, CLEAR_SCREEN);
	if (stat_view_is_text(view) ? view->clears_screen || shown % INTERVALS_PER_HEADING == 0
				    : view->separator && view->metric_only && !shown)
		print_headings(view, table);
	print_counts(view, table);
}
