#include "util/profile/reshape.h"

/* What a frame is to the options. */
enum {
	IS_KNOWN = 1 << 0,
	IS_PARENT = 1 << 1,
	ENDS_STACK = 1 << 2,
	IS_HIDDEN = 1 << 3,
	PASSES_FILTER = 1 << 4,
};

/* The new stack, as far as the end of an old node. */
struct trail {
	u32 context;
	u32 depth;
	/* As in struct context. */
	u32 parent;
	/* The traits of all its frames together, and those of the last that is not inlined. */
	u8 any;
	u8 own;
};

struct reshaper {
	struct profile *profile;
	const struct reshape_options *options;
	bool children;
	/* By frame. */
	u8 *traits;
	VEC(u32) path;
	struct stacks stacks;
	struct stack_memo memo;
};

static void pattern_destroy(regex_t *pattern)
{
	if (pattern)
		regfree(pattern);
	free(pattern);
}

struct error *option_set_pattern(void *field, const char *arg)
{
	AUTO_FREE regex_t *pattern = xmalloc(sizeof(*pattern));
	int code = regcomp(pattern, arg, REG_EXTENDED | REG_NOSUB);
	char reason[100];

	if (code) {
		regerror(code, pattern, reason, sizeof(reason));
		return error_usage("'%s' is not a regular expression: %s", arg, reason);
	}
	pattern_destroy(*(regex_t **)field);
	*(regex_t **)field = TAKE(pattern);
	return NULL;
}

void reshape_options_deinit(struct reshape_options *options)
{
	pattern_destroy(options->parent);
	pattern_destroy(options->ignored_callees_of);
}

u32 reshape_detail(const struct reshape_options *options)
{
	if (options->parent || options->ignored_callees_of)
		return DETAIL_SYMBOL | DETAIL_CHAIN;
	return options->hide_unresolved ? DETAIL_SYMBOL : 0;
}

static bool matches(const regex_t *pattern, const struct frame *frame)
{
	return pattern && frame->name && !regexec(pattern, frame->name, 0, NULL, 0);
}

static u8 find_traits(const struct reshaper *reshaper, const struct frame *frame)
{
	const struct reshape_options *options = reshaper->options;
	bool passes =
		filter_keeps_code(reshaper->profile->options.filter, frame->object, frame->name);

	return IS_KNOWN | (matches(options->parent, frame) ? IS_PARENT : 0) |
	       (matches(options->ignored_callees_of, frame) ? ENDS_STACK : 0) |
	       (options->hide_unresolved && frame->is_unnamed ? IS_HIDDEN : 0) |
	       (passes ? PASSES_FILTER : 0);
}

static void follow_node(struct reshaper *reshaper, const struct stack_node *node,
			struct trail *trail)
{
	const struct profile *profile = reshaper->profile;

	reshaper->path.count = trail->depth;
	for (u32 i = 0; i < node->length && !(trail->any & ENDS_STACK); i++) {
		u32 id = profile->tree.frames[node->start + i];
		const struct frame *frame = &profile->frames.items[id];
		u8 traits = reshaper->traits[id] ?: find_traits(reshaper, frame);

		reshaper->traits[id] = traits;
		trail->any |= traits;
		if (!frame->is_inlined)
			trail->own = traits;
		if (traits & IS_PARENT)
			trail->parent = frame->function + 1;
		if (!(traits & IS_HIDDEN))
			vec_push(&reshaper->path, id);
	}
	trail->depth = (u32)reshaper->path.count;
}

static void place_samples(struct reshaper *reshaper, const struct trail *trail,
			  struct weight weight)
{
	const struct reshape_options *options = reshaper->options;
	struct profile *profile = reshaper->profile;
	struct context context = profile->contexts.items[trail->context];
	struct weight *total = &profile->channels.all.items[context.channel].total;

	if (trail->own & IS_HIDDEN) {
		if (!options->relative)
			weight_add(total, (struct weight){ -weight.period, -weight.samples });
		return;
	}
	if ((options->exclude_other && !trail->parent) ||
	    (options->relative &&
	     !((reshaper->children ? trail->any : trail->own) & PASSES_FILTER)))
		return;
	if (options->relative)
		weight_add(total, weight);
	context.parent = trail->parent;

	u32 root = stacks_root(&reshaper->stacks, intern(&profile->contexts, context));
	u32 stack = stacks_extend_like(&reshaper->stacks, &reshaper->memo, root,
				       reshaper->path.items, trail->depth);

	weight_add(&reshaper->stacks.nodes.items[stack].self, weight);
}

void profile_reshape(struct profile *profile, const struct reshape_options *options, bool children)
{
	if (!reshape_detail(options) && !options->relative)
		return;

	struct stack_tree *tree = &profile->tree;
	AUTO_FREE u8 *traits = xcalloc(profile->frames.count, sizeof(*traits));
	AUTO_FREE struct trail *trails = xcalloc(tree->count, sizeof(*trails));
	struct reshaper reshaper = { profile, options, children, .traits = traits };

	vec_for_each(channel, &profile->channels.all)
		if (options->relative)
			channel->total = (struct weight){};
	for (u32 id = 0; id < tree->count; id++) {
		const struct stack_node *node = &tree->nodes[id];

		if (node->parent == NO_ID) {
			trails[id].context = node->start;
			continue;
		}
		trails[id] = trails[node->parent];
		follow_node(&reshaper, node, &trails[id]);
		if (stack_tree_self(tree, id).samples)
			place_samples(&reshaper, &trails[id], stack_tree_self(tree, id));
	}
	stack_tree_deinit(tree);
	profile_adopt_stacks(profile, &reshaper.stacks);
	stacks_deinit(&reshaper.stacks);
	vec_deinit(&reshaper.memo.frames);
	vec_deinit(&reshaper.path);
}
