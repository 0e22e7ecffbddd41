#include "util/view/report_table.h"

#include "util/base/text.h"
#include "util/symbol/demangle.h"

#define DEFAULT_THRESHOLD 0.5
#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12
#define PREFETCH_ROWS 16
/* Nothing lines up after the last column, so its heading need not be as long as its longest name.
 */
#define LAST_HEADING_WIDTH 40

struct column {
	const char *heading;
	/* NULL for a measure, which has a figure for each column of the table. */
	const struct sort_key *key;
	enum measure measure;
	int width;
	/* The last subject that was formatted, with its text and the width of that. */
	u32 subject;
	struct output text;
	int text_width;
};

struct layout {
	struct output *out;
	const struct table *table;
	const struct report_options *options;
	VEC(struct column) columns;
	struct output scratch;
	size_t comm_width;
};

/* A name that holds the separator would add a column. */
static void hide_separator(char *text, const char *separator)
{
	while (*separator && (text = strstr(text, separator)))
		text = (char *)memset(text, '.', strlen(separator)) + strlen(separator);
}

/* Linux perf's Command column is as wide as the longest name that a task ended with. */
static size_t final_comm_width(const struct tasks *tasks)
{
	size_t width = strlen("Command");

	vec_for_each(thread, &tasks->threads) {
		size_t own = text_width(thread_comm(tasks, *thread));

		width = MAX(width, own);
	}
	return width;
}

/* Separated columns are for scripts, which know a name from before an exec as Linux perf cuts it.
 */
static void prepare_for_scripts(const struct layout *layout, struct column *column,
				const struct subject *subject)
{
	const struct profile *profile = subject->profile;
	struct output *text = &column->text;

	if (!strcmp(column->key->name, "comm") &&
	    profile_identity(profile, &profile->contexts.items[subject->id])->ended_by_exec)
		text->at = text->start + text_fit(output_string(text), layout->comm_width);
	output_string(text);
	hide_separator(text->start, layout->options->separator);
}

/* Rows come by weight, so their frames lie all over memory. */
static void prefetch_frame(const struct table *table, u32 row)
{
	if (row + PREFETCH_ROWS < table->rows.count)
		__builtin_prefetch(&table->basis->profile->frames
					    .items[table->rows.items[row + PREFETCH_ROWS].frame]
					    .name);
}

/* Neighbouring rows often share a name, which is then formatted once. */
static void format_key(struct layout *layout, struct column *column, u32 row)
{
	struct subject subject = table_subject(layout->table, column->key, row);
	bool collapse = layout->options->collapse_templates && column->key->detail & DETAIL_SYMBOL;
	bool shorten = !layout->options->separator && sort_key_is_cmdline(column->key);

	if (subject.id == column->subject)
		return;
	prefetch_frame(layout->table, row);
	column->subject = subject.id;
	output_clear(&column->text);
	output_clear(&layout->scratch);
	column->key->format(collapse || shorten ? &layout->scratch : &column->text, &subject);
	if (collapse)
		name_collapse_templates(&column->text, output_string(&layout->scratch));
	if (shorten)
		cmdline_shorten(&column->text, output_string(&layout->scratch), CMDLINE_COLUMNS);
	if (layout->options->separator)
		prepare_for_scripts(layout, column, &subject);
	column->text_width = (int)text_width(output_string(&column->text));
}

const char *measure_heading(const struct report_options *options, enum measure measure)
{
	const char *headings[] = {
		[MEASURE_CHILDREN] = options->table.children ? "Children" : NULL,
		[MEASURE_SELF] = options->table.children ? "Self"
				 : options->by_latency	 ? "Latency"
							 : "Overhead",
		[MEASURE_SAMPLES] = options->show_samples ? "Samples" : NULL,
		[MEASURE_PERIOD] = options->show_period ? "Period" : NULL,
	};

	return headings[measure];
}

int measure_width(enum measure measure)
{
	return measure <= MEASURE_SELF ? PERCENT_WIDTH : NUMBER_WIDTH;
}

static void add_key(struct layout *layout, const struct sort_key *key, bool last)
{
	struct column *column =
		vec_push(&layout->columns, { key->heading, key, .width = (int)strlen(key->heading),
					     .subject = NO_ID, .text = output_for_memory() });

	for (u32 row = 0; row < layout->table->rows.count; row++) {
		if (layout->options->separator ||
		    (last && (column->width >= LAST_HEADING_WIDTH || layout->options->quiet)))
			break;
		format_key(layout, column, row);
		column->width = MAX(column->width, column->text_width);
	}
	if (last)
		column->width = MIN(column->width, LAST_HEADING_WIDTH);
}

