/* Every sample as text, in time order and in Linux perf's layout: `perf script`. */
#pragma once

#include "util/profile/filter.h"
#include "util/task/session.h"
#include "util/view/script/frames.h"

struct script_options {
	struct field_requests fields;
	bool hide_call_graph;
	struct frame_options frames;
	bool in_nanoseconds;
	bool time_since_first;
	bool time_since_previous;
	bool show_mmaps;
	bool show_tasks;
	bool show_switches;
	bool show_losses;
	/* What to call the kernel, or NULL. */
	const char *kernel_path;
	/* Samples go to files, as files.h describes. */
	bool per_event;
	/* Events whose samples start and stop the printing of the others, or NULL. */
	const char *switch_on;
	const char *switch_off;
	bool show_on_off;
};

/*
 * Prints the rest of a session. The filter must have been prepared. If a field is asked for that
 * the samples lack, this fails before it has printed anything.
 */
MUST_CHECK struct error *script_print(struct output *out, struct session *session,
				      const struct filter *filter,
				      const struct script_options *options);
