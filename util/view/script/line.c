#include "util/view/script/line.h"

#include "util/view/time_text.h"

#define COMM_WIDTH 16

static void print_comm(struct script_line *line)
{
	const char *comm = thread_comm(line->tasks, line->thread);
	size_t length = strlen(comm);

	/* Readers tell the first line of a sample from its frames by the lack of indentation. */
	if (!line->layout->shows_stack)
		output_repeat(line->out, ' ', COMM_WIDTH - (long)length);
	output_bytes(line->out, comm, length);
	output_char(line->out, ' ');
}

static void print_pid(struct script_line *line)
{
	output_s64(line->out, line->id.pid, 5);
	output_char(line->out, line->layout->fields & FIELD(TID) ? '/' : ' ');
}

static void print_tid(struct script_line *line)
{
	output_s64(line->out, line->id.tid, line->layout->fields & FIELD(PID) ? -5 : 5);
	output_char(line->out, ' ');
}

static void print_cpu(struct script_line *line)
{
	output_char(line->out, '[');
	if (LIKELY(line->id.cpu != NO_CPU))
		output_zero_padded(line->out, line->id.cpu, 3);
	else
		output_str(line->out, "-01");
	output_str(line->out, "] ");
}

/* The upper bits of misc mean something else in each type of record. */
static const char *misc_flag_letters(const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return record->misc & PERF_RECORD_MISC_MMAP_DATA ? "M" : "";
	case PERF_RECORD_COMM:
		return record->misc & PERF_RECORD_MISC_COMM_EXEC ? "E" : "";
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
			return "";
		return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S";
	default:
		return "";
	}
}

static void print_misc(struct script_line *line)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = "K",     [PERF_RECORD_MISC_USER] = "U",
		[PERF_RECORD_MISC_HYPERVISOR] = "H", [PERF_RECORD_MISC_GUEST_KERNEL] = "G",
		[PERF_RECORD_MISC_GUEST_USER] = "g",
	};
	const char *mode = modes[record_cpumode(line->record)] ?: "";

	output_str(line->out, mode);
	output_padded(line->out, misc_flag_letters(line->record), (int)strlen(mode) - 6);
}

static void print_time(struct script_line *line)
{
	u64 time_ns = line->id.time_ns;

	if (UNLIKELY(line->time_origin != TIME_ABSOLUTE)) {
		u64 origin_ns = line->origin_ns ?: time_ns;

		line->origin_ns = line->time_origin == TIME_SINCE_FIRST ? origin_ns : time_ns;
		time_ns -= MIN(origin_ns, time_ns);
	}
	if (line->in_nanoseconds)
		output_fixed(line->out, time_ns, 9, 15);
	else
		output_seconds(line->out, time_ns, 12);
	output_str(line->out, ": ");
}

static void print_period(struct script_line *line)
{
	output_u64(line->out, line->record->sample.period, 10);
	output_char(line->out, ' ');
}

static void print_event(struct script_line *line)
{
	output_bytes(line->out, line->layout->label.text, line->layout->label.length);
}

static void print_trace(struct script_line *line)
{
	const struct sample *sample = &line->record->sample;

	if (line->layout->tracepoint)
		tracepoint_print(line->layout->tracepoint, line->out,
				 (struct raw_data){ sample->raw, sample->raw_size });
}

/* As in Linux perf, only the address of a page fault is named. */
static void print_addr(struct script_line *line)
{
	u64 addr = line->record->sample.extras.addr;
	bool named = attr_counts_page_faults(&line->record->event->attr);

	frame_hold_address(&line->frames, named ? line_find_map(line, addr) : NULL, addr,
			   named ? line->layout->fields & ~FIELD(SRCLINE) : 0);
}

static void print_weight(struct script_line *line)
{
	u64 weight = line->record->sample.extras.weight;
	bool has_parts = line->record->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT;

	output_u64(line->out, has_parts ? (u32)weight : weight, 16);
}

