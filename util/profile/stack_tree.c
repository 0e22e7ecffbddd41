/*
 * Stacks that differ only in addresses within the same functions become one. They are merged from
 * the root down, which needs no look-ups and yields the nodes in preorder.
 */
#include "util/profile/stack_tree.h"

#include "util/base/sort.h"

#define PLACE_DISTANCE 12

struct merger {
	const struct stack *stacks;
	const u32 *frames;
	/* List 0 is the roots, and list 1 + id a stack's children. Each ends where the next starts.
	 */
	u32 *list_starts;
	struct child {
		u32 id;
		u32 first_frame;
	} * children;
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

	const u32 *bounds = merger->list_starts + (place >> 32) + 1;

	for (const struct child *child = merger->children + bounds[0];
	     child < merger->children + bounds[1]; child++)
		vec_push(&merger->places, { child->first_frame, (u64)child->id << 32 });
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

static void prefetch_place(const struct merger *merger, u64 place)
{
	__builtin_prefetch(place_stack(merger, place));
	__builtin_prefetch(&merger->list_starts[(place >> 32) + 1]);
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
			prefetch_place(merger,
				       places[MIN(end + PLACE_DISTANCE, onward_end - 1)].value);
		node = (struct stack_node){ .parent = id,
					    .start = place_index(merger, places[first].value),
					    .length = shared_length(merger, first, end) };
		merge_places(merger, node, first, end);
	}
	merger->places.count = onward;
	merger->nodes.items[id].end = (u32)merger->nodes.count;
}

/* A root's parent is NO_ID, so its list is 0. */
static void list_children(struct merger *merger, u32 count)
{
	u32 *starts = merger->list_starts = xcalloc((size_t)count + 3, sizeof(*starts));
	const struct stack *stacks = merger->stacks;

	merger->children = xreallocarray(NULL, count, sizeof(*merger->children));
	for (u32 id = 0; id < count; id++)
		starts[stacks[id].parent + 3]++;
	for (u32 list = 0; list < count; list++)
		starts[list + 3] += starts[list + 2];
	for (u32 id = 0; id < count; id++)
		merger->children[starts[stacks[id].parent + 2]++] =
			(struct child){ id, stacks[id].first_frame };
}

void stack_tree_init(struct stack_tree *tree, struct stacks *stacks, struct frame_runs runs,
		     const bool *wanted_tags, u32 *node_of_stack)
{
	stacks_replace_frames(stacks, runs);

	struct merger merger = { .stacks = stacks->nodes.items,
				 .frames = stacks->frames.items,
				 .node_of_stack = node_of_stack };

	list_children(&merger, (u32)stacks->nodes.count);
	if (node_of_stack)
		memset(node_of_stack, 0xff, stacks->nodes.count * sizeof(*node_of_stack));
	for (u32 i = 0; i < merger.list_starts[1]; i++) {
		u32 id = merger.children[i].id;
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
	free(merger.list_starts);
	free(merger.children);
	stacks_deinit(stacks);
}

void stack_tree_deinit(struct stack_tree *tree)
{
	free(tree->nodes);
	free(tree->frames);
}
