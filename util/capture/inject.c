#include "util/capture/inject.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>

#include "util/capture/raw_stacks.h"
#include "util/capture/redact.h"
#include "util/capture/stage.h"
#include "util/symbol/build_id_read.h"

struct injector {
	const struct inject_options *options;
	struct session session;
	struct writer writer;
	struct stage stage;
	struct batch batch;
	/*
	 * The files whose build-ids are known or were looked for, and how many of the input's
	 * entries these cover.
	 */
	struct strings examined;
	size_t examined_ids;
	size_t copied_ids;
};

static void injector_deinit(struct injector *injector)
{
	output_deinit(&injector->batch.records);
	strings_deinit(&injector->examined);
	stage_deinit(&injector->stage);
	writer_deinit(&injector->writer);
	session_close(&injector->session);
}

/* Before the output is opened, which for a FIFO would wait. */
static struct error *check_output(const char *output)
{
	struct stat status;

	if (!strcmp(output, "-") || (!stat(output, &status) && !S_ISREG(status.st_mode)))
		return error_usage("only a regular file can carry names; give one to -o");
	return NULL;
}

static bool keeps_feature(u32 feature, bool redact)
{
	switch (feature) {
	/* These are written afresh. */
	case FEATURE_BUILD_ID:
	case FEATURE_EVENT_DESC:
	case FEATURE_COMPRESSED:
	case FEATURE_DATA_NAMES:
		return false;
	case FEATURE_HOSTNAME:
	case FEATURE_CMDLINE:
	case FEATURE_ARGUMENTS:
	/* This has the lines of each program's source. */
	case FEATURE_BPF_BTF:
		return !redact;
	default:
		/* There is no telling what another tool's features hold. */
		return feature <= FEATURE_PMU_CAPS || (!redact && feature < FEATURE_NAMES);
	}
}

static void copy_features(struct injector *injector)
{
	const struct recording *input = injector->session.recording;

	for (u32 i = 0; i < FEATURE_BITS; i++) {
		const struct cursor *bytes = &input->features[i];

		if (bytes->at && keeps_feature(i, injector->options->redact))
			output_bytes(feature_set_add(&injector->writer.features, i), bytes->at,
				     cursor_left(bytes));
	}
}

static void copy_build_ids(struct injector *injector)
{
	const struct recording *input = injector->session.recording;

	while (injector->copied_ids < input->build_ids.count) {
		const struct recorded_build_id *entry =
			&input->build_ids.items[injector->copied_ids++];
		AUTO_FREE char *redacted =
			injector->options->redact ? redact_text(entry->path) : NULL;

		features_add_build_id(&injector->writer.features, redacted ?: entry->path,
				      &entry->id, (u16)entry->cpumode);
	}
}

/* The id goes to the input, so that the stage stores the file's names under it. */
static void find_build_id(struct injector *injector, const struct record *record)
{
	const struct recording *input = injector->session.recording;
	const struct mmap_record *map = &record->mmap;
	struct strings *examined = &injector->examined;

	while (injector->examined_ids < input->build_ids.count)
		strings_intern(examined, input->build_ids.items[injector->examined_ids++].path);
	if (*map->path != '/' || !(map->prot & PROT_EXEC) ||
	    record_cpumode(record) != PERF_RECORD_MISC_USER ||
	    strings_find(examined, map->path) != NO_ID)
		return;
	strings_intern(examined, map->path);

	AUTO_FREE char *path =
		xasprintf("%s%s", injector->options->session.symbols.symfs ?: "", map->path);
	struct build_id id = map->build_id.size ? map->build_id : build_id_of_file(path);

	if (id.size)
		reader_add_build_id(
			injector->session.reader,
			(struct recorded_build_id){ map->path, id, PERF_RECORD_MISC_USER });
}

/* A stream has each build-id as a record, ahead of the maps that need it. */
static struct error *pass_batch(struct injector *injector)
{
	struct writer *writer = &injector->writer;

