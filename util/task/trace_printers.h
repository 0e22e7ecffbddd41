/* The printers for a session's tracepoints, which name kernel code by the session's symbols. */
#pragma once

#include "util/data/tracepoint_print.h"
#include "util/task/session.h"

/* Zeroed, except for the session. It must not move. */
struct trace_printers {
	struct session *session;
	/* NULL until an event needs it. */
	struct tracepoints *tracepoints;
	struct code_namer kernel_namer;
	VEC(struct known_printer {
		bool is_known;
		struct tracepoint_printer *printer;
	}) of_event;
};

/* Made on first use. NULL, with one warning, if the recording has no usable format. */
struct tracepoint_printer *trace_printers_find(struct trace_printers *printers,
					       const struct recorded_event *event);
void trace_printers_deinit(struct trace_printers *printers);
