/*
 * Stacks that differ only in addresses within the same functions become one. They are merged from
 * the root down, which needs no look-ups and yields the nodes in preorder.
 */
#include "util/profile/stack_tree.h"

#include "util/base/sort.h"

struct merger {
	const struct stack *stacks;
	const u32 *frames;
	/* A stack of lists of places: each the frame at a place, with its stack and offset. */
	VEC(struct sort_item) places;
	VEC(struct stack_node) nodes;
	struct weight sum;
	u32 *node_of_stack;
};

static const struct stack *place_stack(const struct merger *merger, u64 place)
{
	return &merger->stacks[place >> 32];
}

static u32 place_index(const struct merger *merger, u64 place)
{
	return place_stack(merger, place)->start + (u32)place;
}

static u32 place_left(const struct merger *merger, u64 place)
{
	return place_stack(merger, place)->length - (u32)place;
}

/* Lists where the stacks through a place go on. Those that end there add their weight. */
static void push_onward(struct merger *merger, u64 place)
{
	const struct stack *stack = place_stack(merger, place);

	if (place_left(merger, place)) {
		vec_push(&merger->places, { merger->frames[place_index(merger, place)], place });
		return;
	}
	weight_add(&merger->sum, stack->self);
	if (merger->node_of_stack)
		merger->node_of_stack[place >> 32] = (u32)merger->nodes.count - 1;
	for (u32 id = stack->first_child; id != NO_ID; id = merger->stacks[id].next_sibling) {
		const struct stack *child = &merger->stacks[id];

		__builtin_prefetch(
			&merger->stacks[child->first_child == NO_ID ? id : child->first_child]);
		vec_push(&merger->places, { merger->frames[child->start], (u64)id << 32 });
	}
}

/* How many frames the places from `first` up to `end` have in common. */
static u32 shared_length(const struct merger *merger, size_t first, size_t end)
{
	const struct sort_item *places = merger->places.items;
	const u32 *frames = merger->frames + place_index(merger, places[first].value);
	size_t length = place_left(merger, places[first].value);

	for (size_t i = first + 1; i < end && length > 1; i++)
		length = frames_in_common(frames,
					  merger->frames + place_index(merger, places[i].value), 1,
					  MIN(length, place_left(merger, places[i].value)));
	return (u32)length;
}

/* Adds one node for the places from `first` up to `end`, and then all that lies below them. */
static void merge_places(struct merger *merger, struct stack_node node, size_t first, size_t end)
{
	u32 id = (u32)merger->nodes.count;
	size_t onward = merger->places.count;

	node.before = merger->sum;
	vec_push(&merger->nodes, node);
	for (size_t i = first; i < end; i++)
		push_onward(merger, merger->places.items[i].value + node.length);

	size_t onward_end = merger->places.count;

	sort_by_key(merger->places.items + onward, onward_end - onward);
	for (first = end = onward; first < onward_end; first = end) {
		const struct sort_item *places = merger->places.items;

		for (; end < onward_end && places[end].key == places[first].key; end++)
			__builtin_prefetch(
				place_stack(merger, places[MIN(end + 8, onward_end - 1)].value));
		node = (struct stack_node){ .parent = id,
					    .start = place_index(merger, places[first].value),
					    .length = shared_length(merger, first, end) };
		merge_places(merger, node, first, end);
	}
	merger->places.count = onward;
	merger->nodes.items[id].end = (u32)merger->nodes.count;
}

void stack_tree_init(struct stack_tree *tree, struct stacks *stacks, struct frame_runs runs,
		     const bool *wanted_tags, u32 *node_of_stack)
{
	u32 first_root = stacks_link(stacks);

	stacks_replace_frames(stacks, runs);

	struct merger merger = { .stacks = stacks->nodes.items,
				 .frames = stacks->frames.items,
				 .node_of_stack = node_of_stack };

	if (node_of_stack)
		memset(node_of_stack, 0xff, stacks->nodes.count * sizeof(*node_of_stack));

	for (u32 id = first_root; id != NO_ID; id = merger.stacks[id].next_sibling) {
		u32 tag = merger.stacks[id].start;

		merger.places.count = 0;
		vec_push(&merger.places, { .value = (u64)id << 32 });
		if (wanted_tags[tag])
			merge_places(&merger, (struct stack_node){ .parent = NO_ID, .start = tag },
				     0, 1);
	}
	vec_push(&merger.nodes, { .parent = NO_ID, .before = merger.sum });
	*tree = (struct stack_tree){ merger.nodes.items, (u32)merger.nodes.count - 1,
				     TAKE(stacks->frames.items) };
	vec_deinit(&merger.places);
	stacks_deinit(stacks);
}

void stack_tree_deinit(struct stack_tree *tree)
{
	free(tree->nodes);
	free(tree->frames);
}