	if (writer->destination->is_stream) {
		struct output *entries = &writer->features.sections[FEATURE_BUILD_ID];

		copy_build_ids(injector);
		TRY(writer_add_records(writer, entries->start, output_size(entries)));
		output_clear(entries);
	}
	return stage_add(&injector->stage, &injector->batch);
}

/* The input's level, or 0 if it is not compressed. */
static u32 zstd_level_of(const struct recording *input)
{
	struct cursor fields = input->features[FEATURE_COMPRESSED];

	/* After the version and the method. */
	cursor_take(&fields, 2 * sizeof(u32));

	u32 level = cursor_u32(&fields);

	return MIN(level, (u32)ZSTD_maxCLevel());
}

static bool keeps_record(u32 type, bool redact)
{
	switch (type) {
	/* What these hold comes as records of its own, or goes into the file's header. */
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
	case RECORD_HEADER_ATTR:
	case RECORD_HEADER_EVENT_TYPE:
	case RECORD_HEADER_TRACING_DATA:
	case RECORD_HEADER_BUILD_ID:
	case RECORD_HEADER_FEATURE:
		return false;
	default:
		return !redact || type <= RECORD_SCHEDSTAT_DOMAIN;
	}
}

/* A round of the input is a batch for the stage. */
static struct error *copy_records(struct injector *injector)
{
	const struct recording *input = injector->session.recording;
	size_t event_count = input->events.count;

	for (const struct record *record;;) {
		TRY(reader_next(injector->session.reader, &record));
		if (input->events.count != event_count)
			return error_new(
				"%s adds events after its first sample, which a file cannot do",
				input->name);
		if (!record)
			return pass_batch(injector);
		if (record->type == RECORD_AUXTRACE)
			return error_new("%s holds a hardware trace, which cannot be copied",
					 input->name);
		if (injector->options->adds_build_ids &&
		    (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2))
			find_build_id(injector, record);
		if (record->type == RECORD_FINISHED_ROUND)
			TRY(pass_batch(injector));
		else if (keeps_record(record->type, injector->options->redact))
			put_trimmed_record(&injector->batch.records, record);
	}
}

static struct error *copy_recording(struct injector *injector,
				    const struct destination *destination)
{
	const struct recording *input = injector->session.recording;
	struct stage_options options = { .arch = recording_string(input, FEATURE_ARCH),
					 .keep_stacks = !injector->options->embed,
					 .redact = injector->options->redact };

	writer_init(&injector->writer, destination,
		    destination->is_stream ? 0 : zstd_level_of(input));
	if (destination->is_stream)
		copy_features(injector);
	TRY(stage_start(&injector->stage, options, &injector->session.tasks, &injector->writer));
	TRY(copy_records(injector));
	/* A pipe may send these at any point. */
	if (!destination->is_stream)
		copy_features(injector);
	copy_build_ids(injector);
	TRY(stage_end_records(&injector->stage));
	return stage_end_file(&injector->stage);
}

struct error *inject_run(const struct inject_options *options)
{
	CLEANUP(destination_deinit) struct destination destination = { .fd = -1 };
	CLEANUP(injector_deinit)
	struct injector injector = { .options = options,
				     .batch = { output_for_memory(), .ends_round = true } };
	struct session_options input = options->session;

	input.reader.as_stored = true;
	if (options->embed)
		TRY(check_output(options->output));
	TRY(session_open(&injector.session, &input));
	if (injector.session.recording->swapped)
		return error_new(
			"%s is in the other byte order; run inject on the machine that recorded it",
			injector.session.recording->name);
	TRY(destination_init(&destination, options->output));
	if (destination.is_stream && options->embed)
		return check_output("-");
	TRY(destination_spare(&destination, injector.session.recording->name));
	TRY(destination_create(&destination));
	TRY(copy_recording(&injector, &destination));
	return destination_commit(&destination);
}
