#include "util/profile/decay.h"

#define PARTS 8
#define KEPT_PARTS 7

struct carrier {
	struct sample_counter *counter;
	const struct profile *old;
	u64 *remainder;
	/* The locations of a stack, outermost first. */
	VEC(u32) path;
};

static struct weight fade(const struct carrier *carrier, struct weight weight)
{
	if (!carrier->remainder || !weight.samples)
		return weight;

	u64 parts = weight.samples * KEPT_PARTS + *carrier->remainder;
	u64 kept = parts / PARTS;

	*carrier->remainder = parts % PARTS;
	return (struct weight){ (u64)((unsigned __int128)weight.period * kept / weight.samples),
				kept };
}

static void trace_path(struct carrier *carrier, u32 id)
{
	const struct stack_tree *tree = &carrier->old->tree;
	const struct stack_node *node = &tree->nodes[id];

	if (node->parent == NO_ID)
		return;
	trace_path(carrier, node->parent);
	for (u32 at = node->start; at < node->start + node->length; at++) {
		const struct frame *frame = &carrier->old->frames.items[tree->frames[at]];
		struct location location = { frame->sampled_addr ?: frame->addr,
					     frame->object ? frame->object->id : NO_ID,
					     frame->cpumode, false };

		vec_push(&carrier->path, locations_intern(&carrier->counter->locations, location));
	}
}

static void carry_tree(struct carrier *carrier, u32 root)
{
	const struct profile *old = carrier->old;
	struct context context = old->contexts.items[old->tree.nodes[root].start];
	bool has_task = false;

	for (u32 id = root + 1; id < old->tree.nodes[root].end; id++) {
		struct weight weight = fade(carrier, stack_tree_self(&old->tree, id));

		if (!weight.samples)
			continue;
		if (!has_task)
			context.identity = tasks_recall(&carrier->counter->profile->session->tasks,
							profile_identity(old, &context));
		has_task = true;
		carrier->path.count = 0;
		trace_path(carrier, id);
		counter_add_stack(carrier->counter, context, carrier->path.items,
				  carrier->path.count, weight);
	}
}

/* The tasks that the filter drops have no tree, but are part of the total. */
static struct weight filtered_weight(const struct profile *profile, u32 channel)
{
	const struct stack_tree *tree = &profile->tree;
	struct weight left = profile->channels.all.items[channel].total;

	for (u32 root = 0; root < tree->count; root = tree->nodes[root].end) {
		if (profile->contexts.items[tree->nodes[root].start].channel != channel)
			continue;
		left.period -= stack_tree_total(tree, root).period;
		left.samples -= stack_tree_total(tree, root).samples;
	}
	return left;
}

void decay_carry(struct sample_counter *counter, const struct profile *old, u64 *remainder)
{
	struct carrier carrier = { .counter = counter, .old = old };
	struct channels *channels = &counter->profile->channels;

	carrier.remainder = remainder;
	channels_update(channels, old->session->recording);
	for (u32 root = 0; root < old->tree.count; root = old->tree.nodes[root].end)
		carry_tree(&carrier, root);
	for (u32 id = 0; id < channels->all.count; id++)
		weight_add(&channels->all.items[id].total,
			   fade(&carrier, filtered_weight(old, id)));
	vec_deinit(&carrier.path);
}