static void print_ip(struct script_line *line)
{
	const struct record *record = line->record;

	if (line->layout->shows_stack) {
		output_char(line->out, '\n');
		frame_print_stack(&line->frames, line->destination, line->thread,
				  chains_read(&line->chains, line->tasks, line->thread, record),
				  line->layout->fields);
	} else {
		output_char(line->out, ' ');
		frame_hold_address(&line->frames, line_sample_map(line), record->sample.ip,
				   line->layout->fields);
	}
}

static void print_phys_addr(struct script_line *line)
{
	output_hex(line->out, line->record->sample.extras.phys_addr, 16);
}

static void print_page_size(struct output *out, u64 size)
{
	const char *unit = "BKMG";

	if (!size) {
		output_str(out, " N/A");
		return;
	}
	for (; size > 1024 && unit[1]; unit++)
		size /= 1024;
	output_char(out, ' ');
	output_u64(out, size, 0);
	output_char(out, *unit);
}

static void print_data_page_size(struct script_line *line)
{
	print_page_size(line->out, line->record->sample.extras.data_page_size);
}

static void print_code_page_size(struct script_line *line)
{
	print_page_size(line->out, line->record->sample.extras.code_page_size);
}

/* A field without a printer only changes how others look. */
static field_printer *const printers[FIELD_COUNT] = {
	[FIELD_COMM] = print_comm,
	[FIELD_PID] = print_pid,
	[FIELD_TID] = print_tid,
	[FIELD_CPU] = print_cpu,
	[FIELD_MISC] = print_misc,
	[FIELD_TIME] = print_time,
	[FIELD_PERIOD] = print_period,
	[FIELD_EVENT] = print_event,
	[FIELD_TRACE] = print_trace,
	[FIELD_ADDR] = print_addr,
	[FIELD_DATA_SRC] = print_data_src,
	[FIELD_WEIGHT] = print_weight,
	[FIELD_IP] = print_ip,
	[FIELD_IREGS] = print_intr_regs,
	[FIELD_UREGS] = print_user_regs,
	[FIELD_BRSTACK] = print_branches,
	[FIELD_BRSTACKSYM] = print_branches,
	[FIELD_BRSTACKOFF] = print_branches,
	[FIELD_PHYS_ADDR] = print_phys_addr,
	[FIELD_DATA_PAGE_SIZE] = print_data_page_size,
	[FIELD_CODE_PAGE_SIZE] = print_code_page_size,
};

void event_layout_choose_printers(struct event_layout *layout)
{
	field_printer *previous = NULL;

	for (size_t i = 0; i < FIELD_COUNT; i++) {
		if (layout->fields >> i & 1 && printers[i] && printers[i] != previous)
			layout->printers[layout->printer_count++] = previous = printers[i];
		if (i == FIELD_CPU)
			layout->task_printer_count = layout->printer_count;
		if (i == FIELD_TIME)
			layout->record_printer_count = layout->printer_count;
	}
}

static ALWAYS_INLINE void run_printers(struct script_line *line, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		line->layout->printers[i](line);
}

static ALWAYS_INLINE void print_task(struct script_line *line)
{
	struct task_text_key key = { thread_comm(line->tasks, line->thread), line->id.pid,
				     line->id.tid, line->id.cpu, line->record->event->index };
	struct task_text *task =
		&line->task_texts[(line->thread->index * 41 + key.cpu * 7 + key.event_index) %
				  ARRAY_SIZE(line->task_texts)];
	size_t start = output_size(line->out);

	if (LIKELY(task->length && !memcmp(&task->key, &key, sizeof(key)))) {
		memcpy(output_reserve(line->out, sizeof(task->text)), task->text,
		       sizeof(task->text));
		line->out->at += task->length;
		return;
	}
	run_printers(line, 0, line->layout->task_printer_count);

	size_t length = output_size(line->out) - start;

	if (length && length <= sizeof(task->text)) {
		task->key = key;
		task->length = (u32)length;
		memcpy(task->text, line->out->start + start, length);
	}
}

void line_print_sample(struct script_line *line)
{
	print_task(line);
	run_printers(line, line->layout->task_printer_count, line->layout->printer_count);
	output_char(line->out, '\n');
}

void line_print_record_start(struct script_line *line)
{
	run_printers(line, 0, line->layout->record_printer_count);
}
