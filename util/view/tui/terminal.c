#include "util/view/tui/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>

/* term.h makes a macro of each capability. */
#undef columns

#include "util/base/file.h"
#include "util/base/log.h"
#include "util/base/memory.h"
#include "util/base/text.h"

/* How long an escape may take to become the sequence of another key. */
#define ESCAPE_DELAY_MS 25
#define CUT_MARK "…"

static const struct look {
	/* With 8 colours, and the background with 256. -1 is the terminal's own. */
	short foreground, background, rich_background;
	attr_t with_colour, without_colour;
} looks[STYLE_COUNT] = {
	[STYLE_PLAIN] = { -1, -1, -1, A_NORMAL, A_NORMAL },
	[STYLE_BAR] = { COLOR_WHITE, COLOR_BLUE, 24, A_BOLD, A_REVERSE },
	[STYLE_HEADING] = { -1, -1, -1, A_BOLD, A_BOLD },
	[STYLE_SELECTED] = { COLOR_BLACK, COLOR_CYAN, 152, A_NORMAL, A_REVERSE },
	[STYLE_FAINT] = { -1, -1, -1, A_DIM, A_NORMAL },
	[STYLE_HOT] = { COLOR_RED, -1, -1, A_BOLD, A_BOLD },
	[STYLE_WARM] = { COLOR_GREEN, -1, -1, A_NORMAL, A_NORMAL },
	[STYLE_SOURCE] = { COLOR_CYAN, -1, -1, A_NORMAL, A_BOLD },
	[STYLE_BOX_USER] = { COLOR_BLACK, COLOR_YELLOW, 221, A_NORMAL, A_REVERSE },
	[STYLE_BOX_KERNEL] = { COLOR_BLACK, COLOR_RED, 209, A_NORMAL, A_REVERSE },
	[STYLE_BOX_JIT] = { COLOR_BLACK, COLOR_GREEN, 114, A_NORMAL, A_REVERSE },
	[STYLE_BOX_INLINED] = { COLOR_BLACK, COLOR_CYAN, 116, A_NORMAL, A_REVERSE },
	[STYLE_BOX_OTHER] = { COLOR_BLACK, COLOR_WHITE, 250, A_NORMAL, A_REVERSE },
	[STYLE_BOX_MATCH] = { COLOR_BLACK, COLOR_MAGENTA, 213, A_NORMAL, A_UNDERLINE },
	[STYLE_BOX_SELECTED] = { COLOR_WHITE, COLOR_BLUE, 24, A_BOLD, A_BOLD | A_UNDERLINE },
};

