#include "util/view/script/script.h"

#include "util/base/text.h"
#include "util/task/trace_printers.h"
#include "util/view/record_text.h"
#include "util/view/script/files.h"
#include "util/view/script/line.h"

#define MAX_HELD_BYTES 4096

/* Files load ahead as they are mapped, and may then never be hit. */
#define MAX_EARLY_DWARF_SIZE (16 << 20)

struct script {
	struct session *session;
	const struct filter *filter;
	const struct script_options *options;
	/* Those among the symbols of -S. */
	VEC(u64) addresses;
	/* By the event's index. */
	VEC(struct event_layout) layouts;
	struct trace_printers traces;
	/* Some event shows symbols. */
	bool needs_symbols;
	/* Some option needs print_special_sample for every sample. */
	bool is_special;
	bool is_switched_off;
	event_files files;
	struct script_line line;
	struct arena arena;
};

static void script_deinit(struct script *script)
{
	vec_deinit(&script->layouts);
	vec_deinit(&script->addresses);
	trace_printers_deinit(&script->traces);
	frame_printer_deinit(&script->line.frames);
	chains_deinit(&script->line.chains);
	arena_deinit(&script->arena);
}

static bool shows_trace(const struct event_layout *layout, const struct recorded_event *event)
{
	return layout->fields & FIELD(TRACE) && event->attr.sample_type & PERF_SAMPLE_RAW;
}

static struct error *add_layout(struct script *script, const struct recorded_event *event,
				size_t name_width)
{
	u64 sample_type = event->attr.sample_type;
	bool has_stack = !script->options->hide_call_graph && sample_type & PERF_SAMPLE_CALLCHAIN;
	struct event_layout layout = {};

	TRY(script_fields_of_event(&script->options->fields, event, has_stack, &layout.fields));
	layout.shows_stack = has_stack && layout.fields & FIELD(IP);
	layout.label.text = arena_printf(&script->arena, "%*s: ", (int)name_width, event->name);
	layout.label.length = strlen(layout.label.text);
	layout.is_special = script->is_special || shows_trace(&layout, event);
	event_layout_choose_printers(&layout);
	script->needs_symbols |= layout.fields & (FIELD(SYM) | FIELD(SRCLINE) | FIELD(BRSTACKSYM));
	if (layout.fields & FIELD(SRCLINE) || (layout.shows_stack && layout.fields & FIELD(SYM) &&
					       script->options->frames.shows_inlined))
		objects_expect_source(script->session->objects,
				      layout.fields & FIELD(SRCLINE) ? SOURCE_LINES
								     : SOURCE_FUNCTIONS,
				      MAX_EARLY_DWARF_SIZE);
	vec_push(&script->layouts, layout);
	return NULL;
}

/* A pipe can bring more events at any time. */
static struct error *add_new_layouts(struct script *script)
{
	const struct recording *recording = script->session->recording;
	size_t name_width = 0;

	vec_for_each(event, &recording->events)
		name_width = MAX(name_width, strlen((*event)->name));
	while (script->layouts.count < recording->events.count)
		TRY(add_layout(script, recording->events.items[script->layouts.count], name_width));
	return NULL;
}

static ALWAYS_INLINE bool keeps_thread(const struct filter *filter, const struct script_line *line)
{
	return LIKELY(!filter->comms.count && !filter->pids.count && !filter->tids.count) ||
	       filter_keeps_task(filter, &line->tasks->identities.items[line->thread->identity]);
}

static NOINLINE bool keeps_code(const struct script *script)
{
	const struct map *map = line_sample_map(&script->line);
	const struct object *object = map ? map->object : NULL;
	u64 ip = script->line.record->sample.ip;
	const struct symbol *symbol =
		script->filter->symbols.count ? map_find_symbol(map, ip) : NULL;

	vec_for_each(address, &script->addresses)
		if (*address == ip || (map && symbol && *address == symbol->start + map->bias))
			return filter_keeps_object(script->filter, object);
	return filter_keeps_code(script->filter, object,
				 map && symbol ? object_symbol_name(map->object, symbol) : NULL);
}

