#include "util/capture/parts/parts.h"

#include "util/base/log.h"
#include "util/base/text.h"
#include "util/capture/raw_stacks.h"

/* Compression suffers from less, and a limit is never missed by more. */
#define SMALLEST_WRITE 4096
/* How much of a flight recorder is written at a time. */
#define LARGEST_WRITE ((size_t)1 << 20)

static void part_deinit(struct part *part)
{
	writer_deinit(&part->writer);
	destination_deinit(&part->destination);
	strings_deinit(&part->paths);
	intern_deinit(&part->listed);
	*part = (struct part){ .destination.fd = -1 };
}

struct error *parts_init(struct parts *parts, const struct recorder_options *options)
{
	struct destination *destination = &parts->now.destination;

	*parts = (struct parts){ .options = options, .names.max_files = options->max_files };
	TRY(destination_init(destination, options->output
						  ?: options->stamps_name ? "perf.data"
									  : NULL));
	if (destination->is_stream && options->stamps_name)
		return error_usage("%s needs a regular file for -o",
				   options->switches_output ? "--switch-output"
							    : "--timestamp-filename");
	if (destination->is_stream && options->capture.cmdlines)
		return error_usage(
			"--cmdlines needs a regular file for -o: Linux perf rejects a pipe "
			"that carries anything it does not know");
	return NULL;
}

void parts_deinit(struct parts *parts)
{
	stage_deinit(&parts->stage);
	part_deinit(&parts->now);
	prelude_deinit(&parts->prelude);
	flight_deinit(&parts->flight);
	part_names_deinit(&parts->names);
}

static void list_build_id(struct part *part, const char *path, struct build_id id, u16 cpumode)
{
	struct listed_file file = { .path = strings_intern(&part->paths, path) };
	size_t known = part->listed.count;

	memcpy(file.build_id, id.bytes, sizeof(file.build_id));
	if (intern(&part->listed, file) == known)
		features_add_build_id(&part->writer.features, path, &id, cpumode);
}

/* Linux perf's buildid-list looks no further than the feature, if there is one. */
static void list_mapped_file(struct part *part, const struct perf_event_header *record)
{
	const struct mmap2_fields *map = (const struct mmap2_fields *)(record + 1);
	const char *path = (const char *)(map + 1);

	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID && !starts_with(path, KERNEL_NAME))
		list_build_id(part, path, build_id_from(map->build_id, map->build_id_size),
			      record->misc & PERF_RECORD_MISC_CPUMODE_MASK);
}

static struct error *write_records(struct parts *parts, const struct output *records)
{
	u64 sample_type = parts->prelude.tracker->sample_type;
	struct part *part = &parts->now;

	for_each_live_record(record, records) {
		if (record->type == PERF_RECORD_MMAP2)
			list_mapped_file(part, record);
		if (record->type != PERF_RECORD_SAMPLE)
			continue;

		u64 time_ns = record_origin(record, sample_type).time_ns;

		if (!part->samples++ || time_ns < part->first_sample_ns)
			part->first_sample_ns = time_ns;
		part->last_sample_ns = MAX(part->last_sample_ns, time_ns);
	}
	return writer_add_records(&part->writer, records->start, output_size(records));
}

/* For the run's own records, which later parts must know of. */
static struct error *write_and_follow(struct parts *parts, const struct output *records)
{
	if (parts->options->switches_output)
		for_each_live_record(record, records)
			prelude_follow(&parts->prelude, record);
	return write_records(parts, records);
}

static struct error *write_prelude(struct parts *parts)
{
	CLEANUP(output_deinit) struct output records = prelude_records(&parts->prelude);

	return write_records(parts, &records);
}

static struct error *write_flight(struct parts *parts)
{
	struct output rest = flight_take(&parts->flight, &parts->stage.hits);
	const struct wait_plan *waits = capture_waits(parts->capture);
	struct output run = { .start = rest.start, .at = rest.start };

	TRY(write_prelude(parts));
	for_each_live_record(record, &rest) {
		bool ends_round = record->type == RECORD_FINISHED_ROUND;
		char *end = run.at + record->size;

		if (waits && record->type == PERF_RECORD_SAMPLE &&
		    record_event(&parts->capture->recording, (const u8 *)record) == waits->blocked)
			wait_sample_clip((u8 *)run.at, parts->flight.dropped_ns);
		if (!ends_round)
			run.at = end;
		if (!ends_round && output_size(&run) < LARGEST_WRITE)
			continue;
		TRY(write_and_follow(parts, &run));
		if (ends_round)
			TRY(writer_end_round(&parts->now.writer));
		run.start = run.at = end;
	}
	return write_and_follow(parts, &run);
}

static struct error *create_file(struct parts *parts)
{
	const struct capture *capture = parts->capture;
	struct event_list asked = capture->options->events;
	struct part *part = &parts->now;

	TRY(destination_create(&part->destination));
	writer_init(&part->writer, &part->destination, parts->options->zstd_level);
	vec_for_each(entry, &capture->recording.build_ids)
		list_build_id(part, entry->path, entry->id, (u16)entry->cpumode);
	features_describe_machine(&part->writer.features);
	asked.count = capture->asked_events;
	return features_describe_events(&part->writer.features, &asked);
}

/* Tells readers that the events follow tasks and not whole CPUs, by naming the first. */
static struct error *write_thread_map(struct writer *writer, const struct target *target)
{
	struct {
		struct perf_event_header header;
		u64 count;
		u64 tid;
		char comm[16];
	} record = { .header = { .type = RECORD_THREAD_MAP, .size = sizeof(record) }, .count = 1 };