static const int special_keys[][2] = {
	{ KEY_UP, PRESS_UP },	      { KEY_DOWN, PRESS_DOWN },
	{ KEY_LEFT, PRESS_LEFT },     { KEY_RIGHT, PRESS_RIGHT },
	{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
	{ KEY_HOME, PRESS_HOME },     { KEY_END, PRESS_END },
	{ KEY_BTAB, PRESS_BACK_TAB }, { KEY_F(1), PRESS_F1 },
	{ KEY_ENTER, PRESS_ENTER },   { KEY_BACKSPACE, PRESS_BACKSPACE },
};

/* The first are passed to terminal_wait. The others end the process from their handler. */
static const int passed_signals[] = { SIGWINCH, SIGTSTP, SIGINT, SIGTERM, SIGHUP };
static const int fatal_signals[] = { SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,  SIGFPE,  SIGSEGV,
				     SIGUSR1, SIGUSR2, SIGPIPE, SIGALRM, SIGXCPU, SIGXFSZ, SIGSYS };

/* All that the signal handlers need, since they can be given nothing and may not call ncurses. */
static struct {
	volatile sig_atomic_t armed;
	int wake_fd;
	struct termios modes;
	char sequence[256];
} rescue;

static void rescue_terminal(void)
{
	if (!rescue.armed)
		return;
	write_all(STDOUT_FILENO, rescue.sequence, strlen(rescue.sequence));
	tcsetattr(STDOUT_FILENO, TCSANOW, &rescue.modes);
}

/* Only running out of memory exits in that way, and its message goes with the screen. */
static void rescue_at_quick_exit(void)
{
	rescue_terminal();
	if (rescue.armed)
		fputs(OUT_OF_MEMORY, stderr);
}

static void on_fatal_signal(int number)
{
	rescue_terminal();
	signal(number, SIG_DFL);
	raise(number);
}

static void on_passed_signal(int number)
{
	int errnum = errno;

	write_all(rescue.wake_fd, &(u8){ (u8)number }, 1);
	errno = errnum;
}

/* A signal that is ignored, or that another part of the program handles, stays that way. */
static void swap_handlers(const int *numbers, size_t count, sighandler_t from, sighandler_t to)
{
	struct sigaction now;

	for (size_t i = 0; i < count; i++)
		if (!sigaction(numbers[i], NULL, &now) && now.sa_handler == from)
			signal(numbers[i], to);
}

static void arm_rescue(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	*rescue.sequence = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++) {
		const char *sequence = tigetstr(capabilities[i]) ?: "";
		size_t used = strlen(rescue.sequence);

		/* What follows "$<" asks for a delay. */
		snprintf(rescue.sequence + used, sizeof(rescue.sequence) - used, "%.*s",
			 (int)strcspn(sequence, "$"), sequence);
	}
	rescue.armed = true;
	at_quick_exit(rescue_at_quick_exit);
}

static void choose_looks(struct terminal *terminal)
{
	bool coloured = !*(getenv("NO_COLOR") ?: "") && has_colors() && start_color() == OK &&
			use_default_colors() == OK;

	for (int style = 0; style < STYLE_COUNT; style++) {
		const struct look *look = &looks[style];

		if (coloured)
			init_pair(
				(short)(style + 1), look->foreground,
				(short)(COLORS >= 256 ? look->rich_background : look->background));
		terminal->attributes[style] =
			coloured ? look->with_colour | COLOR_PAIR(style + 1) : look->without_colour;
	}
}

struct error *terminal_check(void)
{
	int status;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return error_new("standard input and output are not both a terminal");
	if (setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return error_new("the terminal type '%s' is unknown", getenv("TERM") ?: "");

	bool moves = tigetstr("cup");

	del_curterm(cur_term);
	return moves ? NULL
		     : error_new("a terminal of type '%s' cannot move its cursor", getenv("TERM"));
}

static void measure(struct terminal *terminal)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	getmaxyx(stdscr, terminal->height, terminal->width);
	terminal_forget();
}

struct error *terminal_open(struct terminal *terminal)
{
	if (tcgetattr(STDOUT_FILENO, &rescue.modes) ||
	    pipe2(terminal->wake_fds, O_CLOEXEC | O_NONBLOCK))
		return error_errno(errno, "cannot use the terminal");
	rescue.wake_fd = terminal->wake_fds[1];
	/* Before newterm, which takes those that are still free. */
	swap_handlers(passed_signals, ARRAY_SIZE(passed_signals), SIG_DFL, on_passed_signal);
	swap_handlers(fatal_signals, ARRAY_SIZE(fatal_signals), SIG_DFL, on_fatal_signal);
	setlocale(LC_CTYPE, "C.UTF-8");
	terminal->screen = xcheck(newterm(NULL, stdout, stdin));
	arm_rescue();
	log_hold();
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	choose_looks(terminal);
	measure(terminal);
	return NULL;
}

void terminal_leave(struct terminal *terminal)
{
	endwin();
	rescue.armed = false;
	swap_handlers(passed_signals, ARRAY_SIZE(passed_signals), on_passed_signal, SIG_DFL);
	swap_handlers(fatal_signals, ARRAY_SIZE(fatal_signals), on_fatal_signal, SIG_DFL);
}

