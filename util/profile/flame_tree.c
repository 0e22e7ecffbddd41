#include "util/profile/flame_tree.h"

/* Stacks on their way through the stack tree, at one frame. At a root, the thread's name. */
struct walker {
	u64 weight;
	u32 node;
	u32 offset;
	/* When inverted: the node at which the stack ends. */
	u32 origin;
	u32 name : 31;
	u32 side : 1;
};

/* A node that is yet to be added, with the walkers that are at its frame. */
struct sprout {
	struct flame_node node;
	const struct flame_name *name;
	size_t count;
	struct walker *walkers;
};

struct grower {
	struct flame_tree *tree;
	const struct flame_names *names;
	const struct flame_tree_options *options;
	/* The walkers that go on from the newest node. */
	VEC(struct walker) onward;
	/* Those by name, and for each name 1 + its place among them, or 0. */
	VEC(struct sprout) groups;
	u32 *group_of_name;
	/* The last is next. */
	VEC(struct sprout) pending;
};

static const struct stack_tree *side_stacks(const struct grower *grower, u32 side)
{
	return &grower->names->sides[side].profile->tree;
}

static void send_on(struct grower *grower, struct walker walker, u32 node, u32 offset)
{
	const struct stack_tree *stacks = side_stacks(grower, walker.side);
	const struct stack_node *at = &stacks->nodes[node];
	const struct flame_names *names = grower->names;

	walker.node = node;
	walker.offset = offset;
	walker.name = at->length ? names->of_frame[walker.side][stacks->frames[at->start + offset]]
				 : names->of_context[walker.side][at->start];
	vec_push(&grower->onward, walker);
}

static void step_to_callees(struct grower *grower, struct walker walker, u32 id)
{
	const struct stack_tree *stacks = side_stacks(grower, walker.side);
	const struct stack_node *node = &stacks->nodes[walker.node];

	if (walker.offset + 1 < node->length) {
		send_on(grower, walker, walker.node, walker.offset + 1);
		return;
	}
	grower->tree->node_of_stack[walker.side][walker.node] = id;
	for (u32 child = walker.node + 1; child < node->end; child = stacks->nodes[child].end) {
		walker.weight =
			flame_period(grower->names, walker.side, child, stacks->nodes[child].end);
		if (walker.weight)
			send_on(grower, walker, child, 0);
	}
}

static void step_to_caller(struct grower *grower, struct walker walker, u32 id)
{
	const struct stack_node *nodes = side_stacks(grower, walker.side)->nodes;
	u32 parent = nodes[walker.node].parent;

	if (walker.offset)
		send_on(grower, walker, walker.node, walker.offset - 1);
	else if (nodes[parent].length)
		send_on(grower, walker, parent, nodes[parent].length - 1);
	else
		grower->tree->node_of_stack[walker.side][walker.origin] = id;
}

static void stop_walker(struct grower *grower, struct walker walker, u32 id)
{
	bool inverted = grower->options->inverted;
	u32 first = inverted ? walker.origin : walker.node;
	u32 end = inverted ? first + 1 : side_stacks(grower, walker.side)->nodes[first].end;

	while (first < end)
		grower->tree->node_of_stack[walker.side][first++] = id;
}

static void start_at_leaves(struct grower *grower, u32 side, u32 root)
{
	const struct stack_tree *stacks = side_stacks(grower, side);

	for (u32 id = root + 1; id < stacks->nodes[root].end; id++) {
		struct walker walker = { flame_period(grower->names, side, id, id + 1),
					 .origin = id, .side = side };

		stack_tree_prefetch(stacks, id);
		if (walker.weight)
			send_on(grower, walker, id, stacks->nodes[id].length - 1);
	}
}

static void start_side(struct grower *grower, u32 side)
{
	const struct stack_tree *stacks = side_stacks(grower, side);
	const bool *wanted = grower->options->wanted_contexts;

	grower->tree->node_of_stack[side] = xcalloc(stacks->count, sizeof(u32));
	for (u32 root = 0; root < stacks->count; root = stacks->nodes[root].end) {
		u32 context = stacks->nodes[root].start;
		struct walker walker = { flame_period(grower->names, side, root,
						      stacks->nodes[root].end),
					 root, .side = side };

		if (!walker.weight || (wanted && !wanted[context]))
			continue;
		grower->tree->nodes.items[0].total[side] += walker.weight;
		if (grower->options->inverted)
			start_at_leaves(grower, side, root);
		else if (grower->options->thread_names)
			send_on(grower, walker, root, 0);
		else
			step_to_callees(grower, walker, 0);
	}
}

