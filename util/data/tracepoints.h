/*
 * The tracepoint formats that a recording stores. Creation only finds each format's name and id;
 * libtraceevent parses a format when it is first asked for. One thread at a time.
 */
#pragma once

#include <traceevent/event-parse.h>

#include "util/data/recording.h"

struct tracepoints;

/* Where a field lies in a sample's raw data. A zeroed one is absent, and reads as 0. */
struct tracepoint_field {
	u32 offset;
	u32 size;
	bool is_signed;
	/* The data is in the other byte order. */
	bool swap;
	/* The field holds the offset and size of its contents: __data_loc and __rel_loc. */
	bool is_dynamic;
	/* That offset counts from the end of the field. */
	bool is_relative;
};

/*
 * Borrows the recording's tracing data. Without any, there are no formats. If it is damaged, this
 * keeps the formats before the damage.
 */
struct tracepoints *tracepoints_create(const struct recording *recording);
void tracepoints_destroy(struct tracepoints *tracepoints);

static inline void cleanup_tracepoints(struct tracepoints **tracepoints)
{
	tracepoints_destroy(*tracepoints);
}

/* "system:name", safe to print, for an attr's config; or NULL. It lasts as long as the formats. */
const char *tracepoints_name(const struct tracepoints *tracepoints, u64 id);
/* The parsed format, whose print_fmt.args are the print arguments; or NULL. */
struct tep_event *tracepoints_format(struct tracepoints *tracepoints, u64 id);

/* Returns false, and zeroes *field, if the format has no such field. */
bool tracepoint_find_field(struct tep_event *format, const char *name,
			   struct tracepoint_field *field);

/* An integer field's bits, without sign extension. 0 if the data is too short to hold it. */
static ALWAYS_INLINE u64 tracepoint_read_bits(const struct tracepoint_field *field, const u8 *raw,
					      size_t raw_size)
{
	if (UNLIKELY((u64)field->offset + field->size > raw_size))
		return 0;
	if (field->size == sizeof(u32))
		return load_u32(raw + field->offset, field->swap);
	if (field->size == sizeof(u64))
		return load_u64(raw + field->offset, field->swap);
	if (field->size == sizeof(u16))
		return load_u16(raw + field->offset, field->swap);
	return field->size == sizeof(u8) ? raw[field->offset] : 0;
}

/* The same with its sign. */
static ALWAYS_INLINE s64 tracepoint_read(const struct tracepoint_field *field, const u8 *raw,
					 size_t raw_size)
{
	u32 unused_bits = field->is_signed ? -field->size * 8 % 64 : 0;

	return (s64)(tracepoint_read_bits(field, raw, raw_size) << unused_bits) >> unused_bits;
}

/* A string field, fixed or dynamic, up to its NUL or its end. Empty if it lies outside the data. */
static ALWAYS_INLINE struct string tracepoint_read_string(const struct tracepoint_field *field,
							  const u8 *raw, size_t raw_size)
{
	u64 offset = field->offset;
	u64 size = field->size;

	if (field->is_dynamic) {
		u64 location = tracepoint_read_bits(field, raw, raw_size);

		offset = (location & 0xffff) + (field->is_relative ? offset + size : 0);
		size = location >> 16 & 0xffff;
	}
	if (UNLIKELY(!size || offset + size > raw_size))
		return (struct string){ "", 0 };

	const char *text = (const char *)raw + offset;

	return (struct string){ text, strnlen(text, size) };
}
