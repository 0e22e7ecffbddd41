#include "util/profile/flame_slices.h"

#define SPAN_DISTANCE 12

struct listed_span {
	u32 list;
	struct flame_span span;
};

typedef VEC(struct listed_span) span_list;

/* Returns the lane of each context. */
static u32 *assign_threads(struct flame_slices *slices)
{
	const struct profile *profile = slices->names->sides[0].profile;
	u32 *lane_of_context = xcalloc(profile->contexts.count, sizeof(u32));
	AUTO_VEC VEC(u32) contexts = {};
	INTERN(u64) keys = {};

	for (u32 root = 0; root < profile->tree.count; root = profile->tree.nodes[root].end)
		if (flame_period(slices->names, 0, root, profile->tree.nodes[root].end))
			vec_push(&contexts, profile->tree.nodes[root].start);

	bool by_name =
		contexts.count > FLAME_MAX_THREADS || !(profile->options.detail & DETAIL_TASK);

	vec_for_each(context, &contexts) {
		const struct identity *identity =
			profile_identity(profile, &profile->contexts.items[*context]);
		u32 lane = intern(&keys, (u64)slices->names->of_context[0][*context] << 32 |
						 (by_name ? 0 : (u32)identity->tid));

		if (lane == slices->lanes.count)
			vec_push(&slices->lanes, { identity->comm, by_name ? -1 : identity->tid });
		lane_of_context[*context] = lane;
	}
	intern_deinit(&keys);
	return lane_of_context;
}

static void add_piece(struct flame_slices *slices, struct flame_piece piece)
{
	if (!piece.period)
		return;
	vec_push(&slices->pieces, piece);
	for (u64 other = piece.period; other != slices->unit && other;) {
		u64 rest = slices->unit % other;

		slices->unit = other;
		other = rest;
	}
}

static void cut_side(struct flame_slices *slices, u32 side, const u32 *lane_of_context,
		     u32 coarseness)
{
	const struct flame_side *source = &slices->names->sides[side];
	const struct stack_tree *tree = &source->profile->tree;
	const struct timeline *timeline = &source->profile->timeline;
	bool timed = slices->bucket_count > 1;
	u32 *first_piece = slices->first_piece[side] = xcalloc(tree->count + 1, sizeof(u32));
	u32 context = 0;
	size_t next = 0;

	for (u32 id = 0; id < tree->count; id++) {
		context = tree->nodes[id].length ? context : tree->nodes[id].start;

		u64 period = flame_period(slices->names, side, id, id + 1);
		u32 base =
			(lane_of_context ? lane_of_context[context] : side) * slices->bucket_count;

		first_piece[id] = (u32)slices->pieces.count;
		if (!timed)
			add_piece(slices, (struct flame_piece){ period, base });
		for (; timed && next < timeline->moments.count; next++) {
			const struct moment *moment = &timeline->moments.items[next];

			if (moment->stack != id)
				break;
			if (period)
				add_piece(slices, (struct flame_piece){
							  moment->period,
							  base + (moment->bucket >> coarseness) });
		}
	}
	first_piece[tree->count] = (u32)slices->pieces.count;
}

void flame_slices_init(struct flame_slices *slices, const struct flame_names *names, u32 coarseness)
{
	const struct timeline *timeline = &names->sides[0].profile->timeline;

	*slices = (struct flame_slices){ .names = names, .bucket_count = 1 };
	if (names->side_count == 1) {
		AUTO_FREE u32 *lane_of_context = assign_threads(slices);

		slices->bucket_count += timeline->last_bucket >> coarseness;
		slices->bucket_ns = timeline_bucket_ns(timeline) << coarseness;
		cut_side(slices, 0, lane_of_context, coarseness);
	} else {
		for (u32 side = 0; side < names->side_count; side++) {
			vec_push(&slices->lanes, { NULL, -1 });
			cut_side(slices, side, NULL, 0);
		}
	}
	slices->unit = slices->unit ?: 1;
}

void flame_slices_deinit(struct flame_slices *slices)
{
	vec_deinit(&slices->lanes);
	vec_deinit(&slices->pieces);

	for (u32 side = 0; side < FLAME_MAX_SIDES; side++)
		free(slices->first_piece[side]);
}