static ALWAYS_INLINE bool keeps_sample(const struct script *script)
{
	const struct script_line *line = &script->line;

	return line->layout->fields && filter_keeps_moment(script->filter, &line->id) &&
	       keeps_thread(script->filter, line) &&
	       (LIKELY(!filter_chooses_code(script->filter)) || keeps_code(script));
}

static bool is_named(const struct recorded_event *event, const char *name)
{
	return name && !strcmp(event->name, name);
}

/* Switches follow every sample, whatever the filters keep. */
static bool passes_switches(struct script *script, const struct recorded_event *event)
{
	const struct script_options *options = script->options;

	if (!is_named(event, script->is_switched_off ? options->switch_on : options->switch_off))
		return !script->is_switched_off;
	script->is_switched_off = !script->is_switched_off;
	return options->show_on_off;
}

static NOINLINE struct error *print_special_sample(struct script *script,
						   struct event_layout *layout)
{
	struct script_line *line = &script->line;
	struct output *usual = line->destination;
	struct event_file *file = NULL;

	if (shows_trace(layout, line->record->event))
		layout->tracepoint = trace_printers_find(&script->traces, line->record->event);
	layout->is_special = script->is_special;
	if (!passes_switches(script, line->record->event) || !keeps_sample(script))
		return NULL;
	if (!script->options->per_event) {
		line_print_sample(line);
		return NULL;
	}
	TRY(event_files_find(&script->files, line->recording, line->record->event, &file));
	frame_release_held(&line->frames, usual);
	line->destination = &file->out;
	line_print_sample(line);
	frame_release_held(&line->frames, &file->out);
	line->destination = usual;
	file->samples++;
	return NULL;
}

/* Whether a record other than a sample is shown. If it is about a task, *task gets that one. */
static bool shows_record(const struct script_options *options, const struct record *record,
			 struct sample_id *task)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		*task = (struct sample_id){ .pid = record->mmap.pid, .tid = record->mmap.tid };
		return options->show_mmaps;
	case PERF_RECORD_COMM:
		*task = (struct sample_id){ .pid = record->comm.pid, .tid = record->comm.tid };
		return options->show_tasks;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		*task = (struct sample_id){ .pid = record->task.pid,
					    .tid = record->task.tid,
					    .time_ns = record->task.time_ns };
		return options->show_tasks;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return options->show_switches;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return options->show_losses;
	default:
		return false;
	}
}

/* Only the CPU filter applies: a sample that is kept may depend on any earlier map or fork. */
static void print_other_record(struct script *script)
{
	struct script_line *line = &script->line;
	const struct record *record = line->record;
	const number_set *cpus = &script->filter->cpus;
	struct sample_id task = record->id;

	if (!shows_record(script->options, record, &task))
		return;
	if (!record->event->attr.sample_id_all)
		line->id = task;
	if (cpus->count && !number_set_has(cpus, line->id.cpu))
		return;
	line->thread = tasks_thread(line->tasks, task.pid, task.tid);
	line_print_record_start(line);
	output_str(line->out, "PERF_RECORD_");
	output_str(line->out, record_type_name(record->type));
	record_print_fields(line->out, record);
	output_char(line->out, '\n');
}

/*
 * Mappings without a time are those of tasks that were already running. On a whole system they are
 * thousands, and few will be hit, so of those only the kernel is loaded ahead.
 */
