/* The contents of feature sections, in this machine's byte order. */
#pragma once

#include "util/base/build_id.h"
#include "util/base/output.h"
#include "util/data/recording.h"
#include "util/event/event.h"

/* Linux perf 6.1 refuses longer attrs. */
#define WRITTEN_ATTR_SIZE PERF_ATTR_SIZE_VER7

/* A zeroed set is empty. */
struct feature_set {
	struct output sections[FEATURE_BITS];
	bool present[FEATURE_BITS];
};

/* Marks a feature as present and returns its section, to append to. */
struct output *feature_set_add(struct feature_set *features, u32 feature);
void feature_set_deinit(struct feature_set *features);

/* The host, its kernel and CPUs, our version, and this process's command line. */
void features_describe_machine(struct feature_set *features);
void features_name_events(struct feature_set *features, const struct recording *recording);
/* The events' groups, their clock, and the formats of tracepoints. */
MUST_CHECK struct error *features_describe_events(struct feature_set *features,
						  const struct event_list *events);
void features_add_build_id(struct feature_set *features, const char *path,
			   const struct build_id *id, u16 cpumode);

/* The TRACING_DATA section for the tracepoints among `events`. */
MUST_CHECK struct error *put_tracing_data(struct output *out, const struct event_list *events);
void put_attr(struct output *out, const struct recorded_event *event);
void put_event_ids(struct output *out, const struct recorded_event *event);

static inline void put_u32(struct output *out, u32 value)
{
	output_bytes(out, &value, sizeof(value));
}

static inline void put_u64(struct output *out, u64 value)
{
	output_bytes(out, &value, sizeof(value));
}

/* With its NUL, and more up to a multiple of 8 bytes. */
static inline void put_padded(struct output *out, const char *text)
{
	output_str(out, text);
	output_repeat(out, '\0', (long)(sizeof(u64) - strlen(text) % sizeof(u64)));
}

/* Starts a record in memory. Returns the place to pass to put_record_end. */
size_t put_record_start(struct output *out, u32 type, u16 misc);
/* Sets the record's size. One that is too long for that is taken back, and gives false. */
bool put_record_end(struct output *out, size_t start);
