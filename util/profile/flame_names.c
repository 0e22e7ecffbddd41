#include "util/profile/flame_names.h"

#include "util/base/text.h"
#include "util/task/activity.h"

struct name_key {
	u32 text;
	u32 object;
	u32 kind;
};

struct namer {
	struct flame_names *names;
	INTERN(struct name_key) keys;
};

static u32 find_name(struct namer *namer, const char *text, const char *object,
		     enum flame_kind kind)
{
	struct flame_names *names = namer->names;
	u32 text_id = strings_intern(&names->texts, text);
	u32 object_id = strings_intern(&names->texts, object);
	u32 id = intern(&namer->keys, { text_id, names->side_count > 1 ? 0 : object_id, kind });

	if (id == names->all.count)
		vec_push(&names->all, { strings_text(&names->texts, text_id),
					strings_text(&names->texts, object_id), kind });
	return id;
}

static enum flame_kind frame_kind(const struct frame *frame)
{
	if (frame->is_inlined)
		return FLAME_INLINED;
	if (frame->cpumode == PERF_RECORD_MISC_KERNEL ||
	    frame->cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
		return FLAME_KERNEL;
	return frame->object && frame->object->spec.kind == OBJECT_JIT ? FLAME_JIT : FLAME_USER;
}

static u32 name_frame(struct namer *namer, const struct profile *profile, const struct frame *frame,
		      bool is_blocked)
{
	enum flame_kind kind = is_blocked ? FLAME_BLOCKED : frame_kind(frame);

	if (!frame->object)
		return find_name(namer, "[unknown]", "", kind);
	if (frame->object == profile->truncated)
		return find_name(namer, TRUNCATED_NAME, "", FLAME_TRUNCATED);
	if (object_is_marker(frame->object))
		return find_name(namer, frame->object->spec.path, "",
				 state_of_marker(frame->object->spec.path) == STATE_RUNNING ||
						 !strcmp(frame->object->spec.path, UNSAMPLED_NAME)
					 ? FLAME_THREAD
					 : FLAME_BLOCKED);

	/* Each process has its own JIT object, but they run the same functions. */
	const char *object =
		frame->object->spec.kind == OBJECT_JIT ? "[JIT]" : frame->object->short_name;
	AUTO_FREE char *bracketed =
		frame->name || *object == '[' ? NULL : xasprintf("[%s]", object);

	return find_name(namer, frame->name ?: bracketed ?: object, object, kind);
}

static void name_side(struct namer *namer, u32 side)
{
	struct flame_names *names = namer->names;
	const struct profile *profile = names->sides[side].profile;
	const char *event = profile->channels.all.items[names->sides[side].channel].name;
	bool is_blocked =
		strcspn(event, ":/") == strlen(BLOCKED_EVENT) && starts_with(event, BLOCKED_EVENT);

	names->of_frame[side] = xcalloc(profile->frames.count, sizeof(u32));
	names->of_context[side] = xcalloc(profile->contexts.count, sizeof(u32));
	for (size_t id = 0; id < profile->frames.count; id++)
		names->of_frame[side][id] =
			name_frame(namer, profile, &profile->frames.items[id], is_blocked);
	for (size_t id = 0; id < profile->contexts.count; id++)
		names->of_context[side][id] = find_name(
			namer, profile_identity(profile, &profile->contexts.items[id])->comm, "",
			FLAME_THREAD);
}

static u64 *sum_periods(struct flame_side side)
{
	const struct profile *profile = side.profile;
	const struct stack_tree *tree = &profile->tree;
	u64 *before = xcalloc(tree->count + 1, sizeof(*before));
	bool is_wanted = false;

	for (u32 id = 0; id < tree->count; id++) {
		if (tree->nodes[id].parent == NO_ID)
			is_wanted = profile->contexts.items[tree->nodes[id].start].channel ==
				    side.channel;

		bool is_kept = is_wanted && profile_keeps_stack(profile, id);

		before[id + 1] = before[id] + (is_kept ? stack_tree_self(tree, id).period : 0);
	}
	return before;
}

/* A renamed program renames its threads. The busiest name that went becomes the one that came. */
static void match_renamed_thread(struct flame_names *names)
{
	AUTO_FREE u64(*periods)[FLAME_MAX_SIDES] = xcalloc(names->all.count, sizeof(*periods));
	u32 busiest[FLAME_MAX_SIDES] = { FLAME_NAME_ALL, FLAME_NAME_ALL };

	for (u32 side = 0; side < FLAME_MAX_SIDES; side++) {
		const struct stack_tree *tree = &names->sides[side].profile->tree;

		for (u32 root = 0; root < tree->count; root = tree->nodes[root].end)
			periods[names->of_context[side][tree->nodes[root].start]][side] +=
				stack_tree_total(tree, root).period;
	}
	for (u32 id = 0; id < names->all.count; id++)
		for (u32 side = 0; side < FLAME_MAX_SIDES; side++)
			if (!periods[id][!side] && periods[id][side] > periods[busiest[side]][side])
				busiest[side] = id;
	if (busiest[0] == FLAME_NAME_ALL || busiest[1] == FLAME_NAME_ALL)
		return;
	for (size_t id = 0; id < names->sides[0].profile->contexts.count; id++)
		if (names->of_context[0][id] == busiest[0])
			names->of_context[0][id] = busiest[1];
}

void flame_names_init(struct flame_names *names, const struct flame_side *sides, u32 side_count)
{
	struct namer namer = { .names = names };

	*names = (struct flame_names){ .side_count = side_count };
	/* No thread can be mistaken for the root, whatever it is called. */
	intern(&namer.keys, { NO_ID, NO_ID, FLAME_THREAD });
	vec_push(&names->all, { "all", "", FLAME_THREAD });
	find_name(&namer, "[thin frames]", "", FLAME_THIN);
	for (u32 side = 0; side < side_count; side++) {
		names->sides[side] = sides[side];
		name_side(&namer, side);
		names->before[side] = sum_periods(sides[side]);
	}
	if (side_count == FLAME_MAX_SIDES)
		match_renamed_thread(names);
	intern_deinit(&namer.keys);
}

void flame_names_deinit(struct flame_names *names)
{
	for (u32 side = 0; side < names->side_count; side++) {
		free(names->of_frame[side]);
		free(names->of_context[side]);
		free(names->before[side]);
	}
	vec_deinit(&names->all);
	strings_deinit(&names->texts);
}
