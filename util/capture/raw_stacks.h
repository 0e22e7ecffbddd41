/* Rewrites the samples that carry a copy of the user stack. All are in host byte order. */
#pragma once

#include "util/base/output.h"
#include "util/data/decode.h"
#include "util/data/stream.h"

static inline bool attr_copies_stack(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_STACK_USER;
}

/* Appends any decoded record, less the part of its stack copy that the kernel left unfilled. */
void put_trimmed_record(struct output *out, const struct record *record);
/* Appends a sample with `chain` in place of its own, and without user registers and stack. */
void put_unwound_sample(struct output *out, const struct record *sample, struct chain chain);
/* Makes the attr of an event that copies stacks describe what put_unwound_sample writes. */
void attr_describe_unwound(struct perf_event_attr *attr);
