#include "util/base/progress.h"

#include <sys/ioctl.h>

#include "util/base/clock.h"
#include "util/base/log.h"
#include "util/base/memory.h"
#include "util/base/output.h"

#define FIRST_DELAY_NS (250 * NSEC_PER_MSEC)
#define INTERVAL_NS (50 * NSEC_PER_MSEC)
#define MAX_WIDTH 50

/* Leaves the cursor at the start of the line, so that a warning takes the bar's place. */
static void show_line(const char *text)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDERR_FILENO);
	struct winsize size = {};

	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);

	int width = size.ws_col ? MIN(size.ws_col - 1, MAX_WIDTH) : MAX_WIDTH;

	output_printf(&out, "%-*.*s\r", width, width, text);
	error_free(output_flush(&out));
}

void progress_start(struct progress *progress, const char *label)
{
	if (log_level >= LOG_NORMAL && !log_is_held() && tcgetpgrp(STDERR_FILENO) == getpgrp())
		*progress = (struct progress){ label, clock_ns(CLOCK_MONOTONIC) + FIRST_DELAY_NS,
					       false };
}

void progress_update(struct progress *progress, u64 done, u64 total)
{
	static const char full[] = "##############################";
	const u64 cells = sizeof(full) - 1;

	if (!progress->label || !total || clock_ns(CLOCK_MONOTONIC) < progress->due_ns)
		return;

	AUTO_FREE char *line =
		xasprintf("%s %3d%% [%-*.*s]", progress->label, (int)(100 * done / total),
			  (int)cells, (int)(cells * done / total), full);

	show_line(line);
	progress->due_ns = clock_ns(CLOCK_MONOTONIC) + INTERVAL_NS;
	progress->drawn = true;
}

void progress_finish(struct progress *progress)
{
	if (progress->drawn)
		show_line("");
	*progress = (struct progress){};
}
