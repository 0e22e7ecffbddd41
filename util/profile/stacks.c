#include "util/profile/stacks.h"

#define KEY_SIZE offsetof(struct stack, start)

/* Leaves room for a split and an addition, so that the slot stays where it is. */
static ALWAYS_INLINE struct intern_slot *find_slot(struct stacks *stacks, u32 parent, u32 frame)
{
	const u32 key[] = { parent, frame };

	if (UNLIKELY(stacks->nodes.count + 2 >= stacks->index.limit))
		intern_index_grow(&stacks->index);
	return intern_probe(&stacks->index, stacks->nodes.items, sizeof(struct stack), key,
			    KEY_SIZE);
}

static void fill_slot(const struct stacks *stacks, struct intern_slot *slot, u32 id)
{
	*slot = (struct intern_slot){ hash_words(&stacks->nodes.items[id], KEY_SIZE), id + 1 };
}

static u32 add_node(struct stacks *stacks, struct intern_slot *slot, struct stack node)
{
	u32 id = (u32)stacks->nodes.count;

	vec_push(&stacks->nodes, node);
	fill_slot(stacks, slot, id);
	return id;
}

static u32 add_leaf(struct stacks *stacks, struct intern_slot *slot, u32 parent, const u32 *frames,
		    size_t count)
{
	size_t start = stacks->frames.count;

	xcheck(start + count <= UINT32_MAX ? stacks : NULL);
	vec_reserve(&stacks->frames, start + count);
	memcpy(stacks->frames.items + start, frames, count * sizeof(*frames));
	stacks->frames.count += count;
	return add_node(stacks, slot,
			(struct stack){ .parent = parent,
					.first_frame = frames[0],
					.start = (u32)start,
					.length = (u32)count });
}

/* Moves a node's first `length` frames into a new parent. The node keeps its id and children. */
static u32 split_node(struct stacks *stacks, struct intern_slot *slot, u32 length)
{
	u32 id = slot->id_plus_1 - 1;
	struct stack upper = stacks->nodes.items[id];

	upper.length = length;
	upper.self = (struct weight){};

	u32 upper_id = add_node(stacks, slot, upper);
	u32 next_frame = stacks->frames.items[upper.start + length];
	struct intern_slot *lower_slot = find_slot(stacks, upper_id, next_frame);
	struct stack *lower = &stacks->nodes.items[id];

	lower->parent = upper_id;
	lower->first_frame = next_frame;
	lower->start += length;
	lower->length -= length;
	fill_slot(stacks, lower_slot, id);
	return upper_id;
}

u32 stacks_root(struct stacks *stacks, u32 tag)
{
	struct intern_slot *slot = find_slot(stacks, NO_ID, tag);

	return slot->id_plus_1
		       ? slot->id_plus_1 - 1
		       : add_node(stacks, slot,
				  (struct stack){
					  .parent = NO_ID, .first_frame = tag, .start = tag });
}

u32 stacks_extend(struct stacks *stacks, u32 stack, const u32 *frames, size_t count)
{
	while (count) {
		struct intern_slot *slot = find_slot(stacks, stack, frames[0]);

		if (!slot->id_plus_1)
			return add_leaf(stacks, slot, stack, frames, count);

		const struct stack *node = &stacks->nodes.items[slot->id_plus_1 - 1];
		size_t common = frames_in_common(frames, stacks->frames.items + node->start, 1,
						 MIN(count, node->length));

		stack = common == node->length ? slot->id_plus_1 - 1
					       : split_node(stacks, slot, (u32)common);
		frames += common;
		count -= common;
	}
	return stack;
}

u32 stacks_extend_like(struct stacks *stacks, struct stack_memo *memo, u32 root, const u32 *frames,
		       size_t count)
{
	size_t depth = memo->frames.count;
	size_t common = memo->root == root
				? frames_in_common(frames, memo->frames.items, 0, MIN(count, depth))
				: 0;
	u32 stack = common ? memo->stack : root;

	for (depth = common ? depth : 0; depth > common; stack = stacks->nodes.items[stack].parent)
		depth -= stacks->nodes.items[stack].length;
	vec_reserve(&memo->frames, count + 1);
	memcpy(memo->frames.items + common, frames + common, (count - common) * sizeof(*frames));
	memo->frames.count = count;
	memo->root = root;
	memo->stack = stacks_extend(stacks, stack, frames + depth, count - depth);
	return memo->stack;
}

void stacks_replace_frames(struct stacks *stacks, struct frame_runs runs)
{
	typeof(stacks->frames) replaced = {};

	intern_freeze(stacks);
	vec_reserve(&replaced, stacks->frames.count);
	vec_for_each(node, &stacks->nodes) {
		size_t start = replaced.count;

		if (!node->length)
			continue;
		node->first_frame = runs.frames.items[runs.of_old_frame[node->first_frame].start];
		for (u32 i = 0; i < node->length; i++) {
			struct frame_run run =
				runs.of_old_frame[stacks->frames.items[node->start + i]];

			for (u32 step = 0; step < run.length; step++)
				vec_push(&replaced, runs.frames.items[run.start + step]);
		}
		xcheck(replaced.count <= UINT32_MAX ? stacks : NULL);
		node->start = (u32)start;
		node->length = (u32)(replaced.count - start);
	}
	vec_deinit(&stacks->frames);
	stacks->frames = replaced;
	free(runs.of_old_frame);
	vec_deinit(&runs.frames);
}

void stacks_deinit(struct stacks *stacks)
{
	intern_freeze(stacks);
	vec_deinit(&stacks->nodes);
	vec_deinit(&stacks->frames);
}
