#include "util/profile/merge.h"

/* What the ids of one part become. */
struct translation {
	struct profile_merger *merger;
	const struct profile *part;
	u32 *channels;
	VEC(struct object *) objects;
	u32 *frames;
	/* Of the part's first identity, in the session that stands for all. */
	u32 first_identity;
};

const char *object_merge_name(const struct object *object)
{
	return !object				 ? "[unknown]"
	       : object->spec.kind == OBJECT_JIT ? "[JIT]"
						 : object->short_name;
}

static u32 text_id(struct profile_merger *merger, const char *text)
{
	return text ? strings_intern(&merger->texts, text) : NO_ID;
}

static const char *text_of(const struct profile_merger *merger, u32 id)
{
	return id == NO_ID ? NULL : strings_text(&merger->texts, id);
}

/* A recording may hold one event twice, and those must not be added up. */
static bool is_taken(const struct translation *to, u32 channel, size_t before)
{
	for (size_t i = 0; i < before; i++)
		if (to->channels[i] == channel)
			return true;
	return false;
}

static u32 add_channel(struct translation *to, size_t index)
{
	const struct channel *channel = &to->part->channels.all.items[index];
	struct channels *merged = &to->merger->profile->channels;
	u32 id = 0;

	while (id < merged->all.count &&
	       (!channel_names_match(merged->all.items[id].name, channel->name) ||
		is_taken(to, id, index)))
		id++;
	if (id == merged->all.count)
		vec_push(&merged->all, { .name = arena_strdup(&merged->arena, channel->name),
					 .event = channel->event });
	weight_add(&merged->all.items[id].total, channel->total);
	merged->all.items[id].idle_threads += channel->idle_threads;
	merged->all.items[id].idle_ns += channel->idle_ns;
	return id;
}

/* The same build, in the session that stands for all. */
static struct object *exact_object(struct translation *to, const struct object *object)
{
	struct object **exact = vec_at_grown(&to->objects, object->id);

	if (!*exact)
		*exact = objects_intern(to->merger->profile->session->objects, &object->spec);
	return *exact;
}

static struct object *first_of_name(struct profile_merger *merger, u32 name, struct object *object)
{
	struct object **first = vec_at_grown(&merger->object_of_text, name);

	return *first = *first ?: object;
}

static u32 add_frame(struct translation *to, u32 id)
{
	struct profile_merger *merger = to->merger;
	const struct profile_options *options = &to->part->options;
	struct frame frame = to->part->frames.items[id];
	struct merged_frame key = {
		.object = NO_ID,
		.name = text_id(merger, frame.name),
		.file = text_id(merger, frame.file),
		.line = frame.line,
		.cpumode = frame.cpumode,
		.is_inlined = frame.is_inlined,
		/* --dsos may pick one path among several with the same last part. */
		.is_exact = (frame.is_unnamed && options->detail & DETAIL_SYMBOL) ||
			    options->detail & DETAIL_ADDRESS ||
			    !filter_keeps_code(options->filter, frame.object, frame.name),
	};

	if (key.is_exact) {
		key.addr = frame.addr;
		key.sampled_addr = frame.sampled_addr;
	}
	if (frame.object) {
		frame.object = exact_object(to, frame.object);
		key.object = key.is_exact ? frame.object->id
					  : text_id(merger, object_merge_name(frame.object));
		if (!key.is_exact)
			frame.object = first_of_name(merger, key.object, frame.object);
	}

	u32 merged = intern(&merger->frames, key);

	if (merged == merger->profile->frames.count) {
		frame.name = text_of(merger, key.name);
		frame.file = text_of(merger, key.file);
		frame.function = frame.function == id ? merged : to->frames[frame.function];
		vec_push(&merger->profile->frames, frame);
	}
	return merged;
}

static u32 add_root(struct translation *to, struct context context)
{
	struct profile_merger *merger = to->merger;
	struct profile *profile = merger->profile;

	context.channel = to->channels[context.channel];
	context.identity += to->first_identity;
	if (!(profile->options.detail & DETAIL_TASK)) {
		u32 *first =
			vec_at_grown(&merger->identity_of_text,
				     text_id(merger, profile_identity(profile, &context)->comm));

		*first = *first ?: context.identity + 1;
		context.identity = *first - 1;
	}
	return stacks_root(&merger->stacks, intern(&profile->contexts, context));
}

static void add_stacks(struct translation *to)
{
	const struct stack_tree *tree = &to->part->tree;
	struct stacks *stacks = &to->merger->stacks;
	AUTO_FREE u32 *stack_of_node = xcalloc(tree->count, sizeof(u32));
	AUTO_VEC VEC(u32) path = {};

	for (u32 id = 0; id < tree->count; id++) {
		const struct stack_node *node = &tree->nodes[id];

		path.count = 0;
		for (u32 i = 0; i < node->length; i++)
			vec_push(&path, to->frames[tree->frames[node->start + i]]);
		stack_of_node[id] = node->parent == NO_ID
					    ? add_root(to, to->part->contexts.items[node->start])
					    : stacks_extend(stacks, stack_of_node[node->parent],
							    path.items, path.count);
		weight_add(&stacks->nodes.items[stack_of_node[id]].self, stack_tree_self(tree, id));
	}
}

bool merger_add(struct profile_merger *merger, const struct profile *part)
{
	struct profile *profile = merger->profile;
	AUTO_FREE u32 *channels = xcalloc(part->channels.all.count, sizeof(u32));
	AUTO_FREE u32 *frames = xcalloc(part->frames.count, sizeof(u32));
	struct translation to = { merger, part, channels, .frames = frames };
	size_t channel_count = profile->channels.all.count;

	if (merger->recording_count) {
		to.first_identity = (u32)profile->session->tasks.identities.count;
		session_absorb(profile->session, part->session, merger->recording_count);
	} else {
		profile->session = part->session;
		profile->options = part->options;
		profile->truncated = part->truncated;
		profile->channels.is_wall = part->channels.is_wall;
	}
	merger->recording_count++;
	profile->unwound_samples += part->unwound_samples;
	profile->truncated_samples += part->truncated_samples;
	for (size_t id = 0; id < part->channels.all.count; id++)
		channels[id] = add_channel(&to, id);
	for (u32 id = 0; id < part->frames.count; id++)
		frames[id] = add_frame(&to, id);
	add_stacks(&to);
	vec_deinit(&to.objects);
	return part->session == profile->session || profile->channels.all.count > channel_count;
}

void merger_finish(struct profile_merger *merger)
{
	intern_deinit(&merger->frames);
	profile_adopt_stacks(merger->profile, &merger->stacks);
}

void merger_deinit(struct profile_merger *merger)
{
	strings_deinit(&merger->texts);
	intern_deinit(&merger->frames);
	vec_deinit(&merger->object_of_text);
	vec_deinit(&merger->identity_of_text);
	stacks_deinit(&merger->stacks);
}
