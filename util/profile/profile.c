#include "util/profile/profile.h"

#include "util/profile/counter.h"

static void name_stacks(struct profile *profile, struct counter *counter)
{
	intern_freeze(&counter->locations.all);

	AUTO_FREE u32 *frame_of_location =
		frames_name(&profile->frames, &counter->locations, profile->session->objects);
	AUTO_FREE bool *wanted = xcalloc(profile->contexts.count, sizeof(*wanted));

	locations_deinit(&counter->locations);
	for (size_t id = 0; id < profile->contexts.count; id++)
		wanted[id] =
			filter_keeps_task(profile->options.filter,
					  profile_identity(profile, &profile->contexts.items[id]));
	stack_builder_finish(&counter->builder);
	stack_tree_init(&profile->tree, &counter->builder.stacks, frame_of_location, wanted);
}

struct error *profile_read(struct profile *profile, struct session *session,
			   const struct profile_options *options)
{
	const struct filter *filter = options->filter;

	profile->session = session;
	profile->options = *options;
	profile->channels.split_hybrid = options->split_hybrid;
	if (filter->pids.count || filter->tids.count)
		profile->options.detail |= DETAIL_TASK;
	if (filter->symbols.count)
		profile->options.detail |= DETAIL_SYMBOL;

	struct counter *counter = counter_create(profile);
	struct error *error = counter_read(counter);

	if (!error)
		name_stacks(profile, counter);
	counter_destroy(counter);
	return error;
}

void profile_deinit(struct profile *profile)
{
	channels_deinit(&profile->channels);
	intern_deinit(&profile->contexts);
	vec_deinit(&profile->frames);
	stack_tree_deinit(&profile->tree);
}
