/* Turns the bytes of a whole record into a struct record. */
#pragma once

#include "util/data/record.h"
#include "util/data/recording.h"

struct decoder {
	const struct recording *recording;
	/* Holds the arrays of a record from the other byte order. */
	u64 *scratch;
	size_t scratch_used;
};

/* One counter of a PERF_SAMPLE_READ block. */
struct counter_value {
	u64 value;
	u64 id;
};

void decoder_deinit(struct decoder *decoder);

static ALWAYS_INLINE bool is_kernel_record(u32 type)
{
	return type >= PERF_RECORD_MMAP && type <= RECORD_CALLCHAIN_DEFERRED;
}

/* Where a kernel record's field_offsets count from, or NULL if it is too short to have them. */
static ALWAYS_INLINE const u8 *fields_base(const struct field_offsets *offsets, const u8 *bytes,
					   size_t size, bool is_sample)
{
	if (UNLIKELY(size < offsets->end))
		return NULL;
	return is_sample ? bytes : bytes + size - offsets->end;
}

static ALWAYS_INLINE const struct field_offsets *event_offsets(const struct recorded_event *event,
							       bool is_sample)
{
	return is_sample ? &event->in_sample : &event->in_trailer;
}

/* As recording_event_of_id, and mostly without a call. */
static ALWAYS_INLINE const struct recorded_event *
recording_find_id(const struct recording *recording, u64 id)
{
	const struct event_id *quick = &recording->quick_ids[id % ARRAY_SIZE(recording->quick_ids)];

	return LIKELY(quick->id == id && quick->event) ? quick->event
						       : recording_event_of_id(recording, id);
}

/*
 * The event of a kernel record. All events keep their id in the same place. Records that the tools
 * make up have no valid id, and go to the first event; a sample with an unknown id gives NULL.
 */
static ALWAYS_INLINE const struct recorded_event *
record_find_event(const struct recording *recording, const u8 *bytes, size_t size, bool is_sample,
		  bool swap)
{
	if (recording->events.count < 2)
		return recording->events.count ? recording->events.items[0] : NULL;

	const struct recorded_event *first = recording->events.items[0];
	const struct field_offsets *offsets = event_offsets(first, is_sample);
	size_t from_end = (size_t)offsets->end - offsets->id;
	size_t at = is_sample ? offsets->id : size - from_end;

	if (UNLIKELY(!offsets->id || at > size - sizeof(u64)))
		return first;

	u64 id = load_u64(bytes + at, swap);

	return recording_find_id(recording, id) ?: is_sample && id ? NULL : first;
}

/* The same for any whole record. NULL for the tools' own. */
static ALWAYS_INLINE const struct recorded_event *record_event(const struct recording *recording,
							       const u8 *bytes)
{
	bool swap = recording->swapped;
	u32 type = load_u32(bytes, swap);
	size_t size = load_u16(bytes + offsetof(struct perf_event_header, size), swap);

	if (LIKELY(type == PERF_RECORD_SAMPLE && !swap))
		return record_find_event(recording, bytes, size, true, false);
	return is_kernel_record(type)
		       ? record_find_event(recording, bytes, size, type == PERF_RECORD_SAMPLE, swap)
		       : NULL;
}

/* 0 for a record without a time. */
static ALWAYS_INLINE u64 record_find_time(const struct recorded_event *event, const u8 *bytes,
					  size_t size, bool is_sample, bool swap)
{
	const struct field_offsets *offsets = event_offsets(event, is_sample);
	const u8 *base = fields_base(offsets, bytes, size, is_sample);
	u64 time_ns = LIKELY(base && offsets->time) ? load_u64(base + offsets->time, swap) : 0;

	return time_ns == UINT64_MAX ? 0 : time_ns;
}

static ALWAYS_INLINE u64 field_or(const u8 *base, u8 offset, bool swap, u64 otherwise)
{
	return LIKELY(offset) ? load_u64(base + offset, swap) : otherwise;
}

static ALWAYS_INLINE void decode_id(const struct field_offsets *offsets, const u8 *base, bool swap,
				    struct sample_id *id)
{
	id->pid = LIKELY(offsets->tid) ? (s32)load_u32(base + offsets->tid, swap) : -1;
	id->tid =
		LIKELY(offsets->tid) ? (s32)load_u32(base + offsets->tid + sizeof(u32), swap) : -1;
	id->time_ns = field_or(base, offsets->time, swap, 0);
	id->id = field_or(base, offsets->id, swap, 0);
	id->cpu = LIKELY(offsets->cpu) ? load_u32(base + offsets->cpu, swap) : NO_CPU;
}

static ALWAYS_INLINE void decode_header(const u8 *bytes, const struct recorded_event *event,
					bool swap, struct record *record)
{
	record->type = load_u32(bytes, swap);
	record->misc = load_u16(bytes + offsetof(struct perf_event_header, misc), swap);
	record->size = load_u16(bytes + offsetof(struct perf_event_header, size), swap);
	record->bytes = bytes;
	record->event = event;
}

/* Steps over the start of a sample, from its header on. */
static ALWAYS_INLINE bool decode_fixed_fields(struct cursor *body, struct record *record)
{
	const struct recorded_event *event = record->event;
	const u8 *bytes = cursor_take(body, event->in_sample.end);

	if (UNLIKELY(body->overrun))
		return false;
	decode_id(&event->in_sample, bytes, body->swap, &record->id);
	record->sample.ip = field_or(bytes, event->in_sample.ip, body->swap, 0);
	record->sample.period =
		field_or(bytes, event->in_sample.period, body->swap, event->fixed_period);
	return true;
}

/* Leaves the chain in the file's byte order, and the sample without branches. */
static ALWAYS_INLINE void decode_chain_and_raw(struct cursor *body, struct record *record)
{
	struct sample *sample = &record->sample;
	u64 type = record->event->attr.sample_type;

	sample->chain.count = sample->raw_size = sample->branch_count = 0;
	if (type & PERF_SAMPLE_CALLCHAIN) {
		sample->chain.count = cursor_u64(body);
		sample->chain.ips = cursor_take_array(body, sample->chain.count, sizeof(u64));
	}
	if (type & PERF_SAMPLE_RAW) {
		sample->raw_size = cursor_u32(body);
		sample->raw = cursor_take(body, sample->raw_size);
	}
}

/* The quick way for a sample of an event that is_common. Returns false for any other record. */
static ALWAYS_INLINE bool decode_common_sample(const struct recording *recording, const u8 *bytes,
					       struct record *record)
{
	const struct recorded_event *event = record_event(recording, bytes);

	if (UNLIKELY(!event || !event->is_common || load_u32(bytes, false) != PERF_RECORD_SAMPLE))
		return false;
	decode_header(bytes, event, false, record);

	struct cursor body = { bytes, bytes + record->size, false, false };

	if (!decode_fixed_fields(&body, record))
		return false;
	decode_chain_and_raw(&body, record);
	return !body.overrun;
}

/* Returns false if the record is too short for its fields. Without an event, only the header. */
bool decode_record(struct decoder *decoder, const u8 *bytes, const struct recorded_event *event,
		   struct record *record);
/* Counter `index` of a decoded sample with PERF_SAMPLE_READ. Returns false past the last one. */
bool decode_counter(const struct record *record, bool swap, size_t index,
		    struct counter_value *counter);
