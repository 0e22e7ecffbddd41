#include "util/profile/profile.h"

#include "util/base/progress.h"
#include "util/base/text.h"
#include "util/profile/counter.h"

void profile_finish(struct profile *profile, struct sample_counter *counter)
{
	counter_flush(counter);
	intern_freeze(&counter->locations.all);

	struct frame_options naming = { profile->options.detail & DETAIL_INLINE,
					profile->options.detail & DETAIL_LINE,
					profile->options.detail & DETAIL_ADDRESS };
	struct frame_runs runs = frames_name(&profile->frames, &counter->locations,
					     profile->session->objects, naming);
	AUTO_FREE bool *wanted = xcalloc(profile->contexts.count, sizeof(*wanted));

	locations_deinit(&counter->locations);
	for (size_t id = 0; id < profile->contexts.count; id++) {
		const struct identity *identity =
			profile_identity(profile, &profile->contexts.items[id]);

		wanted[id] =
			filter_keeps_task(profile->options.filter, identity) &&
			!(counter->dropped_threads && counter->dropped_threads[identity->thread]);
	}
	stack_builder_finish(&counter->builder);

	struct stacks *stacks = &counter->builder.stacks;
	AUTO_FREE u32 *node_of_stack =
		profile->options.detail & (DETAIL_TIME | DETAIL_TIPS)
			? xreallocarray(NULL, stacks->nodes.count, sizeof(u32))
			: NULL;

	stack_tree_init(&profile->tree, stacks, runs, wanted, node_of_stack);
	if (!node_of_stack)
		return;
	vec_for_each(stack, &counter->builder.stack_of_tip)
		vec_push(&profile->node_of_tip, node_of_stack[*stack]);
	if (profile->options.detail & DETAIL_TIME)
		timeline_finish(&profile->timeline, node_of_stack, profile->tree.count);
}

void profile_adopt_stacks(struct profile *profile, struct stacks *stacks)
{
	struct frame_runs same = { .of_old_frame = xcalloc(profile->frames.count,
							   sizeof(struct frame_run)) };
	AUTO_FREE bool *wanted = xcalloc(profile->contexts.count, sizeof(*wanted));

	for (u32 id = 0; id < profile->frames.count; id++) {
		same.of_old_frame[id] = (struct frame_run){ id, 1 };
		vec_push(&same.frames, id);
	}
	memset(wanted, true, profile->contexts.count);
	stack_tree_init(&profile->tree, stacks, same, wanted, NULL);
}

struct object *profile_marker(const struct profile *profile, const char *name)
{
	return objects_intern(profile->session->objects,
			      &(struct object_spec){ .kind = OBJECT_KSYMBOL, .path = name });
}

struct sample_counter *profile_start(struct profile *profile, struct session *session,
				     const struct profile_options *options)
{
	const struct filter *filter = options->filter;

	profile->session = session;
	profile->options = *options;
	profile->channels.split_hybrid = options->split_hybrid;
	profile->truncated = profile_marker(profile, TRUNCATED_NAME);
	if (filter->pids.count || filter->tids.count)
		profile->options.detail |= DETAIL_TASK;
	if (filter->symbols.count || filter->symbol_part)
		profile->options.detail |= DETAIL_SYMBOL;
	if (options->detail & (DETAIL_INLINE | DETAIL_LINE) && !options->only_function)
		objects_expect_source(session->objects,
				      options->detail & DETAIL_LINE ? SOURCE_LINES
								    : SOURCE_FUNCTIONS,
				      UINT64_MAX);
	return counter_create(profile);
}

struct error *profile_read(struct profile *profile, struct session *session,
			   const struct profile_options *options)
{
	struct progress *progress = reader_progress(session->reader);

	progress_start(progress, "Reading");

	struct sample_counter *counter = profile_start(profile, session, options);
	struct error *error = options->read ? options->read(options->read_context, counter)
					    : counter_read(counter);

	if (!error)
		profile_finish(profile, counter);
	counter_destroy(counter);
	progress_finish(progress);
	return error;
}

void profile_deinit(struct profile *profile)
{
	channels_deinit(&profile->channels);
	intern_deinit(&profile->contexts);
	vec_deinit(&profile->frames);
	stack_tree_deinit(&profile->tree);
	timeline_deinit(&profile->timeline);
	vec_deinit(&profile->node_of_tip);
}

u32 profile_own_frame(const struct profile *profile, u32 id)
{
	const struct stack_tree *tree = &profile->tree;

	for (const struct stack_node *node = &tree->nodes[id];; node = &tree->nodes[node->parent])
		for (u32 at = node->start + node->length; at > node->start; at--)
			if (!profile->frames.items[tree->frames[at - 1]].is_inlined)
				return tree->frames[at - 1];
}

bool profile_keeps_any_frame(const struct profile *profile, u32 id)
{
	const struct filter *filter = profile->options.filter;
	const struct stack_tree *tree = &profile->tree;

	if (!filter_chooses_code(filter))
		return true;
	for (; id != NO_ID; id = tree->nodes[id].parent) {
		const struct stack_node *node = &tree->nodes[id];

		for (u32 i = 0; i < node->length; i++) {
			const struct frame *frame =
				&profile->frames.items[tree->frames[node->start + i]];

			if (filter_keeps_code(filter, frame->object, frame->name))
				return true;
		}
	}
	return false;
}

bool profile_keeps_stack(const struct profile *profile, u32 node)
{
	const struct filter *filter = profile->options.filter;

	if (!stack_tree_self(&profile->tree, node).samples)
		return false;
	if (profile->channels.is_wall)
		return profile_keeps_any_frame(profile, node);
	if (!filter_chooses_code(filter))
		return true;

	const struct frame *frame = &profile->frames.items[profile_own_frame(profile, node)];

	return filter_keeps_code(filter, frame->object, frame->name);
}

struct error *profile_choose_channel(const struct profile *profile, const char *name, u32 *id)
{
	CLEANUP(output_deinit) struct output known = output_for_memory();

	for (*id = 0; *id < profile->channels.all.count; ++*id) {
		const struct channel *channel = &profile->channels.all.items[*id];

		if (!channel->total.samples)
			continue;
		if (!name || (!strncasecmp(channel->name, name, strlen(name)) &&
			      strchr(":/", channel->name[strlen(name)])))
			return NULL;
		output_printf(&known, "%s%s", output_size(&known) ? ", " : "", channel->name);
	}
	if (!output_size(&known))
		return error_new("%s has no samples to show", profile->session->recording->name);
	return error_new("there are no samples of '%s', only of %s", name, output_string(&known));
}

bool profile_next_sampled(const struct profile *profile, u32 channel, struct sampled_frame *at)
{
	const struct stack_tree *tree = &profile->tree;

	for (u32 id = at->frame ? at->node + 1 : 0; id < tree->count; id++) {
		const struct stack_node *node = &tree->nodes[id];

		if (node->parent == NO_ID) {
			if (profile->contexts.items[node->start].channel != channel)
				id = node->end - 1;
		} else if (stack_tree_self(tree, id).samples) {
			*at = (struct sampled_frame){
				id, &profile->frames.items[profile_own_frame(profile, id)],
				stack_tree_self(tree, id)
			};
			return true;
		}
	}
	return false;
}
