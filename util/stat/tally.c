#include "util/stat/tally.h"

#include <math.h>

void tally_add(struct tally *tally, double value)
{
	double step = value - tally->mean;

	tally->mean += step / ++tally->count;
	tally->squares += step * (value - tally->mean);
}

double tally_standard_error(const struct tally *tally)
{
	return tally->count > 1 ? sqrt(tally->squares / (tally->count - 1) / tally->count) : 0;
}

double tally_error_percent(const struct tally *tally)
{
	return tally->mean > 0 ? 100 * tally_standard_error(tally) / tally->mean : 0;
}

static size_t cell_count(const struct stat_table *table)
{
	return table->options->events.count * table->places->labels.count;
}

void stat_table_init(struct stat_table *table, const struct stat_options *options,
		     const struct places *places)
{
	*table = (struct stat_table){ .options = options, .places = places };
	table->cells = xcalloc(cell_count(table), sizeof(struct cell));
}

void stat_table_deinit(struct stat_table *table)
{
	free(table->cells);
	vec_deinit(&table->elapsed_ns);
}

void stat_table_clear(struct stat_table *table)
{
	memset(table->cells, 0, cell_count(table) * sizeof(struct cell));
	table->elapsed_ns.count = 0;
	table->has_usage = false;
	table->end_ns = 0;
}

void stat_table_add(struct stat_table *total, const struct stat_table *run)
{
	for (size_t i = 0; i < cell_count(total); i++) {
		const struct cell *cell = &run->cells[i];
		struct cell *sum = &total->cells[i];

		sum->state = MAX(sum->state, cell->state);
		sum->enabled_ns += cell->enabled_ns;
		sum->running_ns += cell->running_ns;
		/* A task that never ran did nothing, but an event that got no turn is unknown. */
		if (cell_has_value(cell) || !cell->enabled_ns)
			tally_add(&sum->value, cell->value.mean);
	}
	vec_push(&total->elapsed_ns, run->elapsed_ns.items[0]);
	total->has_usage = run->has_usage;
	total->user_ns = run->user_ns;
	total->system_ns = run->system_ns;
}

struct tally stat_table_elapsed_ns(const struct stat_table *table)
{
	struct tally tally = {};

	vec_for_each(elapsed_ns, &table->elapsed_ns)
		tally_add(&tally, (double)*elapsed_ns);
	return tally;
}
