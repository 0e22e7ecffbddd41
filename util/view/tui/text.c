/* The page with plain text: the keys, the messages, or the recording's header. */
#include "util/base/text.h"
#include "util/base/log.h"
#include "util/view/header.h"
#include "util/view/tui/state.h"

#define KEYS_FORMAT "  %-14s %s\n"

static void open_text(struct tui *tui, struct output *text)
{
	const struct page *from = tui->page == &text_page ? tui->text.opened_from : tui->page;

	free(tui->text.text);
	output_string(text);
	tui->text = (struct text_view){ .text = output_take(text).start, .opened_from = from };
	tui->page = &text_page;
}

static void list_keys(struct output *out, const struct binding *binding)
{
	for (; binding->act; binding++)
		output_printf(out, KEYS_FORMAT, binding->label, binding->help);
}

void text_open_help(struct tui *tui, const struct binding *common)
{
	const struct page *page = tui->page == &text_page ? tui->text.opened_from : tui->page;
	struct output out = output_for_memory();

	output_printf(&out, "%s\n", page->name);
	list_keys(&out, page->bindings);
	output_printf(&out, "\nEverywhere\n" KEYS_FORMAT, "arrows",
		      "move; so do PgUp, PgDn, Space, Home and End");
	list_keys(&out, common);
	open_text(tui, &out);
}

void text_open_messages(struct tui *tui, int key)
{
	AUTO_FREE char *messages = log_held_text();
	struct output out = output_for_memory();

	output_printf(&out, "%s\n%s", tui->shown.sheet->quality.start, messages);
	open_text(tui, &out);
}

void text_open_header(struct tui *tui, int key)
{
	struct output out = output_for_memory();

	if (!tui->options->input) {
		tui_notice(tui, "Only a recording has a header");
		return;
	}
	header_print(&out, tui->options->input->profile.session->recording, true);
	if (tui->options->input->sessions.count > 1)
		output_printf(&out, "# For the other recordings, use perf report --header-only\n");
	open_text(tui, &out);
}

/* The bytes of a line that go on one line of the screen. It breaks after a space if it can. */
static size_t wrap(const char *line, size_t width)
{
	size_t length = text_fit(line, MAX(width, 2));
	const char *space = line[length] ? memrchr(line, ' ', length) : NULL;

	return space && space > line + length / 2 ? (size_t)(space + 1 - line) : length ?: strlen(line);
}

static void draw_text(struct tui *tui)
{
	struct text_view *view = &tui->text;
	AUTO_FREE char *copy = xstrdup(view->text);

	view->line_count = 0;
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		do {
			AUTO_FREE char *piece =
				xstrndup(line, wrap(line, (size_t)tui->terminal.width));
			size_t place = view->line_count++ - view->view.at;
			struct pen pen = tui_pen(tui, MIN(place, tui_room(tui, 0)));

			if (place < tui_room(tui, 0))
				pen_put(&pen, STYLE_PLAIN, piece);
			line += strlen(piece);
		} while (*line);
	}
}

/* The cursor is the first line on the screen. */
static void move(struct tui *tui, int key)
{
	size_t room = tui_room(tui, 0);

	viewport_move(&tui->text.view, key, tui->text.line_count - MIN(tui->text.line_count, room),
		      room);
}

static void back(struct tui *tui, int key)
{
	tui->page = tui->text.opened_from;
}

static const struct binding bindings[] = {
	{ { 'q', PRESS_ESCAPE, PRESS_ENTER }, "q Esc Enter", "go back", back },
	{},
};

const struct page text_page = { "Text", "arrows scroll  q back", bindings, move, draw_text };
