/*
 * Labels tell samples apart by their time or their tracepoint's fields. Each distinct label is a
 * block of the profile's contexts. One set serves all the recordings that are merged.
 */
#pragma once

#include "util/profile/profile.h"

struct label {
	/* The start of its quantum. */
	u64 time_ns;
	/* An id in `traces`. */
	u64 trace;
};

struct labels {
	u64 quantum_ns;
	/* How times are shown. */
	bool in_nanoseconds;
	INTERN(struct label) all;
	struct strings traces;
};

/* Has profiles with these options label their samples, if their detail asks for it. */
void labels_apply(struct labels *labels, struct profile_options *options);
void labels_deinit(struct labels *labels);

static inline const struct label *profile_label(const struct profile *profile,
						const struct context *context)
{
	return &profile->options.labels->all.items[context->block];
}
