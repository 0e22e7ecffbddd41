#include "util/profile/profile.h"

#include "util/profile/counter.h"

/* In `named_of`, a stack whose task the filter drops. */
#define DROPPED NO_ID

/* Stacks of locations become stacks of frames. Those that differ only within functions merge. */
struct renaming {
	const struct profile *profile;
	const struct stacks *counted;
	const u32 *frame_of_location;
	struct stacks named;
	/* For each counted stack, 1 + its named stack, or 0 if it has none yet. */
	u32 *named_of;
	VEC(u32) path;
};

static u32 rename_root(struct renaming *renaming, u32 context)
{
	const struct profile *profile = renaming->profile;

	if (!filter_keeps_task(profile->options.filter,
			       profile_identity(profile, &profile->contexts.items[context])))
		return DROPPED;
	return stacks_root(&renaming->named, context) + 1;
}

static u32 rename_stack(struct renaming *renaming, u32 id)
{
	const struct stack *stack = &renaming->counted->nodes.items[id];

	if (stack->parent == NO_ID)
		return renaming->named_of[id] = rename_root(renaming, stack->first_frame);

	u32 parent = renaming->named_of[stack->parent] ?: rename_stack(renaming, stack->parent);

	if (parent == DROPPED)
		return renaming->named_of[id] = DROPPED;
	vec_reserve(&renaming->path, stack->length);
	for (u32 i = 0; i < stack->length; i++)
		renaming->path.items[i] =
			renaming->frame_of_location[renaming->counted->frames
							    .items[stack->start + i]];

	u32 named =
		stacks_extend(&renaming->named, parent - 1, renaming->path.items, stack->length);

	weight_add(&renaming->named.nodes.items[named].self, stack->self);
	return renaming->named_of[id] = named + 1;
}

static void name_stacks(struct profile *profile, struct counter *counter)
{
	stacks_freeze(&counter->stacks);
	intern_freeze(&counter->locations.all);

	AUTO_FREE u32 *frame_of_location =
		frames_name(&profile->frames, &counter->locations, profile->session->objects);
	AUTO_FREE u32 *named_of = xcalloc(counter->stacks.nodes.count, sizeof(*named_of));
	struct renaming renaming = { profile, &counter->stacks, frame_of_location,
				     .named_of = named_of };

	for (u32 id = 0; id < counter->stacks.nodes.count; id++)
		if (!named_of[id])
			rename_stack(&renaming, id);
	vec_deinit(&renaming.path);
	stacks_deinit(&counter->stacks);
	stack_tree_init(&profile->tree, &renaming.named);
}

static struct error *count_samples(struct profile *profile, struct counter *counter)
{
	struct session *session = profile->session;

	for (;;) {
		const struct record *record;

		TRY(session_next(session, &record));
		if (!record)
			break;
		if (record->type == PERF_RECORD_SAMPLE &&
		    filter_keeps_moment(profile->options.filter, &record->id))
			counter_add(counter, session->thread, record);
	}
	counter_flush(counter);
	channels_update(&profile->channels, session->recording);
	return NULL;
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
	struct error *error = count_samples(profile, counter);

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
