/* The loop of the UI, the lines around a page, and the keys that all pages share. */
#include <inttypes.h>
#include <limits.h>
#include <wchar.h>

#include "util/base/clock.h"
#include "util/base/log.h"
#include "util/base/text.h"
#include "util/view/tui/state.h"

#define HOT_PERCENT 5
#define WARM_PERCENT 0.5
#define SHIFT_STEP 8
/* How often a live profile is asked whether it has ended. */
#define TICK_MS 50

void tui_notice(struct tui *tui, const char *format, ...)
{
	CLEANUP(output_deinit) struct output out = output_for_memory();
	va_list args;

	va_start(args, format);

	AUTO_FREE char *text = xvasprintf(format, args);

	va_end(args);
	output_text_bytes(&out, text, strcspn(text, "\n"));
	free(tui->notice);
	tui->notice = xstrdup(output_string(&out));
}

struct pen tui_pen(const struct tui *tui, size_t line)
{
	return (struct pen){ .terminal = &tui->terminal, .y = PAGE_TOP + (int)line };
}

size_t tui_room(const struct tui *tui, int used)
{
	return (size_t)MAX(tui->terminal.height - PAGE_TOP - 1 - used, 1);
}

struct weight tui_total(const struct tui *tui)
{
	return tui->relative ? tui->shown.sheet->scope_total : tui->shown.sheet->total;
}

void pen_percent(struct pen *pen, u64 part, u64 total, int width)
{
	CLEANUP(output_deinit) struct output out = output_for_memory();
	double percent = 100.0 * (double)part / (double)MAX(total, 1);

	output_percent(&out, part, total, width);
	pen_put(pen,
		percent >= HOT_PERCENT	  ? STYLE_HOT
		: percent >= WARM_PERCENT ? STYLE_WARM
					  : STYLE_PLAIN,
		output_string(&out));
}

void viewport_move(struct viewport *view, int key, size_t count, size_t room)
{
	size_t step = key == PRESS_UP || key == PRESS_DOWN    ? 1
		      : key == PRESS_HOME || key == PRESS_END ? count
							      : room;
	size_t scroll = step > 1 ? step : 0;

	if (key == PRESS_UP || key == PRESS_PAGE_UP || key == PRESS_HOME) {
		view->at -= MIN(step, view->at);
		view->top -= MIN(scroll, view->top);
	} else if (key == PRESS_DOWN || key == PRESS_PAGE_DOWN || key == ' ' || key == PRESS_END) {
		view->at += step;
		view->top += scroll;
	} else if (key == PRESS_LEFT || key == PRESS_RIGHT) {
		view->shift = MAX(view->shift + (key == PRESS_LEFT ? -SHIFT_STEP : SHIFT_STEP), 0);
	}
	viewport_fit(view, count, room);
}

void viewport_fit(struct viewport *view, size_t count, size_t room)
{
	view->at = MIN(view->at, MAX(count, 1) - 1);
	view->top = MIN(MIN(view->top, view->at), count - MIN(count, room));
	view->top = MAX(view->top, view->at + 1 - MIN(view->at + 1, room));
}

static void draw_scope(const struct tui *tui, struct pen *pen)
{
	const struct scope *scope = &tui->scope;

	if (*scope->comm)
		pen_printf(pen, STYLE_BAR, ", Command: %s", scope->comm);
	if (scope->pid != -1)
		pen_printf(pen, STYLE_BAR, ", Process: %d", scope->pid);
	if (scope->tid != -1)
		pen_printf(pen, STYLE_BAR, ", Thread: %d", scope->tid);
	if (scope->object && tui->page == &table_page)
		pen_printf(pen, STYLE_BAR, ", Object: %s", scope->object);
	if (scope->kernel_only && tui->page == &table_page)
		pen_put(pen, STYLE_BAR, ", kernel only");
	if (*tui->arrangement.search)
		pen_printf(pen, STYLE_BAR, ", Search: %s", tui->arrangement.search);
	pen_printf(pen, STYLE_BAR, "%s%s%s", tui->relative ? ", relative" : "",
		   tui->frozen ? ", frozen" : "", tui->zero ? ", no decay" : "");
}

