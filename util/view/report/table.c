#include "util/view/report/table.h"

#include "util/base/text.h"
#include "util/symbol/demangle.h"

#define DEFAULT_THRESHOLD 0.5
#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12
#define RED_PERCENT 5
#define GREEN_PERCENT 0.5
#define PREFETCH_ROWS 16
/* Nothing lines up after the last column, so its heading need not span its longest name. */
#define LAST_HEADING_WIDTH 40

struct column {
	const char *heading;
	/* NULL for a measure, which has a figure for each column of the table. */
	const struct sort_key *key;
	enum measure measure;
	int width;
	/* The user gave the width, and longer text is cut. */
	bool is_fixed;
	/* The last subject that was formatted, with its text and the width of that. */
	u32 subject;
	struct output text;
	int text_width;
};

struct row_printer {
	struct output *out;
	const struct table *table;
	const struct report_options *options;
	VEC(struct column) columns;
	struct output scratch;
	size_t comm_width;
	int key_gap;
	struct graph_printer graphs;
	/* Graphs leave out the frame of their row. */
	bool implies_frame;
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

/* Separated columns are for scripts, which expect a pre-exec name as Linux perf cuts it. */
static void prepare_for_scripts(const struct row_printer *printer, struct column *column,
				const struct subject *subject)
{
	const struct profile *profile = subject->profile;
	struct output *text = &column->text;

	if (!strcmp(column->key->name, "comm") &&
	    profile_identity(profile, &profile->contexts.items[subject->id])->ended_by_exec)
		text->at = text->start + text_fit(output_string(text), printer->comm_width);
	output_string(text);
	hide_separator(text->start, printer->options->separator);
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
static void format_key(struct row_printer *printer, struct column *column, u32 row)
{
	struct subject subject = table_subject(printer->table, column->key, row);
	bool collapse = printer->options->collapse_templates && column->key->detail & DETAIL_SYMBOL;
	bool shorten = !printer->options->separator && sort_key_is_cmdline(column->key);

	if (subject.id == column->subject)
		return;
	prefetch_frame(printer->table, row);
	column->subject = subject.id;
	output_clear(&column->text);
	output_clear(&printer->scratch);
	column->key->format(collapse || shorten ? &printer->scratch : &column->text, &subject);
	if (collapse)
		name_collapse_templates(&column->text, output_string(&printer->scratch));
	if (shorten)
		cmdline_shorten(&column->text, output_string(&printer->scratch), CMDLINE_COLUMNS);
	if (printer->options->separator)
		prepare_for_scripts(printer, column, &subject);
	if (UNLIKELY(column->is_fixed))
		column->text.at = column->text.start +
				  text_fit(output_string(&column->text), (size_t)column->width);
	column->text_width = (int)text_width(output_string(&column->text));
}

const char *measure_heading(const struct report_options *options, enum measure measure)
{
	const char *headings[] = {
		[MEASURE_CHILDREN] = options->table.children ? "Children" : NULL,
		[MEASURE_SELF] = options->table.children ? "Self"
				 : options->by_latency	 ? "Latency"
							 : "Overhead",
		[MEASURE_KERNEL] = options->table.by_mode ? "sys" : NULL,
		[MEASURE_USER] = options->table.by_mode ? "usr" : NULL,
		[MEASURE_SAMPLES] = options->show_samples ? "Samples" : NULL,
		[MEASURE_PERIOD] = options->show_period ? "Period" : NULL,
	};

	return headings[measure];
}

int measure_width(enum measure measure)
{
	return measure <= MEASURE_USER ? PERCENT_WIDTH : NUMBER_WIDTH;
}

static void fit_key(struct row_printer *printer, struct column *column, bool last)
{
	column->width = (int)strlen(column->heading);
	for (u32 row = 0; row < printer->table->rows.count; row++) {
		if (printer->options->separator ||
		    (last && (column->width >= LAST_HEADING_WIDTH || printer->options->quiet)))
			break;
		format_key(printer, column, row);
		column->width = MAX(column->width, column->text_width);
	}
	if (last)
		column->width = MIN(column->width, LAST_HEADING_WIDTH);
}

static void choose_columns(struct row_printer *printer, const row_field_list *fields)
{
	const struct report_options *options = printer->options;

	for (size_t i = 0; i < fields->count; i++) {
		struct row_field field = fields->items[i];
		int fixed = i < options->widths.count ? (int)options->widths.items[i] : 0;
		struct column *column =
			vec_push(&printer->columns, { .key = field.key,
						      .measure = field.measure,
						      .width = fixed,
						      .is_fixed = fixed,
						      .subject = NO_ID,
						      .text = output_for_memory() });

		column->heading =
			field.key ? field.key->heading : measure_heading(options, field.measure);
		if (!field.key)
			column->width = (fixed ?: measure_width(field.measure)) *
					(int)printer->table->column_count;
		else if (!fixed)
			fit_key(printer, column, i + 1 == fields->count);
	}
}

static void print_headings(const struct row_printer *printer)
{
	const char *separator = printer->options->separator;
	struct output *out = printer->out;

	vec_for_each(column, &printer->columns) {
		output_str(out, column == printer->columns.items ? "# " : separator ?: "  ");
		if (separator)
			output_str(out, column->heading + strspn(column->heading, " "));
		else if (column->is_fixed)
			output_printf(out, "%*.*s", column->key ? -column->width : column->width,
				      column->width, column->heading);
		else
			output_padded(out, column->heading,
				      column->key ? -column->width : column->width);
	}
	output_char(out, '\n');
	if (separator)
		return;
	vec_for_each(column, &printer->columns) {
		output_str(out, column == printer->columns.items ? "# " : "  ");
		output_repeat(out, '.', column->width);
	}
	output_str(out, "\n#\n");
}

static NOINLINE void print_in_color(struct output *out, u64 value, u64 total, int width)
{
	double percent = total ? 100 * (double)value / (double)total : 0;

	output_str(out, percent >= RED_PERCENT	  ? "\033[31m"
			: percent > GREEN_PERCENT ? "\033[32m"
						  : "");
	output_percent(out, value, total, width);
	output_str(out, percent > GREEN_PERCENT ? "\033[m" : "");
}

static void print_measure(const struct row_printer *printer, const struct column *column, u32 row)
{
	const struct table *table = printer->table;
	bool padded = !printer->options->separator;
	int width = padded ? column->width / (int)table->column_count : 0;

	for (size_t i = 0; i < table->column_count; i++) {
		u64 value = measure_value(&table_cells(table, row)[i], column->measure);
		u64 total = table_channel(table, i)->total.period;

		if (i && !padded)
			output_char(printer->out, ' ');
		if (column->measure > MEASURE_USER)
			output_u64(printer->out, value, width);
		else if (UNLIKELY(printer->options->colors))
			print_in_color(printer->out, value, total, width);
		else
			output_percent(printer->out, value, total, width);
	}
}

static void print_row(struct row_printer *printer, u32 row)
{
	const char *separator = printer->options->separator;
	struct output *out = printer->out;

	vec_for_each(column, &printer->columns) {
		if (!separator)
			output_str(out, "  ");
		else if (column != printer->columns.items)
			output_str(out, separator);
		if (!column->key) {
			print_measure(printer, column, row);
			continue;
		}
		if (UNLIKELY(printer->key_gap))
			output_repeat(out, ' ', printer->key_gap);
		format_key(printer, column, row);
		output_bytes(out, column->text.start, output_size(&column->text));
		if (!separator && column != vec_last(&printer->columns))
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

static void prepare_graphs(struct row_printer *printer)
{
	const struct report_options *options = printer->options;
	const struct profile *profile = printer->table->basis->profile;
	const struct call_tree_options shape = report_tree_options(options);
	const struct sort_key *first_key = options->table.keys->items[0];
	u64 total = call_tree_total(printer->table, &shape);

	/* As in Linux perf, a graph does not repeat the name that its row starts with. */
	printer->implies_frame = first_key->detail & DETAIL_SYMBOL && !options->graph.detail &&
				 (shape.callee_first || options->table.children);
	printer->graphs = (struct graph_printer){
		printer->out,
		&options->graph,
		&profile->frames,
		total,
		call_tree_min_weight(&shape, total),
		options->collapse_templates,
		profile->options.full_source_path,
		options->separator ?: ";",
	};
}

struct row_printer *row_printer_create(struct output *out, const struct table *table,
				       const row_field_list *columns,
				       const struct report_options *options, int key_gap)
{
	struct row_printer *printer = xmalloc(sizeof(*printer));

	*printer = (struct row_printer){ out, table, options, .scratch = output_for_memory(),
					 .key_gap = key_gap };
	if (options->separator)
		printer->comm_width = final_comm_width(&table->basis->profile->session->tasks);
	choose_columns(printer, columns);
	prepare_graphs(printer);
	return printer;
}

void row_printer_destroy(struct row_printer *printer)
{
	vec_for_each(column, &printer->columns)
		output_deinit(&column->text);
	vec_deinit(&printer->columns);
	output_deinit(&printer->scratch);
	free(printer);
}

int row_printer_width(const struct row_printer *printer, size_t column)
{
	return printer->columns.items[column].width;
}

const char *row_printer_heading(const struct row_printer *printer, size_t column)
{
	return printer->columns.items[column].heading;
}

void row_printer_print(struct row_printer *printer, u32 row, const call_tree *tree)
{
	print_row(printer, row);
	if (tree)
		call_graph_print(&printer->graphs, tree,
				 printer->implies_frame ? printer->table->rows.items[row].frame
							: NO_ID);
}

void report_table_print(struct output *out, const struct table *table,
			const row_field_list *columns, const struct report_options *options)
{
	struct row_printer *printer = row_printer_create(out, table, columns, options, 0);
	const struct call_tree_options shape = report_tree_options(options);
	u32 with_trees = report_has_graphs(table, options) ? call_trees_possible(table, &shape) : 0;
	AUTO_FREE call_tree *trees = xcalloc(with_trees, sizeof(*trees));
	u32 row = 0;

	if (!options->quiet)
		print_headings(printer);
	while (row < with_trees && !out->errnum) {
		for (u32 end = call_trees_build(table, &shape, row, with_trees, trees); row < end;
		     row++) {
			row_printer_print(printer, row, &trees[row]);
			vec_deinit(&trees[row]);
		}
	}
	for (; row < table->rows.count; row++)
		print_row(printer, row);
	row_printer_destroy(printer);
}