static bool is_thin(const struct grower *grower, const struct flame_node *node)
{
	const struct flame_node *root = grower->tree->nodes.items;

	for (u32 side = 0; side < FLAME_MAX_SIDES; side++)
		if (node->total[side] &&
		    (double)node->total[side] >=
			    grower->options->min_share * (double)root->total[side])
			return false;
	return true;
}

static struct sprout *find_group(struct grower *grower, u32 name)
{
	u32 *place = &grower->group_of_name[name];

	if (!*place) {
		vec_push(&grower->groups,
			 { .node.name = name, .name = &grower->names->all.items[name] });
		*place = (u32)grower->groups.count;
	}
	return &grower->groups.items[*place - 1];
}

static void count_walker(struct sprout *group, const struct walker *walker)
{
	group->node.total[walker->side] += walker->weight;
	group->count++;
}

/* Backwards, since the last of the pending nodes is added first. */
static int compare_groups(const void *left, const void *right)
{
	const struct flame_name *a = ((const struct sprout *)right)->name;
	const struct flame_name *b = ((const struct sprout *)left)->name;

	return COMPARE(a->kind == FLAME_THIN, b->kind == FLAME_THIN) ?: strcmp(a->text, b->text) ?:
	       COMPARE(a->kind, b->kind) ?: strcmp(a->object, b->object);
}

/* Turns the onward walkers into the pending children of a node. */
static void fork_walkers(struct grower *grower, u32 parent)
{
	vec_for_each(walker, &grower->onward)
		count_walker(find_group(grower, walker->name), walker);
	vec_for_each(walker, &grower->onward) {
		if (!is_thin(grower, &find_group(grower, walker->name)->node))
			continue;
		walker->name = FLAME_NAME_THIN;
		count_walker(find_group(grower, FLAME_NAME_THIN), walker);
	}
	vec_for_each(walker, &grower->onward) {
		struct sprout *group = find_group(grower, walker->name);

		if (!group->walkers) {
			group->walkers = xreallocarray(NULL, group->count, sizeof(*walker));
			group->count = 0;
		}
		group->walkers[group->count++] = *walker;
	}

	size_t first = grower->pending.count;

	vec_for_each(group, &grower->groups) {
		grower->group_of_name[group->node.name] = 0;
		group->node.parent = parent;
		group->node.depth = grower->tree->nodes.items[parent].depth + 1;
		if (group->walkers)
			vec_push(&grower->pending, *group);
	}
	if (grower->pending.count > first + 1)
		qsort(grower->pending.items + first, grower->pending.count - first,
		      sizeof(struct sprout), compare_groups);
	grower->groups.count = grower->onward.count = 0;
}

static void add_node(struct grower *grower, struct sprout next)
{
	u32 id = (u32)grower->tree->nodes.count;

	vec_push(&grower->tree->nodes, next.node);
	for (size_t i = 0; i < next.count; i++)
		if (next.node.name == FLAME_NAME_THIN)
			stop_walker(grower, next.walkers[i], id);
		else if (grower->options->inverted)
			step_to_caller(grower, next.walkers[i], id);
		else
			step_to_callees(grower, next.walkers[i], id);
	free(next.walkers);
	fork_walkers(grower, id);
}

void flame_tree_init(struct flame_tree *tree, const struct flame_names *names,
		     const struct flame_tree_options *options)
{
	AUTO_FREE u32 *group_of_name = xcalloc(names->all.count, sizeof(u32));
	struct grower grower = { tree, names, options, .group_of_name = group_of_name };

	*tree = (struct flame_tree){};
	vec_push(&tree->nodes, { .name = FLAME_NAME_ALL, .parent = NO_ID });
	for (u32 side = 0; side < names->side_count; side++)
		start_side(&grower, side);
	fork_walkers(&grower, 0);
	while (grower.pending.count)
		add_node(&grower, grower.pending.items[--grower.pending.count]);
	for (u32 id = (u32)tree->nodes.count; id--;) {
		struct flame_node *node = &tree->nodes.items[id];

		node->end = MAX(node->end, id + 1);
		if (id && !tree->nodes.items[node->parent].end)
			tree->nodes.items[node->parent].end = node->end;
	}
	vec_deinit(&grower.onward);
	vec_deinit(&grower.groups);
	vec_deinit(&grower.pending);
}

void flame_tree_deinit(struct flame_tree *tree)
{
	vec_deinit(&tree->nodes);
	for (u32 side = 0; side < FLAME_MAX_SIDES; side++)
		free(tree->node_of_stack[side]);
}
