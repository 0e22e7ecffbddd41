/* The page with the table: its rows, their callers and callees, and the zooms. */
#include <inttypes.h>
#include <stdio.h>

#include "util/base/text.h"
#include "util/symbol/demangle.h"
#include "util/view/tui/state.h"

#define GAP 2
#define INDENT 2
#define VALUE_WIDTH 8
#define NARROWEST_KEY 6
#define WIDEST_KEY 24

static size_t table_room(const struct tui *tui)
{
	return tui_room(tui, !tui->outline.hide_headings);
}

/* The columns of keys before the last share half of what the figures leave. */
static int column_width(const struct tui *tui, const struct sheet_column *column)
{
	const struct sheet *sheet = tui->shown.sheet;
	int left = tui->terminal.width;

	if (!column->key || column == vec_last(&sheet->columns))
		return column->width + !column->key;
	vec_for_each(other, &sheet->columns)
		left -= other->key ? GAP : other->width + GAP;
	left /= 2 * (int)(sheet->keys.count - 1);
	left = MAX(MIN(left, sort_key_is_cmdline(column->key) ? CMDLINE_COLUMNS : WIDEST_KEY),
		   NARROWEST_KEY);
	return MIN(column->width + 1, left);
}

static void draw_headings(const struct tui *tui)
{
	const struct arrangement *arrangement = &tui->arrangement;
	const struct sheet *sheet = tui->shown.sheet;
	struct pen pen = tui_pen(tui, 0);

	pen.x = 1 - tui->outline.view.shift;
	vec_for_each(column, &sheet->columns) {
		bool sorts = column == &sheet->columns.items[arrangement->column];
		const char *arrow = !sorts				     ? ""
				    : !column->key == !arrangement->reversed ? "↓"
									     : "↑";
		AUTO_FREE char *text = xasprintf(
			"%s%s", arrow, column->heading + (sorts && *column->heading == ' '));
		int width = column_width(tui, column);

		if (!column->key)
			pen.x += width - (int)text_width(text);
		if (!column->key || column == vec_last(&sheet->columns))
			pen_put(&pen, STYLE_HEADING, text);
		else
			pen_field(&pen, STYLE_HEADING, text, width);
		pen.x += column->key ? 1 : GAP;
	}
}

static void draw_row(const struct tui *tui, struct pen *pen, const struct outline_line *line)
{
	CLEANUP(output_deinit) struct output scratch = output_for_memory();
	CLEANUP(output_deinit) struct output name = output_for_memory();
	const struct sheet *sheet = tui->shown.sheet;

	pen_printf(pen, STYLE_PLAIN, "%c", line->mark);
	vec_for_each(column, &sheet->columns) {
		int width = column_width(tui, column);
		u64 value = measure_value(table_cells(&sheet->table, line->row), column->measure);

		output_clear(&name);
		if (column->key && sort_key_is_cmdline(column->key))
			cmdline_shorten(&name, sheet_text(sheet, column->key, line->row, &scratch),
					column == vec_last(&sheet->columns)
						? (size_t)MAX(tui->terminal.width - pen->x, 0)
						: (size_t)width);
		else if (column->key)
			name_collapse_templates(
				&name, sheet_text(sheet, column->key, line->row, &scratch));
		if (column == vec_last(&sheet->columns))
			pen_put(pen, STYLE_PLAIN,
				tui->outline.show_objects ? output_string(&scratch)
							  : output_string(&name));
		else if (column->key)
			pen_field(pen, STYLE_PLAIN, output_string(&name), width);
		else if (column->measure <= MEASURE_SELF)
			pen_percent(pen, value, tui_total(tui).period, width);
		else
			pen_printf(pen, STYLE_PLAIN, "%*" PRIu64, width, value);
		pen_pad(pen, STYLE_PLAIN, pen->x + (column->key ? 1 : GAP));
	}
}

