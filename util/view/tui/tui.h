/* The terminal UI of report, annotate and top. It returns when the user leaves. */
#pragma once

#include "util/profile/annotation.h"
#include "util/profile/input.h"
#include "util/profile/live.h"
#include "util/view/report/report.h"

/* With this, the profile can also be shown and zoomed by thread. */
#define TUI_DETAIL DETAIL_TASK

struct tui_options {
	const struct report_options *report;
	/* Either an input that has been counted, or a live profile to start. */
	struct input *input;
	struct live *live;
	struct annotation_options annotation;
	/* Unless it is NULL, start in the annotation of this function, for this channel. */
	const struct frame *function;
	u32 channel;
};

/* --tui and --stdio, for an enum choice. */
extern const struct option_spec tui_option_table[];

/*
 * Chooses the UI wherever the terminal allows it, unless `text_option` names an option that is only
 * for text. Fails if --tui was given with one, or without a terminal.
 */
MUST_CHECK struct error *tui_choose(enum choice wanted, const char *text_option, bool *chosen);
MUST_CHECK struct error *tui_run(const struct tui_options *options);
