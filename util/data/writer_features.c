#include "util/data/writer_features.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/base/version.h"

#define CLOCK_DATA_VERSION 1
#define HOST_PID (-1)

size_t put_record_start(struct output *out, u32 type, u16 misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	output_bytes(out, &header, sizeof(header));
	return output_size(out) - sizeof(header);
}

bool put_record_end(struct output *out, size_t start)
{
	u16 size = (u16)(output_size(out) - start);

	if (size != output_size(out) - start) {
		out->at = out->start + start;
		return false;
	}
	memcpy(out->start + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
	return true;
}

struct output *feature_set_add(struct feature_set *features, u32 feature)
{
	if (!features->present[feature])
		features->sections[feature] = output_for_memory();
	features->present[feature] = true;
	return &features->sections[feature];
}

void feature_set_deinit(struct feature_set *features)
{
	for (size_t i = 0; i < FEATURE_BITS; i++)
		output_deinit(&features->sections[i]);
}

static void put_string(struct output *out, const char *text)
{
	put_u32(out, (u32)ALIGN_UP(strlen(text) + 1, sizeof(u64)));
	put_padded(out, text);
}

/* The first CPU's value for a key in /proc/cpuinfo, or NULL. */
static const char *cpuinfo_value(const char *cpuinfo, const char *key, struct arena *arena)
{
	const char *line = strstr(cpuinfo, arena_printf(arena, "\n%s\t", key));
	const char *colon = line ? strchr(line, ':') : NULL;

	return colon ? text_trim(arena_copy(arena, colon + 1, strcspn(colon + 1, "\n"))) : NULL;
}

static void describe_cpu(struct feature_set *features)
{
	CLEANUP(arena_deinit) struct arena arena = {};
	AUTO_FREE char *cpuinfo = file_read_value("/proc/cpuinfo") ?: xstrdup("");
	const char *name = cpuinfo_value(cpuinfo, "model name", &arena);
	const char *vendor = cpuinfo_value(cpuinfo, "vendor_id", &arena);
	const char *family = cpuinfo_value(cpuinfo, "cpu family", &arena);
	const char *model = cpuinfo_value(cpuinfo, "model", &arena);
	const char *stepping = cpuinfo_value(cpuinfo, "stepping", &arena);

	if (name)
		put_string(feature_set_add(features, FEATURE_CPUDESC), name);
	if (vendor && family && model && stepping)
		put_string(feature_set_add(features, FEATURE_CPUID),
			   arena_printf(&arena, "%s,%s,%s,%s", vendor, family, model, stepping));
}

static void describe_command_line(struct feature_set *features)
{
	AUTO_FREE char *words = NULL;
	size_t size = 0;
	u32 count = 0;

	error_free(file_read("/proc/self/cmdline", &words, &size));

	struct output *out = feature_set_add(features, FEATURE_CMDLINE);

	for (size_t at = 0; at < size; at += strlen(words + at) + 1)
		count++;
	put_u32(out, count);
	for (size_t at = 0; at < size; at += strlen(words + at) + 1)
		put_string(out, words + at);
}

void features_describe_machine(struct feature_set *features)
{
	struct output *cpu_counts = feature_set_add(features, FEATURE_NRCPUS);
	struct utsname system = {};

	uname(&system);
	put_string(feature_set_add(features, FEATURE_HOSTNAME), system.nodename);
	put_string(feature_set_add(features, FEATURE_OSRELEASE), system.release);
	put_string(feature_set_add(features, FEATURE_ARCH), system.machine);
	put_string(feature_set_add(features, FEATURE_VERSION), PERF_VERSION);
	put_u32(cpu_counts, (u32)get_nprocs_conf());
	put_u32(cpu_counts, (u32)get_nprocs());
	put_u64(feature_set_add(features, FEATURE_TOTAL_MEM),
		(u64)get_phys_pages() * (u64)getpagesize() / 1024);
	describe_cpu(features);
	describe_command_line(features);
}

void put_attr(struct output *out, const struct recorded_event *event)
{
	struct perf_event_attr attr = event->attr;

	attr.size = WRITTEN_ATTR_SIZE;
	output_bytes(out, &attr, WRITTEN_ATTR_SIZE);
}

void put_event_ids(struct output *out, const struct recorded_event *event)
{
	output_bytes(out, event->ids.items, event->ids.count * sizeof(u64));
}

void features_name_events(struct feature_set *features, const struct recording *recording)
{
	struct output *out = feature_set_add(features, FEATURE_EVENT_DESC);

	put_u32(out, (u32)recording->events.count);
	put_u32(out, WRITTEN_ATTR_SIZE);
	vec_for_each(event, &recording->events) {
		put_attr(out, *event);
		put_u32(out, (u32)(*event)->ids.count);
		put_string(out, (*event)->name);
		put_event_ids(out, *event);
	}
}

static void describe_groups(struct feature_set *features, const struct event_list *events)
{
	u32 count = 0;

	vec_for_each(event, events)
		count += event->group_size > 1;
	if (!count)
		return;

	struct output *out = feature_set_add(features, FEATURE_GROUP_DESC);

	put_u32(out, count);
	vec_for_each(event, events)
		if (event->group_size > 1) {
			put_string(out, event->group_name ?: "{anon_group}");
			put_u32(out, (u32)(event - events->items));
			put_u32(out, event->group_size);
		}
}

static void put_time(struct output *out, int (*get)(clockid_t, struct timespec *), clockid_t clock)
{
	struct timespec time = {};

	get(clock, &time);
	put_u64(out, (u64)time.tv_sec * NSEC_PER_SEC + (u64)time.tv_nsec);
}

/* One moment on both clocks lets a reader turn sample times into times of day. */
static void describe_clock(struct feature_set *features, clockid_t clock)
{
	struct output *out = feature_set_add(features, FEATURE_CLOCK_DATA);

	put_u32(out, CLOCK_DATA_VERSION);
	put_u32(out, (u32)clock);
	put_time(out, clock_gettime, CLOCK_REALTIME);
	put_time(out, clock_gettime, clock);
	put_time(feature_set_add(features, FEATURE_CLOCKID), clock_getres, clock);
}

struct error *features_describe_events(struct feature_set *features,
				       const struct event_list *events)
{
	const struct perf_event_attr *first = &events->items[0].attr;

	describe_groups(features, events);
	if (first->use_clockid)
		describe_clock(features, first->clockid);
	if (first->sample_type & PERF_SAMPLE_BRANCH_STACK)
		feature_set_add(features, FEATURE_BRANCH_STACK);
	vec_for_each(event, events)
		if (event->tracepoint)
			return put_tracing_data(feature_set_add(features, FEATURE_TRACING_DATA),
						events);
	return NULL;
}

void features_add_build_id(struct feature_set *features, const char *path,
			   const struct build_id *id, u16 cpumode)
{
	if (!id->size)
		return;

	struct output *out = feature_set_add(features, FEATURE_BUILD_ID);
	size_t start = put_record_start(out, RECORD_HEADER_BUILD_ID, cpumode | MISC_BUILD_ID_SIZE);

	put_u32(out, (u32)HOST_PID);
	output_bytes(out, id->bytes, sizeof(id->bytes));
	output_bytes(out, (u8[4]){ id->size }, 4);
	put_padded(out, path);
	put_u32(out, 0);
	put_record_end(out, start);
}
