/*
 * What a recording says about itself: its events and its feature sections. A file has all of this
 * in its header. A pipe sends it as records, so there it can still grow while records are read.
 */
#pragma once

#include <time.h>

#include "util/base/build_id.h"
#include "util/base/cursor.h"
#include "util/base/error.h"
#include "util/base/intern.h"
#include "util/data/format.h"

#define MAX_RECORDED_EVENTS 65536

#define COMMON_FIELDS                                                                    \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |  \
	 PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | \
	 PERF_SAMPLE_RAW)

/* Byte offsets of a record's fixed fields, worked out once for each event. 0 means absent. */
struct field_offsets {
	u8 ip;
	u8 tid;
	u8 time;
	u8 addr;
	u8 id;
	u8 stream_id;
	u8 cpu;
	u8 period;
	/* Where the fixed fields end. */
	u8 end;
};

struct recorded_event {
	/* The position in recording->events. */
	u32 index;
	/* In host byte order, cut or padded with zeros. attr.size is the size in the file. */
	struct perf_event_attr attr;
	/* Safe to print. Never NULL once the reader is open. */
	const char *name;
	VEC(u64) ids;
	/* The first event of its group, or itself. A group's events are consecutive. */
	const struct recorded_event *leader;
	/* For a leader, the events in its group, itself included; otherwise 0. */
	u32 group_size;
	/* For a leader: NULL unless the group was given a name. Safe to print. */
	const char *group_name;
	/* In a sample, from its start. */
	struct field_offsets in_sample;
	/* In the trailer of other records, counted from 8 bytes before the trailer. */
	struct field_offsets in_trailer;
	/* The period of samples that carry none. */
	u64 fixed_period;
	/* Its samples are in host byte order and have only COMMON_FIELDS. */
	bool is_common;
};

/* An entry of the build-id feature, or a HEADER_BUILD_ID record. */
struct recorded_build_id {
	const char *path;
	struct build_id id;
	u32 cpumode;
};

struct event_id {
	u64 id;
	struct recorded_event *event;
};

/* How the CPU's cycle counter relates to the kernel's sample clock. `mult` is 0 if unknown. */
struct cycle_clock {
	u64 shift;
	u64 mult;
	u64 zero_ns;
	/* For a counter narrower than 64 bits: a reading from the time, and its bits. */
	u64 base;
	u64 mask;
};

struct recording {
	/* For messages: the path, or "standard input". */
	const char *name;
	bool is_pipe;
	/* The file is in the other byte order. */
	bool swapped;
	/* The recorder did not finish the file, or its end was cut off. */
	bool unfinished;
	/*
	 * It says that its events follow some tasks, and not whole CPUs. Not all such recordings
	 * do.
	 */
	bool follows_tasks;
	/* Both 0 in a pipe. */
	struct file_section data;
	struct cycle_clock cycles;
	/* When the file was last written. */
	time_t modified;
	VEC(struct recorded_event *) events;
	/* How many of them metadata_name_events has seen. */
	size_t named_count;
	VEC(struct recorded_build_id) build_ids;
	/* `at` is NULL for a feature that is absent, but not for one that is empty. */
	struct cursor features[FEATURE_BITS];

	INTERN(u64) ids;
	VEC(struct recorded_event *) event_of_id;
	/* By an id's low bits. The kernel numbers events consecutively, so few collide. */
	struct event_id quick_ids[1024];
	struct arena arena;
};

void recording_deinit(struct recording *recording);

static inline bool recording_has_feature(const struct recording *recording, u32 feature)
{
	return recording->features[feature].at;
}

/* Steps over a string as features store it: a length, then padded text. "" when it is broken. */
const char *feature_string(struct cursor *cursor);
/* The text of a feature that is one string, such as FEATURE_ARCH, or NULL. */
const char *recording_string(const struct recording *recording, u32 feature);

/* Adds an event from an attr in the file's byte order and a cursor over its ids. */
MUST_CHECK struct error *recording_add_event(struct recording *recording, struct cursor attr,
					     struct cursor ids);
/* An id that is already known stays with its first event. */
void recording_add_id(struct recording *recording, struct recorded_event *event, u64 id);
/* The event that a sample's id belongs to, or NULL. */
struct recorded_event *recording_event_of_id(const struct recording *recording, u64 id);
/* For a raw code that the recorded CPU's table knows, its generic name in `arena`; else NULL. */
const char *recording_generic_name(const struct recording *recording,
				   const struct recorded_event *event, struct arena *arena);
/* Whether any event's samples have any of these PERF_SAMPLE_* fields. */
bool recording_has_field(const struct recording *recording, u64 sample_type);
/* Without times on maps and names, only the stored order tells which samples they apply to. */
bool recording_has_times(const struct recording *recording);

static inline bool attr_is_cpu_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* Whether its samples come as a thread runs on, and not when it does some particular thing. */
static inline bool attr_follows_time(const struct perf_event_attr *attr)
{
	return attr_is_cpu_clock(attr) ||
	       (attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
		attr->type != PERF_TYPE_BREAKPOINT);
}

static inline bool attr_counts_page_faults(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}
