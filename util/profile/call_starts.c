#include "util/profile/call_starts.h"

struct code_state {
	/* The starts of this code's row in the class of contexts being searched, if it is wanted.
	 */
	struct call_starts *starts;
	struct open_span open;
};

struct search {
	const struct table_basis *basis;
	const struct stack_tree *tree;
	const struct call_tree_options *options;
	struct code_state *codes;
};

static ALWAYS_INLINE struct code_state *wanted(const struct search *search, u32 frame)
{
	u32 code = search->basis->code_of_frame[frame];

	return code & CODE_HIDDEN || !search->codes[code].starts ? NULL : &search->codes[code];
}

/* A recursive call takes its weight from the frame around it. */
static void add_innermost(const struct stack_tree *tree, struct call_starts *starts,
			  struct call_start start)
{
	for (; starts->enclosing.count; starts->enclosing.count--) {
		struct call_start *outer = &starts->frames.items[*vec_last(&starts->enclosing)];

		if (start.node >= outer->node && start.node < tree->nodes[outer->node].end) {
			outer->weight -= start.weight;
			break;
		}
	}
	vec_push(&starts->enclosing, (u32)starts->frames.count);
	vec_push(&starts->frames, start);
}

static void search_frames(const struct search *search, u32 id)
{
	const struct stack_tree *tree = search->tree;
	const struct stack_node *node = &tree->nodes[id];
	u64 weight = call_weight(search->options, stack_tree_total(tree, id));

	for (u32 offset = 0; offset < node->length; offset++) {
		struct code_state *state = wanted(search, tree->frames[node->start + offset]);

		if (!state)
			continue;
		if (search->options->callee_first) {
			add_innermost(tree, state->starts,
				      (struct call_start){ id, offset, weight });
		} else if (open_span_enter(&state->open, tree, id)) {
			vec_push(&state->starts->frames, { id, offset, weight });
		}
	}
}

static void add_leaf(struct call_starts *starts, u32 node, u64 weight)
{
	vec_push(&starts->leaves,
		 { node, weight + (starts->leaves.count ? vec_last(&starts->leaves)->running_weight
							: 0) });
}

static void search_tree(const struct search *search, u32 root)
{
	const struct stack_tree *tree = search->tree;
	bool children = search->basis->options.children;

	for (u32 id = root + 1; id < tree->nodes[root].end; id++) {
		u64 self = call_weight(search->options, stack_tree_self(tree, id));
		struct code_state *state = self ? wanted(search, stack_tree_leaf(tree, id)) : NULL;

		stack_tree_prefetch(tree, id);
		if (children)
			search_frames(search, id);
		if (state && !search->options->callee_first)
			add_leaf(state->starts, id, self);
		else if (state && !children)
			vec_push(&state->starts->frames, { id, tree->nodes[id].length - 1, self });
	}
}

/* Marks the codes of the rows in one class as wanted, or clears them. Returns whether it has any.
 */
static bool mark_class(struct search *search, u64 context_class, const struct row *rows, u32 count,
		       struct call_starts *starts)
{
	const struct table_basis *basis = search->basis;
	bool any = false;

	for (u32 i = 0; i < count; i++) {
		if (basis->class_of_context[rows[i].context] == context_class) {
			search->codes[basis->code_of_frame[rows[i].frame]].starts =
				starts ? &starts[i] : NULL;
			any = true;
		}
	}
	return any;
}

void call_starts_find(const struct table *table, const struct call_tree_options *options, u32 first,
		      u32 count, struct call_starts *starts)
{
	const struct table_basis *basis = table->basis;
	const struct profile *profile = basis->profile;
	const struct row *rows = table->rows.items + first;
	AUTO_FREE struct code_state *codes = xcalloc(basis->code_count, sizeof(*codes));
	struct search search = { basis, &profile->tree, options, codes };

	vec_for_each(root, &basis->roots) {
		const struct context *context =
			&profile->contexts.items[profile->tree.nodes[root->value].start];

		if (context->channel != table->channels[0] ||
		    !mark_class(&search, root->key, rows, count, starts))
			continue;
		search_tree(&search, (u32)root->value);
		mark_class(&search, root->key, rows, count, NULL);
	}
}

void call_starts_deinit(struct call_starts *starts)
{
	vec_deinit(&starts->frames);
	vec_deinit(&starts->leaves);
	vec_deinit(&starts->enclosing);
}