	if (!target_has_tasks(target))
		return NULL;
	record.tid = target->pids.count ? target->pids.items[0] : target->tids.items[0];
	return writer_add_records(writer, &record, sizeof(record));
}

/* The bytes that may come before --max-size is reached. */
static u64 room_in_all(const struct parts *parts)
{
	u64 limit = parts->options->max_size;

	return limit && !parts->flight.limit
		       ? limit - MIN(limit, parts->size + parts->now.writer.size)
		       : UINT64_MAX;
}

/* The opening does not count, or a small limit would leave no room for samples. */
static u64 room_in_part(const struct parts *parts)
{
	u64 limit = parts->options->part_size;

	return limit ? limit - MIN(limit, parts->now.writer.size - parts->now.opening_size)
		     : UINT64_MAX;
}

static void plan_next_write(struct parts *parts)
{
	u64 room = MIN(room_in_all(parts), room_in_part(parts));

	parts->stage.write_size = MIN(MAX(room, SMALLEST_WRITE), STAGE_WRITE_SIZE);
}

static struct error *write_opening(struct parts *parts)
{
	TRY(write_thread_map(&parts->now.writer, &parts->capture->options->target));
	/* A flight recorder's first record is not known yet. */
	if (!parts->flight.limit)
		TRY(write_prelude(parts));
	parts->now.opening_size = parts->now.writer.size;
	plan_next_write(parts);
	return NULL;
}

static struct error *end_part(struct parts *parts)
{
	struct part *part = &parts->now;

	if (parts->flight.limit)
		TRY(write_flight(parts));
	if (part->samples) {
		struct output *times = feature_set_add(&part->writer.features, FEATURE_SAMPLE_TIME);

		put_u64(times, part->first_sample_ns);
		put_u64(times, part->last_sample_ns);
	}
	TRY(stage_end_file(&parts->stage));
	parts->size += part->writer.size;
	parts->samples += part->samples;
	return parts->options->stamps_name ? part_names_stamp(&parts->names, part->destination.path)
					   : NULL;
}

static struct error *switch_part(struct parts *parts)
{
	const char *name = parts->now.destination.name;

	TRY(end_part(parts));
	part_deinit(&parts->now);
	TRY(destination_init(&parts->now.destination, name));
	TRY(create_file(parts));
	TRY(stage_next_file(&parts->stage));
	TRY(write_opening(parts));
	return destination_commit(&parts->now.destination);
}

static struct error *take_records(void *context, const struct output *records)
{
	struct parts *parts = context;

	if (parts->flight.limit) {
		flight_add(&parts->flight, records, &parts->stage.hits);
		return NULL;
	}
	if (parts->is_full)
		return NULL;
	TRY(write_and_follow(parts, records));
	if (!room_in_all(parts)) {
		log_info("[ perf record: perf size limit reached (%llu KB), stopping session ]",
			 (unsigned long long)(parts->size + parts->now.writer.size) / 1024);
		parts->capture->should_stop = parts->is_full = true;
		return NULL;
	}
	plan_next_write(parts);
	return room_in_part(parts) ? NULL : switch_part(parts);
}

static struct error *take_round(void *context)
{
	struct perf_event_header record = { RECORD_FINISHED_ROUND, 0, sizeof(record) };
	struct parts *parts = context;

	if (!parts->flight.limit)
		return parts->is_full ? NULL : writer_end_round(&parts->now.writer);
	return take_records(
		parts, &(struct output){ .start = (char *)&record, .at = (char *)(&record + 1) });
}

/* As much as the kernel's rings would hold, if they were the flight recorder. */
static size_t flight_size(const struct parts *parts)
{
	const struct rings *rings = &parts->capture->rings;
	size_t size = 0;

	vec_for_each(ring, &rings->all)
		size += ring->use == RING_SAMPLES ? rings->size : 0;
	return parts->options->max_size ?: size;
}

struct error *parts_start(struct parts *parts, struct capture *capture, struct tasks *tasks,
			  const char *arch)
{
	struct stage_options options = { .arch = arch,
					 .live = true,
					 .is_endless = capture->options->has_parts,
					 .asked = &capture->options->events,
					 .own_pid = getpid(),
					 .waits = capture_waits(capture),
					 .keep_stacks = capture->options->keep_stacks,
					 .discards_most = parts->options->overwrite,
					 .outlet = { take_records, take_round, parts } };

	parts->capture = capture;
	parts->prelude.tracker = &capture->options->events.items[capture->tracker].attr;
	if (parts->options->overwrite)
		flight_init(&parts->flight, flight_size(parts), &parts->prelude);
	TRY(create_file(parts));
	TRY(stage_start(&parts->stage, options, tasks, &parts->now.writer));
	if (capture->options->cmdlines)
		capture->arguments =
			feature_set_add(&parts->now.writer.features, FEATURE_ARGUMENTS);
	return write_opening(parts);
}

struct error *parts_add_batch(void *context, struct batch *batch)
{
	struct parts *parts = context;

	/* Replacing a large file can take longer than the rings hold out, so it is done here. */
	if (!parts->now.destination.committed)
		TRY(destination_commit(&parts->now.destination));
	TRY(stage_add(&parts->stage, batch));
	return batch->ends_part && parts->options->switches_output && !parts->is_full
		       ? switch_part(parts)
		       : NULL;
}

struct error *parts_finish(struct parts *parts)
{
	TRY(error_context(stage_end_records(&parts->stage), "the recording ends early"));
	return end_part(parts);
}
