#include "util/capture/stage.h"

#include "util/capture/raw_stacks.h"
#include "util/capture/redact.h"
#include "util/data/off_cpu.h"
#include "util/task/data_names.h"
#include "util/unwind/unwind.h"

static struct error *start_writer(struct stage *stage)
{
	const struct recording *input = stage->tasks->mappings.recording;
	CLEANUP(recording_deinit) struct recording output = { .name = input->name };

	vec_for_each(slot, &input->events) {
		const struct recorded_event *event = *slot;
		struct perf_event_attr attr = event->attr;

		if (event_is_hidden(stage->options.waits, event))
			break;
		if (attr_copies_stack(&attr) && !stage->options.keep_stacks)
			attr_describe_unwound(&attr);
		TRY(recording_add_event(
			&output, cursor_over(&attr, sizeof(attr), false),
			cursor_over(event->ids.items, event->ids.count * sizeof(u64), false)));
		(*vec_last(&output.events))->name = event->name;
	}
	if (stage->options.live && stage->stores_names && !stage->options.discards_most)
		stage->warmup = warmup_start();
	return writer_start(stage->writer, &output);
}

struct error *stage_start(struct stage *stage, struct stage_options options, struct tasks *tasks,
			  struct writer *writer)
{
	const struct recording *input = tasks->mappings.recording;

	*stage = (struct stage){ .options = options,
				 .tasks = tasks,
				 .writer = writer,
				 .feed.decoder.recording = input,
				 .finished = output_for_memory(),
				 .write_size = STAGE_WRITE_SIZE,
				 .stores_names = !writer->destination->is_stream };
	if (recording_has_field(input, PERF_SAMPLE_STACK_USER))
		stage->unwinder = unwinder_create(tasks, options.arch);
	if (options.waits)
		stage->waits = waits_create(options.waits, tasks, stage->unwinder);
	return start_writer(stage);
}

void stage_deinit(struct stage *stage)
{
	warmup_stop(stage->warmup);
	waits_destroy(stage->waits);
	if (stage->unwinder)
		unwinder_destroy(stage->unwinder);
	feed_deinit(&stage->feed);
	exits_deinit(&stage->exits);
	output_deinit(&stage->finished);
	hits_deinit(&stage->hits);
	vec_deinit(&stage->chain);
}

static ALWAYS_INLINE bool add_hit(struct stage *stage, struct address_space *space,
				  u64 runtime_addr, bool is_return)
{
	const struct map *map = address_space_find(space, runtime_addr);

	if (map && map->object->spec.kind != OBJECT_DATA)
		hits_add(&stage->hits, map->object, runtime_addr - map->bias, is_return);
	return map;
}

static void add_chain_hits(struct stage *stage, struct thread *thread, struct chain chain)
{
	struct address_space *space = tasks_space(stage->tasks, thread, PERF_RECORD_MISC_USER);
	bool is_return = false;

	for (size_t i = 0; i < chain.count; i++) {
		if (chain_is_marker(chain.ips[i]))
			space = tasks_space(stage->tasks, thread,
					    chain_marker_cpumode(chain.ips[i]));
		else
			add_hit(stage, space, chain.ips[i], is_return);
		is_return = !chain_is_marker(chain.ips[i]);
	}
}

/* For the ends of a branch and the address of a fault, which do not say whose code they are in. */
static void add_hit_anywhere(struct stage *stage, struct thread *thread, u64 runtime_addr)
{
	if (!add_hit(stage, tasks_space(stage->tasks, thread, PERF_RECORD_MISC_USER), runtime_addr,
		     false))
		add_hit(stage, &stage->tasks->kernel, runtime_addr, false);
}

/* A tracepoint's format may print any of its words as a kernel function, with %ps. */
static void add_field_hits(struct stage *stage, const struct sample *sample)
{
	for (size_t at = 0; at + sizeof(u64) <= sample->raw_size; at += sizeof(u64)) {
		u64 word = load_u64(sample->raw + at, false);
		const struct map *map =
			(s64)word < 0 ? address_space_find(&stage->tasks->kernel, word) : NULL;

		/* The map of a kernel that hides its addresses starts at 0 and holds every word. */
		if (map && map->start)
			hits_add(&stage->hits, map->object, word - map->bias, false);
	}
}

static void add_sample_hits(struct stage *stage, struct thread *thread, const struct record *record,
			    struct chain chain)
{
	const struct sample *sample = &record->sample;

	add_hit(stage, tasks_space(stage->tasks, thread, record_cpumode(record)), sample->ip,
		false);
	add_chain_hits(stage, thread, chain);
	add_field_hits(stage, sample);
	if (event_role(record->event) == ROLE_WAIT && sample->extras.addr)
		data_names_note(stage->tasks, thread, sample->extras.addr);
	if (record->event->attr.sample_type & PERF_SAMPLE_ADDR &&
	    attr_counts_page_faults(&record->event->attr))
		add_hit_anywhere(stage, thread, sample->extras.addr);
	for (size_t i = 0; i < sample->branch_count; i++) {
		add_hit_anywhere(stage, thread, sample->branches[i].from);
		add_hit_anywhere(stage, thread, sample->branches[i].to);
	}
}

