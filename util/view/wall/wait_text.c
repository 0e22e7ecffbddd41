#include "util/view/wall/wait_text.h"

#define STACK_MARGIN 14

const char *node_comm(const struct profile *profile, u32 node)
{
	const struct stack_node *nodes = profile->tree.nodes;

	while (nodes[node].parent != NO_ID)
		node = nodes[node].parent;
	return profile_identity(profile, &profile->contexts.items[nodes[node].start])->comm;
}

/* A place in a walk from a node's innermost frame outwards. */
struct outward {
	u32 node;
	u32 passed;
};

static const struct frame *next_frame(const struct profile *profile, struct outward *at)
{
	const struct stack_tree *tree = &profile->tree;

	while (at->node != NO_ID && at->passed == tree->nodes[at->node].length)
		*at = (struct outward){ tree->nodes[at->node].parent, 0 };
	if (at->node == NO_ID)
		return NULL;

	const struct stack_node *node = &tree->nodes[at->node];

	return &profile->frames.items[tree->frames[node->start + node->length - ++at->passed]];
}

void output_stack(struct output *out, const struct profile *profile, u32 node,
		  const struct report_options *options)
{
	struct outward at = { node, 0 };

	for (const struct frame *frame; (frame = next_frame(profile, &at));) {
		output_repeat(out, ' ', STACK_MARGIN);
		output_frame(out, frame, options->collapse_templates);
		output_char(out, '\n');
	}
}

void json_member_stack(struct output *out, const struct profile *profile, u32 node)
{
	struct outward at = { node, 0 };
	const char *separator = "";

	output_str(out, ",\"stack\":[");
	for (const struct frame *frame; (frame = next_frame(profile, &at)); separator = ",") {
		output_str(out, separator);
		json_frame(out, frame);
	}
	output_char(out, ']');
}

void output_idle(struct output *out, u64 threads, u64 idle_ns)
{
	AUTO_FREE char *text = describe_idle(threads, idle_ns);

	if (threads)
		output_printf(out, "# %s\n", text);
}
