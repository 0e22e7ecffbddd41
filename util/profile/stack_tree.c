#include "util/profile/stack_tree.h"

struct links {
	u32 first_child;
	u32 next_sibling;
};

/* Children keep the order of their ids. The roots are the children of one extra entry. */
static struct links *link_children(const struct stacks *stacks)
{
	size_t count = stacks->nodes.count;
	struct links *links = xreallocarray(NULL, count + 1, sizeof(*links));

	memset(links, 0xff, (count + 1) * sizeof(*links));
	for (size_t id = count; id--;) {
		struct links *parent = &links[MIN(stacks->nodes.items[id].parent, count)];

		links[id].next_sibling = parent->first_child;
		parent->first_child = (u32)id;
	}
	return links;
}

void stack_tree_init(struct stack_tree *tree, struct stacks *stacks)
{
	stacks_freeze(stacks);

	AUTO_FREE struct links *links = link_children(stacks);
	struct stack_node *nodes = xreallocarray(NULL, stacks->nodes.count + 1, sizeof(*nodes));
	struct weight sum = {};
	u32 count = 0;
	u32 parent = NO_ID;

	for (u32 id = links[stacks->nodes.count].first_child; id != NO_ID;) {
		const struct stack *stack = &stacks->nodes.items[id];

		/* Until a node's descendants are in place, `end` holds the id of its next sibling.
		 */
		nodes[count] =
			(struct stack_node){ parent, links[id].next_sibling,
					     stack->length ? stack->start : stack->first_frame,
					     stack->length, sum };
		weight_add(&sum, stack->self);
		parent = count++;
		for (id = links[id].first_child; id == NO_ID && parent != NO_ID;
		     parent = nodes[parent].parent) {
			id = nodes[parent].end;
			nodes[parent].end = count;
		}
	}
	nodes[count] = (struct stack_node){ .parent = NO_ID, .before = sum };
	*tree = (struct stack_tree){ nodes, count, TAKE(stacks->frames.items) };
	stacks_deinit(stacks);
}

void stack_tree_deinit(struct stack_tree *tree)
{
	free(tree->nodes);
	free(tree->frames);
}
