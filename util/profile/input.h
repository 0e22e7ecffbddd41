/*
 * What every view of a profile starts with: the options that choose recordings and samples, and the
 * way from those to one counted profile. Several recordings are merged as merge.h describes.
 */
#pragma once

#include "util/profile/merge.h"

typedef VEC(const char *) path_list;

struct input_options {
	/* Empty for the default recording. */
	path_list paths;
	/* Its path is not used. */
	struct session_options session;
	struct filter filter;
	u32 max_stack;
	enum choice inlines;
};

/* Appends to a path_list. */
option_setter option_add_path;
/* -f, where symbols come from, the filters, --max-stack and --inline. */
extern const struct option_spec sample_option_table[];
/* Those and -i. */
extern const struct option_spec input_option_table[];

/* Frees what options_release does not. */
void input_options_deinit(struct input_options *options);

struct input {
	/* Borrowed. */
	struct input_options *options;
	/* One for each recording. After input_count, use only the profile's, which is the first. */
	VEC(struct session) sessions;
	struct profile profile;
	struct profile_merger merger;
	/* If set, input_count shows it the profile of each recording by itself. */
	void (*inspect)(void *context, const struct profile *part);
	void *context;
};

/* Opens the recordings. The input must be zeroed beforehand, and closed even if this fails. */
MUST_CHECK struct error *input_open(struct input *input, struct input_options *options);
void input_close(struct input *input);

/* Before input_count: as recording_has_field, in any of the recordings. */
bool input_has_field(const struct input *input, u64 sample_type);

/*
 * Fills in input->profile. The filter and max_stack come from the options. Ask for DETAIL_INLINE if
 * the view can show inline frames; --no-inline takes it away.
 */
MUST_CHECK struct error *input_count(struct input *input, struct profile_options wanted);

/* input_open and input_count, for a view that wants the same whatever was recorded. */
MUST_CHECK struct error *input_read(struct input *input, struct input_options *options,
				    struct profile_options wanted);

/* After the view: says that there were no samples, or what else makes the result incomplete. */
void input_warn(struct input *input);
/* For views of whole stacks, which would be empty without a word. */
void input_warn_if_filtered_out(const struct input *input);
