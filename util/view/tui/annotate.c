/* The page with one function's source and instructions. */
#include <inttypes.h>

#include "util/view/tui/state.h"

#define SHARE_WIDTH 8

void annotation_open(struct tui *tui, const struct frame *frame)
{
	struct annotation_view *view = &tui->annotation;

	if (!frame->name) {
		tui_notice(tui, "No symbol holds this address");
	} else if (frame->is_inlined) {
		tui_notice(tui, "%s is inlined; annotate the function that it is in", frame->name);
	} else {
		free(view->function.text);
		view->function =
			(struct function_name){ frame->object, frame->addr, xstrdup(frame->name) };
		view->view = (struct viewport){};
		view->is_stale = true;
		view->opened_from = tui->page;
		tui->page = &annotation_page;
	}
}

/* NULL while it is being made. */
static const struct annotation *listing(const struct tui *tui)
{
	return tui->annotation.is_stale ? NULL : tui->shown.annotation;
}

static void draw_line(const struct tui *tui, struct pen *pen, const struct annotation_line *line)
{
	const struct annotation *annotation = listing(tui);

	if (line->is_source || !line->weight.samples)
		pen_pad(pen, STYLE_PLAIN, pen->x + SHARE_WIDTH);
	else if (tui->annotation.show_samples)
		pen_printf(pen, STYLE_PLAIN, "%*" PRIu64, SHARE_WIDTH, line->weight.samples);
	else
		pen_percent(pen, line->weight.period, annotation->total.period, SHARE_WIDTH);
	pen_printf(pen, STYLE_PLAIN, " %s ", tui->annotation.hide_arrows ? "" : line->arrows);
	if (line->is_source) {
		pen_printf(pen, STYLE_FAINT, "%s:%u%s%s  ", basename(line->file ?: "??"),
			   line->line, line->inlined ? " " : "", line->inlined ?: "");
		pen_put(pen, STYLE_SOURCE, line->text + strspn(line->text, " "));
	} else {
		pen_printf(pen, line->is_jump_target ? STYLE_PLAIN : STYLE_FAINT,
			   "  %" PRIx64 ":  ", line->elf_addr);
		pen_put(pen, STYLE_PLAIN, line->text);
	}
}

static void draw_annotation(struct tui *tui)
{
	const struct annotation *annotation = listing(tui);
	struct annotation_view *view = &tui->annotation;
	struct pen pen = tui_pen(tui, 0);
	size_t room = tui_room(tui, 1);

	pen_printf(&pen, STYLE_HEADING, " %s", view->function.text);
	pen_printf(&pen, STYLE_FAINT, "  %s", view->function.object->short_name);
	if (!annotation)
		return;
	pen_printf(&pen, STYLE_FAINT, "  %" PRIu64 " samples in all threads",
		   annotation->total.samples);
	viewport_fit(&view->view, annotation->lines.count, room);
	for (size_t i = 0, at = view->view.top; i < room && at < annotation->lines.count;
	     i++, at++) {
		pen = tui_pen(tui, i + 1);
		pen.x = -view->view.shift;
		pen.forced = at == view->view.at ? STYLE_SELECTED : STYLE_PLAIN;
		draw_line(tui, &pen, &annotation->lines.items[at]);
		pen_pad(&pen, STYLE_PLAIN, pen.forced ? tui->terminal.width : 0);
	}
}

static void find_text(struct tui *tui, int key)
{
	const struct annotation *annotation = listing(tui);
	struct annotation_view *view = &tui->annotation;

	for (size_t step = 1; annotation && *view->search && step <= annotation->lines.count;
	     step++) {
		size_t at = (view->view.at + step) % annotation->lines.count;

		if (strcasestr(annotation->lines.items[at].text, view->search)) {
			view->view.at = at;
			return;
		}
	}
	tui_notice(tui, "Nothing matches");
}

/* Enter comes here only at the end of typing. */
static void move(struct tui *tui, int key)
{
	if (key == PRESS_ENTER)
		find_text(tui, key);
	else if (listing(tui))
		viewport_move(&tui->annotation.view, key, listing(tui)->lines.count,
			      tui_room(tui, 1));
}

/* Negative if line `a` comes first by weight. */
static int compare_heat(const struct annotation *annotation, size_t a, size_t b)
{
	return COMPARE(annotation->lines.items[b].weight.period,
		       annotation->lines.items[a].weight.period)
		       ?: COMPARE(a, b);
}

static void find_hot(struct tui *tui, int key)
{
	const struct annotation *annotation = listing(tui);
	size_t from = tui->annotation.view.at;
	size_t best = from;
	int way = key == '\t' ? 1 : -1;

	if (!annotation)
		return;
	for (size_t at = 0; key != 'H' && at < annotation->lines.count; at++)
		if (!annotation->lines.items[at].is_source &&
		    annotation->lines.items[at].weight.samples &&
		    compare_heat(annotation, at, from) == way &&
		    (best == from || compare_heat(annotation, best, at) == way))
			best = at;
	tui->annotation.view.at = best == from ? annotation->hottest : best;
}

static void follow_jump(struct tui *tui, int key)
{
	const struct annotation *annotation = listing(tui);
	size_t *at = &tui->annotation.view.at;

	if (annotation && *at < annotation->lines.count &&
	    !annotation->lines.items[*at].is_source &&
	    annotation->lines.items[*at].jump_to != NO_ID)
		*at = annotation->lines.items[*at].jump_to;
}

static void search(struct tui *tui, int key)
{
	tui_start_typing(tui, tui->annotation.search);
}

static void toggle(struct tui *tui, int key)
{
	struct annotation_view *view = &tui->annotation;

	view->hide_arrows ^= key == 'j';
	view->show_samples ^= key == 't';
	view->options.no_source ^= key == 's';
	view->is_stale |= key == 's';
}

static void back(struct tui *tui, int key)
{
	tui->page = tui->annotation.opened_from;
}

static const struct binding bindings[] = {
	{ { 'H' }, "H", "go to the hottest instruction", find_hot },
	{ { '\t', PRESS_BACK_TAB }, "Tab Shift-Tab", "go to the next hottest, or back", find_hot },
	{ { PRESS_ENTER }, "Enter", "follow a jump", follow_jump },
	{ { '/' }, "/", "search", search },
	{ { 'n' }, "n", "search again", find_text },
	{ { 's' }, "s", "hide the source", toggle },
	{ { 'j' }, "j", "hide the arrows of jumps", toggle },
	{ { 't' }, "t", "show numbers of samples", toggle },
	{ { 'q', PRESS_ESCAPE }, "q Esc", "go back", back },
	{},
};

const struct page annotation_page = {
	"The annotation", "? keys  Tab next hottest  Enter follow jump  s source  / search  q back",
	bindings,	  move,
	draw_annotation,
};
