/*
 * Writes the trace-event JSON that Perfetto opens, cut to a filter's times and CPUs. A slice is
 * written when it ends, and viewers sort them. Names are JSON strings, as trace_quote makes them.
 */
#pragma once

#include "util/base/output.h"
#include "util/profile/filter.h"

struct track {
	s32 pid;
	s32 tid;
};

struct point {
	u64 time_ns;
	u32 cpu;
};

struct trace_slice {
	const char *name;
	struct point start;
	u64 end_ns;
	/* Further arguments, as members of a JSON object, or NULL. */
	const char *arguments;
};

/* Remembers the JSON for a name that seldom changes. Zeroed at first. */
struct trace_name {
	const char *text;
	const char *quoted;
};

struct trace {
	struct output *out;
	const struct filter *filter;
	INTERN(u32) cpus;
	struct strings quoted;
	u64 arrows;
};

struct trace trace_begin(struct output *out, const struct filter *filter);
void trace_end(struct trace *trace);
void trace_deinit(struct trace *trace);

/* The result lasts as long as the trace. */
const char *trace_quote(struct trace *trace, const char *text);

static inline const char *trace_rename(struct trace *trace, struct trace_name *name,
				       const char *text)
{
	if (name->text != text)
		*name = (struct trace_name){ text, trace_quote(trace, text) };
	return name->quoted;
}

/* On a thread's track. Returns whether the filter kept any of it. */
bool trace_state(struct trace *trace, struct track track, const struct trace_slice *slice);
/* On the track of the slice's CPU, if that is known. */
void trace_cpu_run(struct trace *trace, s32 tid, const struct trace_slice *slice);
/* From a wakeup to the run that follows it. */
void trace_arrow(struct trace *trace, struct track waker, struct point woken, struct track thread,
		 struct point ran);
void trace_name_thread(struct trace *trace, struct track track, const char *name);
void trace_name_process(struct trace *trace, s32 pid, const char *name);