static void take_sample(struct stage *stage, const struct record *record)
{
	struct thread *thread = tasks_sampled_thread(stage->tasks, record);
	struct chain chain = event_has_raw_stacks(record->event)
				     ? unwinder_chain(stage->unwinder, thread, record)
				     : sample_chain(record, &stage->chain);

	if (stage->stores_names)
		add_sample_hits(stage, thread, record, chain);
	/* The record lies in a batch, which is ours to change. */
	if (stage->options.redact && record->sample.raw_size)
		redact_in_place((char *)record->sample.raw, record->sample.raw_size);
	if (attr_copies_stack(&record->event->attr) && !stage->options.keep_stacks)
		put_unwound_sample(&stage->finished, record, chain);
	else
		output_bytes(&stage->finished, record->bytes, record->size);
}

static void take_other(struct stage *stage, const struct record *record)
{
	tasks_apply(stage->tasks, record);
	if (stage->options.is_endless)
		exits_follow(&stage->exits, stage->tasks, record);
	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		add_chain_hits(stage, tasks_thread(stage->tasks, record->id.pid, record->id.tid),
			       record->deferred.chain);
	if (stage->options.redact &&
	    (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2))
		put_redacted_map(&stage->finished, record);
	else
		output_bytes(&stage->finished, record->bytes, record->size);
}

static struct error *write_finished(struct stage *stage)
{
	const struct stage_outlet *outlet = &stage->options.outlet;
	struct output records = stage->finished;

	output_clear(&stage->finished);
	return outlet->context
		       ? outlet->add_records(outlet->context, &records)
		       : writer_add_records(stage->writer, records.start, output_size(&records));
}

/* Returns whether the record belongs in the file. */
static bool take_waits(struct stage *stage, const struct record *record)
{
	bool is_kept = waits_follow(stage->waits, record);

	for (struct record sample; waits_next(stage->waits, &sample);)
		take_sample(stage, &sample);
	return is_kept;
}

/* A filter in the kernel would know only our first thread. */
static bool is_excluded(const struct stage_options *options, const struct record *sample)
{
	return options->live && sample->id.pid == options->own_pid &&
	       options->asked->items[sample->event->index].excludes_perf;
}

static struct error *write_ready(struct stage *stage)
{
	for (struct record record; feed_next(&stage->feed, &record);) {
		if (stage->waits && !take_waits(stage, &record))
			continue;
		if (record.type != PERF_RECORD_SAMPLE)
			take_other(stage, &record);
		else if (!is_excluded(&stage->options, &record))
			take_sample(stage, &record);

		if (output_size(&stage->finished) >= stage->write_size)
			TRY(write_finished(stage));
	}
	return write_finished(stage);
}

struct error *stage_add(struct stage *stage, struct batch *batch)
{
	const struct stage_outlet *outlet = &stage->options.outlet;
	bool pins = stage->options.live && (stage->stores_names || stage->unwinder);

	feed_add(&stage->feed, batch, pins ? &stage->tasks->mappings : NULL);
	TRY(write_ready(stage));
	warmup_offer(stage->warmup, stage->tasks->mappings.objects, &stage->hits);
	if (!batch->ends_round)
		return NULL;
	return outlet->context ? outlet->end_round(outlet->context)
			       : writer_end_round(stage->writer);
}

static char *rewrite_path(const void *context, const char *text)
{
	return redact_text(text);
}

struct error *stage_end_records(struct stage *stage)
{
	feed_end(&stage->feed);
	return write_ready(stage);
}

struct error *stage_end_file(struct stage *stage)
{
	static const struct path_rewriter redactor = { rewrite_path, NULL };
	const struct path_rewriter *rewriter = stage->options.redact ? &redactor : NULL;
	CLEANUP(output_deinit) struct output names = output_for_memory();

	if (stage->tasks->data_names)
		data_names_encode(feature_set_add(&stage->writer->features, FEATURE_DATA_NAMES),
				  stage->tasks->data_names, rewriter);
	TRY(writer_finish(stage->writer));
	if (!stage->stores_names)
		return NULL;
	warmup_stop(TAKE(stage->warmup));
	stored_names_encode(&names, stage->tasks->mappings.objects, &stage->hits, rewriter);
	objects_warn(stage->tasks->mappings.objects);

	struct error *error = writer_add_names(stage->writer, &names);

	return stage->options.live
		       ? error_context(error, "the recording is whole, but has no names of its own")
		       : error;
}

struct error *stage_next_file(struct stage *stage)
{
	const struct objects *objects = stage->tasks->mappings.objects;

	hits_deinit(&stage->hits);
	stage->hits = (struct hits){};
	/* A runtime goes on writing the names of its code. */
	for (u32 id = 0; id < objects_count(objects); id++)
		if (objects_at(objects, id)->spec.kind == OBJECT_JIT)
			object_unload(objects_at(objects, id), false);
	return start_writer(stage);
}