static void draw_branch(const struct tui *tui, struct pen *pen, const struct outline_line *line)
{
	const struct graph_options *graph = &tui->options->report->graph;
	const struct call_node *node = &line->tree->items[line->node];
	CLEANUP(output_deinit) struct output name = output_for_memory();
	int indent = INDENT * (int)(line->depth + 1);

	pen_pad(pen, STYLE_PLAIN,
		pen->x + MIN(indent, tui->terminal.width / 2 + tui->outline.view.shift));
	pen_printf(pen, STYLE_PLAIN, "%c", line->mark);
	if (line->is_heading) {
		pen_printf(pen, STYLE_HEADING, " %s%s", line->mark == ' ' ? "no " : "",
			   line->direction == CALLERS ? "callers" : "callees");
		return;
	}
	if (graph->value != GRAPH_PERCENT)
		pen_printf(pen, STYLE_PLAIN, "%*" PRIu64, VALUE_WIDTH, node->weight);
	else
		pen_percent(pen, node->weight,
			    graph->style == GRAPH_FRACTAL ? line->tree->items[line->parent].weight
							  : tui_total(tui).period,
			    VALUE_WIDTH);

	const struct frame *frame = &tui->shown.sheet->profile->frames.items[node->frame];

	output_frame(&name, frame, !tui->outline.show_objects);
	pen_printf(pen, STYLE_PLAIN, " %s", output_string(&name));
	if (tui->outline.show_objects && frame->object)
		pen_printf(pen, STYLE_FAINT, "  %s", frame->object->short_name);
}

static void draw_table(struct tui *tui)
{
	struct outline *outline = &tui->outline;
	size_t room = table_room(tui);

	if (!outline->hide_headings)
		draw_headings(tui);
	viewport_fit(&outline->view, outline->lines.count, room);
	for (size_t i = 0; i < room; i++) {
		size_t at = outline->view.top + i;
		struct pen pen = tui_pen(tui, i + !outline->hide_headings);

		if (!at && !outline->lines.count)
			pen_put(&pen, STYLE_FAINT,
				*tui->shown.arrangement.search ? " Nothing matches"
							       : " No samples");
		if (at >= outline->lines.count)
			break;
		pen.x = -outline->view.shift;
		pen.forced = at == outline->view.at ? STYLE_SELECTED : STYLE_PLAIN;
		(outline->lines.items[at].tree ? draw_branch : draw_row)(tui, &pen,
									 &outline->lines.items[at]);
		pen_pad(&pen, STYLE_PLAIN, pen.forced ? tui->terminal.width : 0);
	}
}

static void move(struct tui *tui, int key)
{
	viewport_move(&tui->outline.view, key, tui->outline.lines.count, table_room(tui));
}

static const struct outline_line *cursor_line(const struct tui *tui)
{
	const struct outline *outline = &tui->outline;

	return outline->view.at < outline->lines.count ? &outline->lines.items[outline->view.at]
						       : NULL;
}

/* NULL, with a notice, unless the line stands for something with that detail. */
static const struct frame *cursor_frame(struct tui *tui, bool object_is_enough)
{
	const struct outline_line *line = cursor_line(tui);
	const struct sheet *sheet = tui->shown.sheet;

	if (!line)
		return NULL;
	if (line->tree && !line->is_heading)
		return &sheet->profile->frames.items[line->tree->items[line->node].frame];
	if (sort_keys_detail(&sheet->keys) & DETAIL_SYMBOL ||
	    (object_is_enough && sheet_has_key(sheet, "dso")))
		return &sheet->profile->frames.items[sheet->table.rows.items[line->row].frame];
	tui_notice(tui, "The rows are not told apart by %s", object_is_enough ? "dso" : "symbol");
	return NULL;
}

static void fold(struct tui *tui, int key)
{
	const struct outline_line *line = cursor_line(tui);

	if (line && line->mark == ' ' && !line->tree && key == PRESS_ENTER &&
	    cursor_frame(tui, false))
		annotation_open(tui, cursor_frame(tui, false));
	if (!line || line->mark == ' ')
		return;
	outline_set_open(&tui->outline, line->id, line->mark == '+');
	outline_rebuild(tui);
}

static void fold_all(struct tui *tui, int key)
{
	outline_reset(&tui->outline, key == 'E');
	outline_rebuild(tui);
}

static void annotate(struct tui *tui, int key)
{
	const struct frame *frame = cursor_frame(tui, false);

	if (frame)
		annotation_open(tui, frame);
}

static bool unzoom_task(struct scope *scope)
{
	bool was_zoomed = *scope->comm || scope->pid != -1 || scope->tid != -1;

	memset(scope->comm, 0, sizeof(scope->comm));
	scope->pid = scope->tid = -1;
	return was_zoomed;
}

