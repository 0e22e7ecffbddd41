#include "util/capture/recorder.h"

#include <inttypes.h>
#include <sys/utsname.h>
#include <zstd.h>

#include "util/base/log.h"
#include "util/base/text.h"
#include "util/capture/capture.h"
#include "util/capture/stage.h"
#include "util/capture/synthesis.h"

#define DEFAULT_ZSTD_LEVEL 1
#define BYTES_PER_MB (1024.0 * 1024.0)

struct listed_file {
	u32 path;
	u8 build_id[BUILD_ID_MAX_SIZE];
};

struct recorder {
	struct destination *destination;
	struct writer writer;
	struct objects *objects;
	struct tasks tasks;
	struct stage stage;
	/* What the build-id feature already lists. */
	struct strings paths;
	INTERN(struct listed_file) listed;
};

static struct error *set_zstd_level(void *field, const char *arg)
{
	u64 level = DEFAULT_ZSTD_LEVEL;

	if (arg)
		TRY(parse_u64(arg, (u64)ZSTD_maxCLevel(), &level));
	*(u32 *)field = (u32)level;
	return NULL;
}

#define OPTIONS struct recorder_options
#define OPT_ACCEPTED(letter, name, arg) \
	OPT_ACTION(letter, name, arg, NULL, option_set_nothing, NULL)
const struct option_spec recorder_option_table[] = {
	OPT_GROUP(capture, capture_option_table),
	OPT_VALUE('o', "output", "file", output,
		  "where to write; by default perf.data, - for a pipe"),
	OPT_CALL('z', "compression-level", ARG_ATTACHED, "n", zstd_level, set_zstd_level,
		 "compress with zstd, at level 1 (the default) to 22"),
	OPT_ACTION('q', "quiet", ARG_NONE, NULL, option_set_quiet,
		   "print only warnings and errors"),
	OPT_VERBOSE,
	/* These tune Linux perf's internals, or ask for what we always do. */
	OPT_ACTION(0, "aio", ARG_ATTACHED, "n", option_set_nothing,
		   "accepted; writing is always in the background"),
	OPT_ACCEPTED('N', "no-buildid-cache", ARG_NONE),
	OPT_ACCEPTED('B', "no-buildid", ARG_NONE),
	OPT_ACCEPTED(0, "buildid-all", ARG_NONE),
	OPT_ACCEPTED(0, "buildid-mmap", ARG_NONE),
	OPT_ACCEPTED(0, "no-bpf-event", ARG_NONE),
	OPT_ACCEPTED('T', "timestamp", ARG_NONE),
	{},
};

static void recorder_deinit(struct recorder *recorder)
{
	stage_deinit(&recorder->stage);
	tasks_deinit(&recorder->tasks);
	if (recorder->objects)
		objects_destroy(recorder->objects);
	writer_deinit(&recorder->writer);
	strings_deinit(&recorder->paths);
	intern_deinit(&recorder->listed);
}

static void list_build_id(struct recorder *recorder, const char *path, struct build_id id,
			  u16 cpumode)
{
	struct listed_file file = { .path = strings_intern(&recorder->paths, path) };
	size_t known = recorder->listed.count;

	memcpy(file.build_id, id.bytes, sizeof(file.build_id));
	if (intern(&recorder->listed, file) == known)
		features_add_build_id(&recorder->writer.features, path, &id, cpumode);
}