static void choose_columns(struct layout *layout, const sort_key_list *keys)
{
	for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
		const char *heading = measure_heading(layout->options, measure);

		if (heading)
			vec_push(&layout->columns, { .heading = heading,
						     .measure = measure,
						     .width = measure_width(measure) *
							      (int)layout->table->column_count });
	}
	vec_for_each(key, keys)
		add_key(layout, *key, key == vec_last(keys));
}

static void print_headings(const struct layout *layout)
{
	const char *separator = layout->options->separator;
	struct output *out = layout->out;

	vec_for_each(column, &layout->columns) {
		output_str(out, column == layout->columns.items ? "# " : separator ?: "  ");
		if (separator)
			output_str(out, column->heading + strspn(column->heading, " "));
		else
			output_padded(out, column->heading,
				      column->key ? -column->width : column->width);
	}
	output_char(out, '\n');
	if (separator)
		return;
	vec_for_each(column, &layout->columns) {
		output_str(out, column == layout->columns.items ? "# " : "  ");
		output_repeat(out, '.', column->width);
	}
	output_str(out, "\n#\n");
}

static void print_measure(const struct layout *layout, enum measure measure, u32 row)
{
	const struct table *table = layout->table;
	bool padded = !layout->options->separator;

	for (size_t i = 0; i < table->column_count; i++) {
		u64 value = measure_value(&table_cells(table, row)[i], measure);

		if (i && !padded)
			output_char(layout->out, ' ');
		if (measure <= MEASURE_SELF)
			output_percent(layout->out, value, table_channel(table, i)->total.period,
				       padded ? PERCENT_WIDTH : 0);
		else
			output_u64(layout->out, value, padded ? NUMBER_WIDTH : 0);
	}
}

static void print_row(struct layout *layout, u32 row)
{
	const char *separator = layout->options->separator;
	struct output *out = layout->out;

	vec_for_each(column, &layout->columns) {
		if (!separator)
			output_str(out, "  ");
		else if (column != layout->columns.items)
			output_str(out, separator);
		if (!column->key) {
			print_measure(layout, column->measure, row);
			continue;
		}
		format_key(layout, column, row);
		output_bytes(out, column->text.start, output_size(&column->text));
		if (!separator && column != vec_last(&layout->columns))
			output_repeat(out, ' ', column->width - column->text_width);
	}
	output_char(out, '\n');
}

struct call_tree_options report_tree_options(const struct report_options *options)
{
	const struct graph_options *graph = &options->graph;

	return (struct call_tree_options){
		.callee_first = !choice_or(graph->caller_first, options->table.children),
		.by_samples = graph->value == GRAPH_COUNT,
		.min_percent = graph->has_threshold		? graph->threshold
			       : options->table.min_percent > 0 ? options->table.min_percent
								: DEFAULT_THRESHOLD,
		.relative = graph->style == GRAPH_FRACTAL,
	};
}

/* Prints the rows that can have a call graph, which come first, and returns how many they are. */
static u32 print_rows_with_graphs(struct layout *layout)
{
	const struct table *table = layout->table;
	const struct report_options *options = layout->options;
	const struct call_tree_options shape = report_tree_options(options);
	const struct sort_key *first_key = options->table.keys->items[0];
	/* As in Linux perf, a graph does not repeat the name that its row starts with. */
	bool implies_frame = first_key->detail & DETAIL_SYMBOL &&
			     (shape.callee_first || options->table.children);
	u64 total = call_tree_total(table, &shape);
	struct graph_printer printer = {
		layout->out,
		&options->graph,
		&table->basis->profile->frames,
		total,
		call_tree_min_weight(&shape, total),
		options->collapse_templates,
		options->separator ?: ";",
	};
	u32 count = call_trees_possible(table, &shape);
	AUTO_FREE call_tree *trees = xcalloc(count, sizeof(*trees));

	for (u32 row = 0; row < count && !layout->out->errnum;) {
		for (u32 end = call_trees_build(table, &shape, row, count, trees); row < end;
		     row++) {
			print_row(layout, row);
			call_graph_print(&printer, &trees[row],
					 implies_frame ? table->rows.items[row].frame : NO_ID);
			vec_deinit(&trees[row]);
		}
	}
	return count;
}

void report_table_print(struct output *out, const struct table *table, const sort_key_list *keys,
			const struct report_options *options)
{
	struct layout layout = { out, table, options, .scratch = output_for_memory() };

	u32 done = 0;

	if (options->separator)
		layout.comm_width = final_comm_width(&table->basis->profile->session->tasks);
	choose_columns(&layout, keys);
	if (!options->quiet)
		print_headings(&layout);
	if (report_has_graphs(table, options))
		done = print_rows_with_graphs(&layout);
	for (; done < table->rows.count; done++)
		print_row(&layout, done);
	vec_for_each(column, &layout.columns)
		output_deinit(&column->text);
	vec_deinit(&layout.columns);
	output_deinit(&layout.scratch);
}