static struct flame_groups sort_spans(const span_list *spans, size_t list_count)
{
	struct flame_groups groups = { xcalloc(list_count + 2, sizeof(u32)),
				       xreallocarray(NULL, spans->count,
						     sizeof(struct flame_span)) };

	vec_for_each(listed, spans)
		groups.starts[listed->list + 2]++;
	for (size_t list = 0; list < list_count; list++)
		groups.starts[list + 2] += groups.starts[list + 1];
	vec_for_each(listed, spans)
		groups.spans[groups.starts[listed->list + 1]++] = listed->span;
	return groups;
}

/* By the node that a stack ends at, or without a tree by its innermost name. */
static struct flame_groups group_ends(const struct flame_slices *slices,
				      const struct flame_tree *tree)
{
	const struct flame_names *names = slices->names;
	AUTO_VEC span_list spans = {};

	for (u32 side = 0; side < names->side_count; side++) {
		const struct stack_tree *stacks = &names->sides[side].profile->tree;
		const u32 *first = slices->first_piece[side];

		for (u32 id = 0; id < stacks->count; id++) {
			if (first[id] == first[id + 1])
				continue;

			u32 list = tree ? tree->node_of_stack[side][id]
					: names->of_frame[side][stack_tree_leaf(stacks, id)];

			if (spans.count && vec_last(&spans)->list == list)
				vec_last(&spans)->span.end = first[id + 1];
			else
				vec_push(&spans, { list, { first[id], first[id + 1] } });
		}
	}
	return sort_spans(&spans, tree ? tree->nodes.count : names->all.count);
}

struct flame_groups flame_group_nodes(const struct flame_slices *slices,
				      const struct flame_tree *tree)
{
	return group_ends(slices, tree);
}

struct flame_groups flame_group_self(const struct flame_slices *slices)
{
	return group_ends(slices, NULL);
}

struct flame_groups flame_group_total(const struct flame_slices *slices)
{
	const struct flame_names *names = slices->names;
	/* By name: the end of its last span, within which it is recursive. */
	AUTO_FREE u32 *covered = xcalloc(names->all.count, sizeof(*covered));
	AUTO_VEC span_list spans = {};

	for (u32 side = 0; side < names->side_count; side++) {
		const struct stack_tree *stacks = &names->sides[side].profile->tree;
		const u32 *first = slices->first_piece[side];

		for (u32 id = 0; id < stacks->count; id++) {
			const struct stack_node *node = &stacks->nodes[id];
			struct flame_span span = { first[id], first[node->end] };

			stack_tree_prefetch(stacks, id);
			for (u32 i = 0; i < node->length && span.first < span.end; i++) {
				u32 name = names->of_frame[side][stacks->frames[node->start + i]];

				if (span.first < covered[name])
					continue;
				covered[name] = span.end;
				vec_push(&spans, { name, span });
			}
		}
	}
	return sort_spans(&spans, names->all.count);
}

void flame_groups_deinit(struct flame_groups *groups)
{
	free(groups->starts);
	free(groups->spans);
}

u64 flame_slices_sum(const struct flame_slices *slices, const struct flame_groups *groups, u32 list,
		     struct flame_cells *cells)
{
	const struct flame_piece *pieces = slices->pieces.items;
	u64 *sums = cells->sums =
		cells->sums ?: xcalloc(slices->lanes.count * slices->bucket_count, sizeof(u64));
	u32 last = groups->starts[list + 1] - 1;
	u64 total = 0;

	cells->all.count = 0;
	for (u32 i = groups->starts[list]; i < groups->starts[list + 1]; i++) {
		struct flame_span span = groups->spans[i];

		__builtin_prefetch(&pieces[groups->spans[MIN(i + SPAN_DISTANCE, last)].first]);

		for (u32 at = span.first; at < span.end; at++) {
			if (UNLIKELY(!sums[pieces[at].slice]))
				vec_push(&cells->all, { .key = pieces[at].slice });
			sums[pieces[at].slice] += pieces[at].period;
		}
	}
	sort_by_key(cells->all.items, cells->all.count);
	vec_for_each(cell, &cells->all) {
		cell->value = sums[cell->key];
		total += cell->value;
		sums[cell->key] = 0;
	}
	return total;
}

void flame_cells_deinit(struct flame_cells *cells)
{
	vec_deinit(&cells->all);
	free(cells->sums);
}