void terminal_deinit(struct terminal *terminal)
{
	delscreen(terminal->screen);
	close(terminal->wake_fds[0]);
	close(terminal->wake_fds[1]);
	log_release();
}

int terminal_key(void)
{
	wint_t key;

	for (int kind; (kind = get_wch(&key)) != ERR;) {
		if (kind == OK && key)
			return key == '\b' ? PRESS_BACKSPACE : (int)key;
		for (size_t i = 0; i < ARRAY_SIZE(special_keys); i++)
			if (special_keys[i][0] == (int)key)
				return special_keys[i][1];
	}
	return PRESS_NONE;
}

static void suspend(void)
{
	const int stop = SIGTSTP;

	endwin();
	rescue.armed = false;
	swap_handlers(&stop, 1, on_passed_signal, SIG_DFL);
	raise(stop);
	swap_handlers(&stop, 1, SIG_DFL, on_passed_signal);
	rescue.armed = true;
	refresh();
}

void terminal_wait(struct terminal *terminal, int timeout_ms)
{
	struct pollfd polls[] = { { STDIN_FILENO, POLLIN, 0 },
				  { terminal->wake_fds[0], POLLIN, 0 } };

	poll(polls, ARRAY_SIZE(polls), timeout_ms);
	if (polls[0].revents & (POLLHUP | POLLERR | POLLNVAL))
		terminal->ending_signal = SIGHUP;
	for (u8 number; read(terminal->wake_fds[0], &number, 1) > 0;) {
		if (number == SIGTSTP)
			suspend();
		if (number == SIGTSTP || number == SIGWINCH)
			measure(terminal);
		else if (number)
			terminal->ending_signal = number;
	}
}

void terminal_wake(const struct terminal *terminal)
{
	write_all(terminal->wake_fds[1], "", 1);
}

void terminal_erase(void)
{
	erase();
}

void terminal_show(void)
{
	refresh();
}

void terminal_forget(void)
{
	clearok(curscr, true);
}

static void choose_style(const struct pen *pen, enum style style)
{
	attrset((int)pen->terminal->attributes[pen->forced ?: style]);
}

void pen_pad(struct pen *pen, enum style style, int x)
{
	choose_style(pen, style);
	for (int at = MAX(pen->x, 0); at < MIN(x, pen->terminal->width); at++)
		mvaddch(pen->y, at, ' ');
	pen->x = MAX(pen->x, x);
}

void pen_put(struct pen *pen, enum style style, const char *text)
{
	int end = pen->x + (int)text_width(text);

	if (end > 0 && pen->x < pen->terminal->width) {
		/* A wide character that straddles an edge leaves a blank. */
		for (int hidden = -pen->x; pen->x < 0; hidden++) {
			const char *rest = text + text_fit(text, (size_t)hidden);
			int start = end - (int)text_width(rest);

			if (start >= 0) {
				text = rest;
				pen_pad(pen, style, start);
			}
		}
		choose_style(pen, style);
		mvaddnstr(pen->y, pen->x, text,
			  (int)text_fit(text, (size_t)(pen->terminal->width - pen->x)));
	}
	pen->x = end;
}

void pen_field(struct pen *pen, enum style style, const char *text, int width)
{
	int end = pen->x + width;

	if ((int)text_width(text) <= width) {
		pen_put(pen, style, text);
	} else if (width > 1) {
		AUTO_FREE char *start = xstrndup(text, text_fit(text, (size_t)width - 1));

		pen_put(pen, style, start);
		pen_put(pen, style, CUT_MARK);
	}
	pen_pad(pen, style, end);
}

void pen_printf(struct pen *pen, enum style style, const char *format, ...)
{
	va_list args;

	va_start(args, format);

	AUTO_FREE char *text = xvasprintf(format, args);

	va_end(args);
	pen_put(pen, style, text);
}