/* Linux perf's buildid-list looks no further than the feature, if there is one. */
static void list_mapped_files(struct recorder *recorder, const struct output *records)
{
	for (const char *at = records->start; at < records->at;) {
		const struct perf_event_header *record = (const struct perf_event_header *)at;

		at += record->size;
		if (record->type != PERF_RECORD_MMAP2 ||
		    !(record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
			continue;

		const struct mmap2_fields *map = (const struct mmap2_fields *)(record + 1);
		const char *path = (const char *)(map + 1);

		if (!starts_with(path, KERNEL_NAME))
			list_build_id(recorder, path,
				      build_id_from(map->build_id, map->build_id_size),
				      record->misc & PERF_RECORD_MISC_CPUMODE_MASK);
	}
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

static struct error *start_file(struct recorder *recorder, struct capture *capture)
{
	struct recording *recording = &capture->recording;
	struct feature_set *features = &recorder->writer.features;
	struct event_list asked = capture->options->events;
	struct utsname system = {};

	uname(&system);
	vec_for_each(entry, &recording->build_ids)
		list_build_id(recorder, entry->path, entry->id, (u16)entry->cpumode);
	features_describe_machine(features);
	asked.count = capture->asked_events;
	TRY(features_describe_events(features, &asked));
	TRY(objects_create(&(struct symbol_options){}, system.release, &recorder->objects));
	tasks_init(&recorder->tasks, recording, recorder->objects);

	struct stage_options options = { .arch = system.machine,
					 .live = true,
					 .waits = capture_waits(capture),
					 .keep_stacks = capture->options->keep_stacks };

	TRY(stage_start(&recorder->stage, options, &recorder->tasks, &recorder->writer));
	return write_thread_map(&recorder->writer, &capture->options->target);
}

static struct error *write_batch(void *context, struct batch *batch)
{
	struct recorder *recorder = context;

	/* Replacing a large file can take longer than the rings hold out, so it is done here. */
	if (!recorder->destination->committed)
		TRY(destination_commit(recorder->destination));
	list_mapped_files(recorder, &batch->records);
	return stage_add(&recorder->stage, batch);
}

static void add_waits(struct capture_totals *totals, const struct wait_totals *waits)
{
	if (!waits->samples)
		return;
	totals->first_sample_ns =
		MIN(totals->first_sample_ns ?: UINT64_MAX, waits->first_sample_ns);
	totals->last_sample_ns = MAX(totals->last_sample_ns, waits->last_sample_ns);
	totals->samples += waits->samples;
}

static void tell_unsampled(const struct wait_plan *plan, const struct wait_totals *waits)
{
	u64 missed = waits->switches - waits->sampled_switches;

	if (plan->samples_stacks && missed > waits->switches / 10)
		log_info("%.0f%% of the switches came too fast to be sampled, so short waits may "
			 "have no "
			 "stack; %s",
			 100.0 * (double)missed / (double)waits->switches,
			 plan->limits_cost ? "--all-waits samples them, at a cost"
					   : "enlarge the ring buffers with -m");
}

static struct error *finish_file(struct recorder *recorder, struct capture_totals *totals)
{
	TRY(stage_end_records(&recorder->stage));
	if (recorder->stage.waits)
		add_waits(totals, waits_totals(recorder->stage.waits));
	if (totals->samples) {
		struct output *times =
			feature_set_add(&recorder->writer.features, FEATURE_SAMPLE_TIME);

		put_u64(times, totals->first_sample_ns);
		put_u64(times, totals->last_sample_ns);
	}
	return stage_finish(&recorder->stage);
}

static void tell_result(const struct capture *capture, const struct writer *writer)
{
	const struct capture_totals *totals = &capture->totals;

	if (totals->lost)
		log_warning("lost %" PRIu64 " records (%.1f%%) because the ring buffers of %zu KiB "
			    "were full; enlarge them with -m, or sample less often",
			    totals->lost,
			    100.0 * (double)totals->lost / (double)(totals->lost + totals->samples),
			    capture->rings.size / 1024);
	if (totals->dropped)
		log_warning("the kernel dropped %" PRIu64 " samples, but not for want of room",
			    totals->dropped);
	if (totals->throttles)
		log_warning("the kernel paused sampling %" PRIu64 " times to stay within "
			    "kernel.perf_event_max_sample_rate; sample less often",
			    totals->throttles);
	log_info("[ perf record: Captured and wrote %.3f MB %s (%" PRIu64 " samples) ]",
		 (double)writer->size / BYTES_PER_MB, writer->destination->name, totals->samples);
}

struct error *recorder_run(struct recorder_options *options, char **command)
{
	CLEANUP(capture_deinit) struct capture capture = {};
	CLEANUP(destination_deinit) struct destination destination;
	CLEANUP(recorder_deinit) struct recorder recorder = { .destination = &destination };

	TRY(destination_init(&destination, options->output));
	if (options->capture.cmdlines && destination.is_stream)
		return error_usage(
			"--cmdlines needs a regular file for -o: Linux perf rejects a pipe "
			"that carries anything it does not know");
	TRY(capture_open(&capture, &options->capture, command, destination.takes_stdout));
	TRY(destination_create(&destination));
	writer_init(&recorder.writer, &destination, options->zstd_level);
	TRY(start_file(&recorder, &capture));
	if (options->capture.cmdlines)
		capture.arguments = feature_set_add(&recorder.writer.features, FEATURE_ARGUMENTS);
	TRY(capture_start(&capture));
	TRY(error_context(capture_run(&capture, (struct capture_sink){ write_batch, &recorder }),
			  "the recording ends early"));
	TRY(finish_file(&recorder, &capture.totals));
	if (recorder.stage.waits)
		tell_unsampled(&capture.waits, waits_totals(recorder.stage.waits));
	tell_result(&capture, &recorder.writer);
	return capture.status ? error_status(capture.status) : NULL;
}
