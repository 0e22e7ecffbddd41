#include "util/view/top.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/view/quality.h"
#include "util/view/tui/terminal.h"

#define TICK_MS 20
#define HOME_AND_CLEAR "\033[H\033[J"

static void wait_until(const struct live *live, u64 due_ns)
{
	while (live_state(live) == LIVE_RUNNING && clock_ns(CLOCK_MONOTONIC) < due_ns)
		poll(NULL, 0, TICK_MS);
}

/* Replaces the screen with as much of the text as fits. */
static void show_screenful(struct output *out, char *text, struct winsize size)
{
	output_str(out, HOME_AND_CLEAR);
	for (char *line; --size.ws_row && (line = strsep(&text, "\n"));) {
		output_bytes(out, line, text_fit(line, size.ws_col));
		output_char(out, '\n');
	}
}

static struct error *print_snapshot(struct live *live, const struct report_options *options,
				    bool in_place)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);
	CLEANUP(output_deinit) struct output text = output_for_memory();
	struct winsize size;

	live_lock(live);

	struct snapshot *snapshot = live_take(live, live_options(live)->zero);

	quality_print(&text, &snapshot->profile);
	report_print(&text, &snapshot->profile, options);
	live_unlock(live);
	snapshot_destroy(snapshot);
	output_string(&text);
	if (in_place && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row)
		show_screenful(&out, text.start, size);
	else
		output_str(&out, text.start);

	struct error *error = output_flush(&out);

	if (!error || error->errnum != EPIPE)
		return error;
	error_free(error);
	return error_status(-SIGPIPE);
}

struct error *top_print(struct live *live, const struct report_options *options, u32 count)
{
	struct error *why_not = terminal_check();
	bool in_place = !why_not && !count;

	error_free(why_not);
	TRY(live_start(live));
	for (enum live_state state = LIVE_RUNNING; state == LIVE_RUNNING;) {
		wait_until(live, clock_ns(CLOCK_MONOTONIC) + live_options(live)->interval_ns);
		state = live_state(live);
		if (state != LIVE_STOPPED)
			TRY(print_snapshot(live, options, in_place));
		if (count && !--count)
			break;
	}
	return NULL;
}
