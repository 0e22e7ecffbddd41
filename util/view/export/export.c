#include "util/view/export/export.h"

static int compare_trees(const void *left, const void *right)
{
	const struct export_tree *a = left;
	const struct export_tree *b = right;

	return COMPARE(a->channel, b->channel)		   ?:
	       COMPARE(b->weight.period, a->weight.period) ?:
							     COMPARE(a->root, b->root);
}

export_tree_list export_find_trees(const struct export *export)
{
	const struct profile *profile = export->profile;
	const struct stack_node *nodes = profile->tree.nodes;
	export_tree_list trees = {};

	for (u32 root = 0; root < profile->tree.count; root = nodes[root].end) {
		const struct context *context = &profile->contexts.items[nodes[root].start];
		struct weight weight = {};

		if (export->channel != NO_ID && export->channel != context->channel)
			continue;
		for (u32 node = root + 1; node < nodes[root].end; node++)
			if (profile_keeps_stack(profile, node))
				weight_add(&weight, stack_tree_self(&profile->tree, node));
		if (weight.samples)
			vec_push(&trees,
				 { root, context, profile_identity(profile, context),
				   &profile->channels.all.items[context->channel], weight });
	}
	vec_sort(&trees, compare_trees);
	return trees;
}

char *export_tree_name(const export_tree_list *trees, const struct export_tree *tree)
{
	if (trees->items->channel == vec_last(trees)->channel)
		return xstrdup(tree->identity->comm);
	return xasprintf("%s [%s]", tree->identity->comm, tree->channel->name);
}

bool export_next_stack(const struct export *export, u32 root, struct export_stack *stack)
{
	const struct stack_tree *tree = &export->profile->tree;

	stack->shared = stack->frames.count;
	for (u32 id = (stack->path.count ? *vec_last(&stack->path) : root) + 1;
	     id < tree->nodes[root].end; id++) {
		const struct stack_node *node = &tree->nodes[id];

		stack_tree_prefetch(tree, id);
		while (stack->path.count && *vec_last(&stack->path) != node->parent)
			stack->frames.count -=
				tree->nodes[stack->path.items[--stack->path.count]].length;
		stack->shared = MIN(stack->shared, stack->frames.count);
		vec_push(&stack->path, id);
		for (u32 i = 0; i < node->length; i++)
			vec_push(&stack->frames, tree->frames[node->start + i]);
		if (profile_keeps_stack(export->profile, id)) {
			stack->weight = stack_tree_self(tree, id);
			return true;
		}
	}
	vec_deinit(&stack->frames);
	vec_deinit(&stack->path);
	return false;
}
