#include "util/profile/call_starts.h"

struct code_state {
	/* The starts of this code's row in the class of contexts being searched, if wanted. */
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

/* For the samples that end at a node: its last frame, or with `from_row` its function. */
static struct call_start start_of_own(const struct search *search, u32 id, u64 weight)
{
	const struct stack_tree *tree = search->tree;
	const struct frame *frames = search->basis->profile->frames.items;

	for (;; id = tree->nodes[id].parent)
		for (u32 offset = tree->nodes[id].length; offset--;)
			if (!search->options->from_row ||
			    !frames[tree->frames[tree->nodes[id].start + offset]].is_inlined)
				return (struct call_start){ id, offset, weight };
}

static void search_tree(const struct search *search, u32 root)
{
	const struct stack_tree *tree = search->tree;
	bool children = search->basis->options.children;

	for (u32 id = root + 1; id < tree->nodes[root].end; id++) {
		u64 self = call_weight(search->options, stack_tree_self(tree, id));
		struct code_state *state =
			self ? wanted(search, table_own_frame(search->basis, id)) : NULL;

		stack_tree_prefetch(tree, id);
		if (children)
			search_frames(search, id);
		if (state && !search->options->callee_first && !search->options->from_row)
			add_leaf(state->starts, id, self);
		else if (state && !children)
			vec_push(&state->starts->frames, start_of_own(search, id, self));
	}
}

/* Searches the trees of one class, which start at `root`, and returns the root after them. */
static const struct sort_item *search_class(const struct search *search, u32 channel,
					    const struct sort_item *root, u64 context_class)
{
	const struct table_basis *basis = search->basis;
	const struct context *contexts = basis->profile->contexts.items;

	for (; root <= vec_last(&basis->roots) && root->key <= context_class; root++)
		if (root->key == context_class &&
		    contexts[search->tree->nodes[root->value].start].channel == channel)
			search_tree(search, (u32)root->value);
	return root;
}

void call_starts_find(const struct table *table, const struct call_tree_options *options, u32 first,
		      u32 count, struct call_starts *starts)
{
	const struct table_basis *basis = table->basis;
	const struct row *rows = table->rows.items + first;
	const struct sort_item *root = basis->roots.items;
	AUTO_FREE struct code_state *codes = xcalloc(basis->profile->frames.count, sizeof(*codes));
	AUTO_FREE struct sort_item *by_class = xreallocarray(NULL, count, sizeof(*by_class));
	struct search search = { basis, &basis->profile->tree, options, codes };

	for (u32 i = 0; i < count; i++)
		by_class[i] = (struct sort_item){ basis->class_of_context[rows[i].context], i };
	sort_by_key(by_class, count);
	for (u32 i = 0, end = 0; i < count;) {
		for (; end < count && by_class[end].key == by_class[i].key; end++)
			codes[basis->code_of_frame[rows[by_class[end].value].frame]].starts =
				&starts[by_class[end].value];
		root = search_class(&search, table->channels[0], root, by_class[i].key);
		for (; i < end; i++)
			codes[basis->code_of_frame[rows[by_class[i].value].frame]].starts = NULL;
	}
}

void call_starts_deinit(struct call_starts *starts)
{
	vec_deinit(&starts->frames);
	vec_deinit(&starts->leaves);
	vec_deinit(&starts->enclosing);
}
