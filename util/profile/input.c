#include "util/profile/input.h"

#include "util/base/log.h"

struct error *option_add_path(void *field, const char *arg)
{
	vec_push((path_list *)field, arg);
	return NULL;
}

static struct error *set_max_stack(void *field, const char *arg)
{
	TRY(option_set_u32(field, arg));
	return *(u32 *)field ? NULL : error_usage("it must be at least 1");
}

#define OPTIONS struct input_options
const struct option_spec sample_option_table[] = {
	OPT_FLAG('f', "force", session.reader.force, FORCE_HELP),
	OPT_GROUP(session.symbols, symbol_option_table),
	OPT_GROUP(filter, filter_option_table),
	OPT_CALL('d', NULL, ARG_REQUIRED, "names", filter.dsos, option_set_strings,
		 "the same as --dsos"),
	OPT_CALL(0, "max-stack", ARG_REQUIRED, "frames", max_stack, set_max_stack,
		 "keep only this many of the innermost frames"),
	OPT_FLAG(0, "inline", inlines, "show inlined functions in call chains (default)"),
	{},
};

const struct option_spec input_option_table[] = {
	OPT_CALL('i', "input", ARG_REQUIRED, "file", paths, option_add_path,
		 "the recording, or - for standard input (default: perf.data);\n"
		 "repeat it to merge several by name"),
	{ .group = sample_option_table },
	{},
};

void input_options_deinit(struct input_options *options)
{
	vec_deinit(&options->paths);
	filter_deinit(&options->filter);
}

struct error *input_open(struct input *input, struct input_options *options)
{
	struct session_options each = options->session;

	input->options = options;
	/* A session must not move. */
	vec_reserve(&input->sessions, options->paths.count + 1);
	for (size_t i = 0; i < MAX(options->paths.count, 1); i++) {
		each.reader.path = options->paths.count ? options->paths.items[i] : NULL;
		for (size_t earlier = 0; earlier < i; earlier++)
			if (!strcmp(each.reader.path, "-") &&
			    !strcmp(options->paths.items[earlier], "-"))
				return error_usage("standard input can be read only once");
		TRY(session_open(vec_push(&input->sessions, {}), &each));
	}
	return NULL;
}

void input_close(struct input *input)
{
	profile_deinit(&input->profile);
	merger_deinit(&input->merger);
	vec_for_each(session, &input->sessions)
		session_close(session);
	vec_deinit(&input->sessions);
}

bool input_has_field(const struct input *input, u64 sample_type)
{
	vec_for_each(session, &input->sessions)
		if (recording_has_field(session->recording, sample_type))
			return true;
	return false;
}

static struct error *count_one(struct input *input, struct session *session,
			       const struct profile_options *wanted, struct profile *profile)
{
	/* Slices of time are of each recording's own length. */
	filter_deinit(&input->options->filter);
	TRY(filter_prepare(&input->options->filter, session->recording));
	TRY(profile_read(profile, session, wanted));
	if (input->inspect)
		input->inspect(input->context, profile);
	return NULL;
}

/* Closes each session as soon as it can, so that memory follows the merged profile. */
static struct error *count_several(struct input *input, const struct profile_options *wanted)
{
	input->merger.profile = &input->profile;
	vec_for_each(session, &input->sessions) {
		CLEANUP(profile_deinit) struct profile part = {};

		TRY(count_one(input, session, wanted, &part));
		if (!session->sample_count)
			log_warning("%s has no samples", session->recording->name);
		if (session != input->sessions.items)
			objects_warn(session->objects);
		if (!merger_add(&input->merger, &part)) {
			session_close(session);
			*session = (struct session){};
		}
	}
	merger_finish(&input->merger);
	return NULL;
}

struct error *input_count(struct input *input, struct profile_options wanted)
{
	struct input_options *options = input->options;

	wanted.filter = &options->filter;
	wanted.max_stack = options->max_stack;
	if (options->inlines == CHOICE_NO)
		wanted.detail &= ~(u32)DETAIL_INLINE;
	if (input->sessions.count > 1)
		return count_several(input, &wanted);
	return count_one(input, input->sessions.items, &wanted, &input->profile);
}

struct error *input_read(struct input *input, struct input_options *options,
			 struct profile_options wanted)
{
	TRY(input_open(input, options));
	return input_count(input, wanted);
}

void input_warn(struct input *input)
{
	struct session *session = input->profile.session;

	if (!session->sample_count && input->sessions.count == 1)
		log_warning("%s has no samples", session->recording->name);
	session_warn(session);
}

void input_warn_if_filtered_out(const struct input *input)
{
	for (u32 node = 0; node < input->profile.tree.count; node++)
		if (profile_keeps_stack(&input->profile, node))
			return;
	log_warning("the filters leave no sample%s",
		    input->options->filter.symbols.count || input->options->filter.dsos.count
			    ? "; --symbols and --dsos choose where a sample fell, not its callers"
			    : "");
}
