/* One line of `perf script`: what its fields are printed from, and their printers. */
#pragma once

#include "util/data/tracepoint_print.h"
#include "util/unwind/chains.h"
#include "util/view/script/frames.h"

enum time_origin {
	TIME_ABSOLUTE,
	TIME_SINCE_FIRST,
	TIME_SINCE_PREVIOUS,
};

struct script_line;

typedef void field_printer(struct script_line *line);

/* How one event's lines are printed, worked out before the first of them. */
struct event_layout {
	field_set fields;
	/* The ip field is a stack, on lines of its own. */
	bool shows_stack;
	/* The name, padded and with its colon. */
	struct string label;
	/* NULL without the trace field, or if the recording lacks the format. */
	struct tracepoint_printer *tracepoint;
	/*
	 * The next sample takes the slow path, for an option or to make that printer: most events
	 * of a glob have no sample.
	 */
	bool is_special;
	field_printer *printers[FIELD_COUNT];
	/* How many there are for the task and its CPU, for any record, and for a sample. */
	size_t task_printer_count;
	size_t record_printer_count;
	size_t printer_count;
};

/* The start of a line, up to the CPU, as it was last printed. */
struct task_text {
	struct task_text_key {
		const char *comm;
		s32 pid;
		s32 tid;
		u32 cpu;
		u32 event_index;
	} key;
	/* 0 if there is none. */
	u32 length;
	char text[40];
};

struct script_line {
	/* These change with each line. */
	const struct record *record;
	const struct event_layout *layout;
	struct thread *thread;
	struct sample_id id;

	/* Fields are written to frames.held, which goes on to `destination`. */
	struct output *out;
	struct output *destination;
	const struct recording *recording;
	struct tasks *tasks;
	struct frame_printer frames;
	struct chains chains;
	struct task_text task_texts[256];
	bool in_nanoseconds;
	enum time_origin time_origin;
	/* 0 until a line has had a time. */
	u64 origin_ns;
};

/* The map that holds the sample's ip, or NULL. */
static inline const struct map *line_sample_map(const struct script_line *line)
{
	return address_space_find(
		tasks_space(line->tasks, line->thread, record_cpumode(line->record)),
		line->record->sample.ip);
}

/* The same for an address that may be the thread's or the kernel's. */
static inline const struct map *line_find_map(const struct script_line *line, u64 runtime_addr)
{
	struct address_space *user = tasks_space(line->tasks, line->thread, PERF_RECORD_MISC_USER);

	return address_space_find(user, runtime_addr)
		       ?: address_space_find(&line->tasks->kernel, runtime_addr);
}

/* Fills in the printers from layout->fields. */
void event_layout_choose_printers(struct event_layout *layout);

/* Prints a sample's line. */
void line_print_sample(struct script_line *line);
/* Prints the fields that go before the text of any other record. */
void line_print_record_start(struct script_line *line);

/* In hardware.c. */
field_printer print_data_src, print_intr_regs, print_user_regs, print_branches;