static void draw_title(const struct tui *tui)
{
	const struct sheet *sheet = tui->shown.sheet;
	struct pen pen = { .terminal = &tui->terminal };

	if (sheet) {
		size_t count = sheet->profile->channels.all.count;
		const struct channel *channel = table_channel(&sheet->table, 0);
		AUTO_FREE char *idle = describe_idle(channel->idle_threads, channel->idle_ns);

		pen_printf(&pen, STYLE_BAR, " Samples: %" PRIu64 " of event '%s'",
			   sheet->scope_total.samples, channel->name);
		if (count > 1)
			pen_printf(&pen, STYLE_BAR, " (%u of %zu)", sheet->scope.channel + 1,
				   count);
		draw_scope(tui, &pen);
		if (*idle)
			pen_printf(&pen, STYLE_BAR, ", %s", idle);
		if (tui->options->live && live_state(tui->options->live) == LIVE_FINISHED)
			pen_put(&pen, STYLE_BAR, ", the tasks have exited");
	}
	pen_pad(&pen, STYLE_BAR, tui->terminal.width);
}

static void draw_quality(const struct tui *tui)
{
	const char *text = tui->shown.sheet->quality.start + strlen("#");
	AUTO_FREE char *first = xstrndup(text, strcspn(text, "\n"));
	AUTO_FREE char *messages = log_held_text();
	struct pen pen = { .terminal = &tui->terminal, .y = 1 };

	if (*messages || text[strlen(first) + 1])
		pen_put(&pen, STYLE_HOT, *messages ? " l: warnings " : " l: advice ");
	pen_put(&pen, STYLE_FAINT, first);
}

static void draw_status(const struct tui *tui)
{
	static const char working[] = " working... ";
	struct pen pen = { .terminal = &tui->terminal, .y = tui->terminal.height - 1 };

	if (tui->typing)
		pen_printf(&pen, STYLE_BAR, " Search: %s_", tui->typing);
	else
		pen_printf(&pen, STYLE_BAR, " %s", tui->notice ?: tui->page->hint);
	pen_pad(&pen, STYLE_BAR, tui->terminal.width);
	pen.x = MAX(tui->terminal.width - (int)strlen(working), 0);
	if (!tui->shown.sheet || (tui->job.running && !tui->job.request.snapshot))
		pen_put(&pen, STYLE_SELECTED, working);
}

static void draw(struct tui *tui)
{
	terminal_erase();
	draw_title(tui);
	if (tui->shown.sheet) {
		draw_quality(tui);
		tui->page->draw(tui);
	}
	draw_status(tui);
	terminal_show();
}

void tui_start_typing(struct tui *tui, char *text)
{
	tui->typing = memset(text, 0, TUI_TEXT_SIZE);
}

/* The bytes after the text stay zero, so that texts can be compared as memory. */
static void type(struct tui *tui, int key)
{
	char *text = tui->typing;
	size_t length = strlen(text);

	if (key == PRESS_ESCAPE || key == CONTROL('U')) {
		memset(text, 0, length);
	} else if (key == PRESS_BACKSPACE) {
		for (bool inside = true; inside && length; text[length] = '\0')
			inside = (text[--length] & 0xc0) == 0x80;
	} else if (key < PRESS_UP && wcwidth(key) >= 0 && length + MB_LEN_MAX < TUI_TEXT_SIZE) {
		if (wcrtomb(text + length, key, &(mbstate_t){}) == (size_t)-1)
			memset(text + length, 0, MB_LEN_MAX);
	} else {
		tui->page->move(tui, key);
	}
	if (key == PRESS_ENTER || key == PRESS_ESCAPE)
		tui->typing = NULL;
}

void tui_leave(struct tui *tui, int key)
{
	tui->leaving = true;
}

/* In a recording, events without samples are passed over. */
static u32 next_channel(const struct profile *profile, u32 from, bool backwards, bool is_live)
{
	u32 count = (u32)profile->channels.all.count;
	u32 at = from;

	do
		at = (at + (backwards ? count - 1 : 1)) % count;
	while (at != from && !is_live && !profile->channels.all.items[at].total.samples);
	return at;
}

static void switch_event(struct tui *tui, int key)
{
	u32 next = next_channel(tui->shown.sheet->profile, tui->scope.channel, key != '\t',
				tui->options->live);

	if (next == tui->scope.channel)
		tui_notice(tui, "No other event has samples");
	tui->scope.channel = next;
}

static void steer_live(struct tui *tui, int key)
{
	if (!tui->options->live) {
		tui_notice(tui, "That key is for perf top");
		return;
	}
	tui->frozen ^= key == 'f';
	tui->zero ^= key == 'z';
}

static void redraw(struct tui *tui, int key)
{
	terminal_forget();
}

