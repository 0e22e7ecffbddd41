/*
 * A tracepoint's fields as text, by its print format: through a compiled plan where there is one,
 * and through libtraceevent otherwise. Data that does not fit its format is shown as such.
 */
#pragma once

#include "util/data/tracepoint_plan.h"

struct tracepoint_printer {
	struct tep_event *format;
	/* Borrowed. */
	const struct code_namer *namer;
	/* NULL if only libtraceevent can print this format. */
	struct plan_step *plan;
	/* Where the last field ends. */
	size_t min_size;
	/* Each must be nonzero before libtraceevent is given a sample. */
	VEC(const struct expr *) guards;
	/* A sample, followed by zeros as far as libtraceevent can be led to read. */
	u8 *padded;
	struct trace_seq text;
	struct arena arena;
};

struct tracepoint_printer *tracepoint_printer_create(struct tep_event *format,
						     const struct code_namer *namer);
void tracepoint_printer_destroy(struct tracepoint_printer *printer);

/* Writes one line's worth of text that is safe to print, without a newline. */
void tracepoint_print(struct tracepoint_printer *printer, struct output *out, struct raw_data raw);