static void zoom_task(struct tui *tui, int key)
{
	const struct outline_line *line = cursor_line(tui);
	const struct sheet *sheet = tui->shown.sheet;

	if (unzoom_task(&tui->scope) || !line)
		return;

	const struct context *context =
		&sheet->profile->contexts.items[sheet->table.rows.items[line->row].context];
	const struct identity *task = profile_identity(sheet->profile, context);

	if (sheet_has_key(sheet, "tid"))
		tui->scope.tid = task->tid;
	else if (sheet_has_key(sheet, "pid"))
		tui->scope.pid = task->pid;
	else if (sheet_has_key(sheet, "comm"))
		snprintf(tui->scope.comm, sizeof(tui->scope.comm), "%s", task->comm);
	else
		tui_notice(tui, "The rows are not told apart by comm, pid or tid");
}

static void zoom_object(struct tui *tui, int key)
{
	const struct frame *frame = tui->scope.object ? NULL : cursor_frame(tui, true);

	tui->scope.object = frame && frame->object ? frame->object->short_name : NULL;
}

static void zoom_kernel(struct tui *tui, int key)
{
	tui->scope.kernel_only = !tui->scope.kernel_only;
}

static void zoom_out(struct tui *tui, int key)
{
	struct scope *scope = &tui->scope;

	if (*tui->arrangement.search) {
		memset(tui->arrangement.search, 0, sizeof(tui->arrangement.search));
	} else if (scope->object || scope->kernel_only) {
		scope->object = NULL;
		scope->kernel_only = false;
	} else if (!unzoom_task(scope)) {
		tui_notice(tui, "There is nothing to zoom out of; q quits");
	}
}

static void show_threads(struct tui *tui, int key)
{
	if (!(tui->shown.sheet->profile->options.detail & DETAIL_TASK) ||
	    (!tui->scope.by_thread && !sheet_has_key(tui->shown.sheet, "comm")))
		tui_notice(tui, "There is no column of commands to split");
	else
		tui->scope.by_thread = !tui->scope.by_thread;
}

static void sort(struct tui *tui, int key)
{
	struct arrangement *arrangement = &tui->arrangement;
	u32 count = (u32)tui->shown.sheet->columns.count;

	arrangement->reversed = key == 'R' && !arrangement->reversed;
	if (key != 'R')
		arrangement->column = (arrangement->column + (key == '>' ? 1 : count - 1)) % count;
}

static void search(struct tui *tui, int key)
{
	tui_start_typing(tui, tui->arrangement.search);
}

static void toggle(struct tui *tui, int key)
{
	tui->relative ^= key == 'F';
	tui->outline.hide_headings ^= key == 'H';
	tui->outline.show_objects ^= key == 'V';
}

static void show_flame(struct tui *tui, int key)
{
	tui->page = &flame_page;
}

static const struct binding bindings[] = {
	{ { PRESS_ENTER, '+', 'e' }, "Enter + e", "open or close callers and callees", fold },
	{ { 'E', 'C' }, "E C", "open all, close all", fold_all },
	{ { 'a' }, "a", "annotate the function", annotate },
	{ { 'g' }, "g", "show the flame graph", show_flame },
	{ { '/' }, "/", "show only the symbols that hold some text", search },
	{ { 't' }, "t", "zoom into the row's command or thread, or out", zoom_task },
	{ { 'd' }, "d", "zoom into its object, or out", zoom_object },
	{ { 'k' }, "k", "zoom into the kernel, or out", zoom_kernel },
	{ { PRESS_ESCAPE }, "Esc", "end the search, or zoom out", zoom_out },
	{ { '<', '>', 'R' }, "< > R", "sort by the column before, the next, or in reverse", sort },
	{ { 'T' }, "T", "show each thread apart", show_threads },
	{ { 'F' }, "F", "percentages of the zoom, or of all samples", toggle },
	{ { 'V' }, "V", "show template arguments, and the objects of callers", toggle },
	{ { 'H' }, "H", "hide the headings", toggle },
	{ { 'q' }, "q", "quit", tui_leave },
	{},
};

const struct page table_page = {
	"The table", "? keys  Enter open  a annotate  g flame graph  / search  t d zoom  q quit",
	bindings,    move,
	draw_table,
};