static void help(struct tui *tui, int key);

static const struct binding common_bindings[] = {
	{ { '\t', PRESS_BACK_TAB },
	  "Tab Shift-Tab",
	  "show the next event, or the one before",
	  switch_event },
	{ { 'l' }, "l", "show warnings, and advice on the quality", text_open_messages },
	{ { 'i' }, "i", "show the recording's header", text_open_header },
	{ { 'f' }, "f", "top: freeze the display", steer_live },
	{ { 'z' }, "z", "top: start each interval from zero", steer_live },
	{ { CONTROL('L') }, "Ctrl-L", "draw the screen again", redraw },
	{ { '?', 'h', PRESS_F1 }, "? h F1", "show the keys", help },
	{},
};

static void help(struct tui *tui, int key)
{
	text_open_help(tui, common_bindings);
}

static const struct binding *find_binding(const struct binding *binding, int key)
{
	for (; binding->act; binding++)
		for (size_t i = 0; i < ARRAY_SIZE(binding->keys); i++)
			if (binding->keys[i] == key)
				return binding;
	return NULL;
}

static void press(struct tui *tui, int key)
{
	const struct binding *binding =
		find_binding(tui->page->bindings, key) ?: find_binding(common_bindings, key);

	free(TAKE(tui->notice));
	if (!tui->shown.sheet)
		tui->leaving |= key == 'q';
	else if (tui->typing)
		type(tui, key);
	else if (binding)
		binding->act(tui, key);
	else
		tui->page->move(tui, key);
}

static void run_loop(struct tui *tui)
{
	struct live *live = tui->options->live;

	while (!tui->leaving && !tui->terminal.ending_signal &&
	       !(live && live_state(live) == LIVE_STOPPED)) {
		job_advance(tui);
		draw(tui);
		terminal_wait(&tui->terminal, live ? TICK_MS : -1);
		for (int key; !tui->leaving && (key = terminal_key());)
			press(tui, key);
	}
}

static struct error *set_stdio(void *field, const char *arg)
{
	return option_set_choice(field, arg ? NULL : OPTION_NEGATED);
}

const struct option_spec tui_option_table[] = {
	OPT_ACTION(0, "tui", ARG_NONE, NULL, option_set_choice,
		   "browse the result (default on a terminal)"),
	OPT_ACTION(0, "stdio", ARG_NONE, NULL, set_stdio, "print text"),
	{},
};

struct error *tui_choose(enum choice wanted, const char *text_option, bool *chosen)
{
	bool has_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);

	*chosen = false;
	if (wanted == CHOICE_YES && text_option)
		return error_usage("%s is for text, not for --tui", text_option);
	if (wanted == CHOICE_YES && !has_terminal)
		return error_new("--tui needs a terminal as standard input and output");
	if (wanted == CHOICE_NO || text_option || !has_terminal)
		return NULL;

	struct error *error = terminal_check();

	*chosen = !error;
	if (error)
		log_hint("Printing text, since %s.", error->message);
	error_free(error);
	return NULL;
}

static void tui_deinit(struct tui *tui)
{
	terminal_leave(&tui->terminal);
	job_finish(tui);
	terminal_deinit(&tui->terminal);
	outline_reset(&tui->outline, false);
	vec_deinit(&tui->outline.lines);
	vec_deinit(&tui->flame.boxes);
	free(tui->annotation.function.text);
	free(tui->text.text);
	free(tui->notice);
}

struct error *tui_run(const struct tui_options *options)
{
	struct tui tui = { .options = options,
			   .page = &table_page,
			   .scope = { .pid = -1, .tid = -1 },
			   .annotation = { .options = options->annotation,
					   .show_samples = options->report->show_samples } };
	struct error *error = NULL;

	TRY(terminal_open(&tui.terminal));
	if (options->input) {
		const struct profile *profile = &options->input->profile;

		tui.scope.channel =
			options->function
				? options->channel
				: next_channel(profile, (u32)profile->channels.all.count - 1, false,
					       false);
		if (options->function)
			annotation_open(&tui, options->function);
		input_warn(options->input);
	} else {
		error = live_start(options->live);
		tui.zero = live_options(options->live)->zero;
		tui.refresh_due_ns = clock_ns(CLOCK_MONOTONIC) + live_first_wait_ns(options->live);
	}
	if (!error)
		run_loop(&tui);
	tui_deinit(&tui);
	return tui.terminal.ending_signal ? error_status(-tui.terminal.ending_signal) : error;
}
