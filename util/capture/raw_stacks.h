/* Rewrites the samples that carry a copy of the user stack. All are in host byte order. */
#pragma once

#include "util/base/output.h"
#include "util/data/decode.h"
#include "util/data/stream.h"

static inline bool attr_copies_stack(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_STACK_USER;
}

/* NULL for the tools' own records, and for a sample with an unknown id. */
static inline const struct recorded_event *record_event(const struct recording *recording,
							const u8 *bytes)
{
	u32 type = raw_record_type(bytes, false);

	return is_kernel_record(type)
		       ? record_find_event(recording, bytes, raw_record_size(bytes, false),
					   type == PERF_RECORD_SAMPLE, false)
		       : NULL;
}

/* Appends any decoded record, less the part of its stack copy that the kernel left unfilled. */
void put_trimmed_record(struct output *out, const struct record *record);
/* Appends a sample with `chain` in place of its own, and without user registers and stack. */
void put_unwound_sample(struct output *out, const struct record *sample, struct chain chain);
/* Makes the attr of an event that copies stacks describe what put_unwound_sample writes. */
void attr_describe_unwound(struct perf_event_attr *attr);
