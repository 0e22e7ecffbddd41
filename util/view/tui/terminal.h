/*
 * The screen and the keyboard: all that touches ncurses. One terminal is open at a time, and only
 * the thread that opened it may use it. Its modes are restored however the process ends. Messages
 * are held while it is open. Text is UTF-8, and must be safe to print.
 */
#pragma once

#include "util/base/error.h"

/* Any other key is its Unicode character. */
enum {
	PRESS_NONE = 0,
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 0x1b,
	PRESS_BACKSPACE = 0x7f,
	PRESS_UP = 0x110000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_F1,
};

#define CONTROL(letter) ((letter)&0x1f)

enum style {
	STYLE_PLAIN,
	STYLE_BAR,
	STYLE_HEADING,
	STYLE_SELECTED,
	STYLE_FAINT,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_SOURCE,
	/* The boxes of a flame graph. */
	STYLE_BOX_USER,
	STYLE_BOX_KERNEL,
	STYLE_BOX_JIT,
	STYLE_BOX_INLINED,
	STYLE_BOX_OTHER,
	STYLE_BOX_MATCH,
	STYLE_BOX_SELECTED,
	STYLE_COUNT,
};

struct terminal {
	int height;
	int width;
	/* The signal that asks us to end, or 0. */
	int ending_signal;
	struct screen *screen;
	u32 attributes[STYLE_COUNT];
	int wake_fds[2];
};

/* Fails unless standard input and output are a terminal that can move its cursor. */
MUST_CHECK struct error *terminal_check(void);
MUST_CHECK struct error *terminal_open(struct terminal *terminal);
/* The wake-up call must have been made, or never come. */
void terminal_deinit(struct terminal *terminal);
/* Gives the screen back at once, while other threads may still call terminal_wake. */
void terminal_leave(struct terminal *terminal);

/* The next key that has been pressed, or PRESS_NONE. */
int terminal_key(void);
/* Waits for a key, a new size, terminal_wake or an ending signal. A timeout of -1 is none. */
void terminal_wait(struct terminal *terminal, int timeout_ms);
/* Any thread may call this. */
void terminal_wake(const struct terminal *terminal);

void terminal_erase(void);
void terminal_show(void);
/* Makes the next terminal_show draw everything. */
void terminal_forget(void);

/* Writes along one line. Whatever falls left or right of the screen is dropped. */
struct pen {
	const struct terminal *terminal;
	int y;
	int x;
	/* Unless it is STYLE_PLAIN, this takes the place of every other style. */
	enum style forced;
};

void pen_put(struct pen *pen, enum style style, const char *text);
/* Takes exactly that many columns: padded on the right, or cut with a mark. */
void pen_field(struct pen *pen, enum style style, const char *text, int width);
PRINTF_LIKE(3, 4) void pen_printf(struct pen *pen, enum style style, const char *format, ...);
/* Pads up to a column. */
void pen_pad(struct pen *pen, enum style style, int x);
