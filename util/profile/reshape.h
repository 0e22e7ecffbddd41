/*
 * Changes to a counted profile that depend on the names in its stacks: cutting them, dropping them,
 * and sorting them by a caller. They rebuild its tree, so it must have no timeline.
 */
#pragma once

#include <regex.h>

#include "util/profile/profile.h"

/* A zeroed one changes nothing. */
struct reshape_options {
	/* Each is NULL, or an extended regular expression for the names of functions. */
	regex_t *parent;
	regex_t *ignored_callees_of;
	/* Drop the samples that have no parent. */
	bool exclude_other;
	bool hide_unresolved;
	/* 100% is what the filters leave. */
	bool relative;
};

/* For a regex_t pointer. */
option_setter option_set_pattern;
void reshape_options_deinit(struct reshape_options *options);

/* What the profile must keep. */
u32 reshape_detail(const struct reshape_options *options);
/* With `children`, the filters leave a sample if they keep any of its frames. */
void profile_reshape(struct profile *profile, const struct reshape_options *options, bool children);
