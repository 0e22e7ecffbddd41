#include "util/capture/inject.h"

#include <sys/stat.h>
#include <zstd.h>

#include "util/capture/raw_stacks.h"
#include "util/capture/redact.h"
#include "util/capture/stage.h"

struct injector {
	const struct inject_options *options;
	struct session session;
	struct writer writer;
	struct stage stage;
	struct batch batch;
};

static void injector_deinit(struct injector *injector)
{
	output_deinit(&injector->batch.records);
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
	vec_for_each(entry, &injector->session.recording->build_ids) {
		AUTO_FREE char *redacted =
			injector->options->redact ? redact_text(entry->path) : NULL;

		features_add_build_id(&injector->writer.features, redacted ?: entry->path,
				      &entry->id, (u16)entry->cpumode);
	}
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
			return stage_add(&injector->stage, &injector->batch);
		if (record->type == RECORD_AUXTRACE)
			return error_new("%s holds a hardware trace, which cannot be copied",
					 input->name);
		if (record->type == RECORD_FINISHED_ROUND)
			TRY(stage_add(&injector->stage, &injector->batch));
		else if (keeps_record(record->type, injector->options->redact))
			put_trimmed_record(&injector->batch.records, record);
	}
}

static struct error *copy_recording(struct injector *injector,
				    const struct destination *destination)
{
	const struct recording *input = injector->session.recording;
	struct stage_options options = { .arch = recording_string(input, FEATURE_ARCH),
					 .redact = injector->options->redact };

	writer_init(&injector->writer, destination, zstd_level_of(input));
	TRY(stage_start(&injector->stage, options, &injector->session.tasks, &injector->writer));
	TRY(copy_records(injector));
	/* A pipe may send these at any point. */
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
	TRY(check_output(options->output));
	TRY(session_open(&injector.session, &input));
	if (injector.session.recording->swapped)
		return error_new(
			"%s is in the other byte order; run inject on the machine that recorded it",
			injector.session.recording->name);
	TRY(destination_init(&destination, options->output));
	if (destination.is_stream)
		return check_output("-");
	TRY(destination_spare(&destination, injector.session.recording->name));
	TRY(destination_create(&destination));
	TRY(copy_recording(&injector, &destination));
	return destination_commit(&destination);
}