static void prefetch_symbols(struct tasks *tasks, const struct record *record)
{
	const struct mmap_record *mmap = &record->mmap;
	u32 cpumode = record_cpumode(record);

	if (record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return;

	const struct map *map = address_space_find(
		cpumode == PERF_RECORD_MISC_KERNEL
			? &tasks->kernel
			: &tasks_thread(tasks, mmap->pid, mmap->tid)->leader->space,
		mmap->start);

	if (map && (record->id.time_ns || map->object->spec.kind == OBJECT_KERNEL))
		object_prefetch(map->object);
}

static struct error *print_record(struct script *script, const struct record *record)
{
	struct script_line *line = &script->line;

	if (UNLIKELY(record->event->index >= script->layouts.count))
		TRY(add_new_layouts(script));

	struct event_layout *layout = &script->layouts.items[record->event->index];

	line->record = record;
	line->id = record->id;
	line->layout = layout;
	if (LIKELY(record->type == PERF_RECORD_SAMPLE)) {
		line->thread = script->session->thread;
		if (UNLIKELY(layout->is_special))
			return print_special_sample(script, layout);
		if (keeps_sample(script))
			line_print_sample(line);
		return NULL;
	}
	if (script->options->kernel_path && line->tasks->kernel_object)
		line->tasks->kernel_object->long_name = script->options->kernel_path;
	if (script->needs_symbols &&
	    (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2))
		prefetch_symbols(line->tasks, record);
	print_other_record(script);
	return NULL;
}

static struct error *print_records(struct script *script)
{
	struct script_line *line = &script->line;
	/* The next record of a pipe may be long in coming. */
	size_t held_limit = script->session->recording->is_pipe ? 0 : MAX_HELD_BYTES;

	while (LIKELY(!line->destination->errnum)) {
		const struct record *record;

		TRY(session_next(script->session, &record));
		if (!record)
			break;
		if (record->event)
			TRY(print_record(script, record));
		if (output_size(&line->frames.held) > held_limit)
			frame_release_held(&line->frames, line->destination);
	}
	return NULL;
}

static enum time_origin choose_time_origin(const struct script_options *options)
{
	if (options->time_since_first)
		return TIME_SINCE_FIRST;
	return options->time_since_previous ? TIME_SINCE_PREVIOUS : TIME_ABSOLUTE;
}

static struct error *check_switch(const struct recording *recording, const char *option,
				  const char *name)
{
	struct nearest nearest = { .word = name };

	if (!name)
		return NULL;
	vec_for_each(event, &recording->events) {
		if (is_named(*event, name))
			return NULL;
		nearest_offer(&nearest, (*event)->name);
	}

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "");

	return error_usage("%s: %s has no event '%s'%s", option, recording->name, name,
			   *suggestion ? suggestion : "; see 'perf evlist'");
}

static struct error *find_addresses(struct script *script)
{
	vec_for_each(name, &script->filter->symbols)
		if (!strncasecmp(*name, "0x", strlen("0x")))
			TRY(error_context(
				parse_u64(*name, UINT64_MAX, vec_push(&script->addresses, 0)),
				"-S"));
	return NULL;
}

struct error *script_print(struct output *out, struct session *session, const struct filter *filter,
			   const struct script_options *options)
{
	CLEANUP(script_deinit)
	struct script script = {
		.session = session,
		.filter = filter,
		.options = options,
		.traces = { .session = session },
		.is_special = options->per_event || options->switch_on || options->switch_off,
		.is_switched_off = options->switch_on,
		.line = { .out = &script.line.frames.held,
			  .destination = out,
			  .recording = session->recording,
			  .tasks = &session->tasks,
			  .in_nanoseconds = options->in_nanoseconds,
			  .time_origin = choose_time_origin(options) },
	};

	frame_printer_init(&script.line.frames, &session->tasks, &options->frames);
	reader_flush_before_waiting(session->reader, out);
	TRY(check_switch(session->recording, "--switch-on", options->switch_on));
	TRY(check_switch(session->recording, "--switch-off", options->switch_off));
	TRY(find_addresses(&script));
	TRY(add_new_layouts(&script));

	struct error *error = print_records(&script);

	frame_release_held(&script.line.frames, out);
	return error_first(error, event_files_finish(&script.files, out));
}
