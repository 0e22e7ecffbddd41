#include "util/profile/name_ranks.h"

#include "util/base/sort.h"
#include "util/profile/labels.h"

struct ranked_name {
	const char *name;
	u32 id;
};

typedef VEC(struct ranked_name) name_list;

/* Below this many, comparing is quicker than another pass over all. */
#define FEW_NAMES 16
#define MAX_PIECE_DEPTH 256

struct ranking {
	const name_list *names;
	u32 *ranks;
	u32 next_rank;
};

static int compare_names(const void *a, const void *b, void *names)
{
	const struct ranked_name *items = names;

	return strcmp(items[((const struct sort_item *)a)->value].name,
		      items[((const struct sort_item *)b)->value].name);
}

/* Eight bytes of a name as a number that sorts as they do. Its last byte is 0 if the name ends. */
static u64 name_piece(const char *name)
{
	u64 piece = 0;

	for (int shift = 56; shift >= 0 && *name; shift -= 8)
		piece |= (u64)(u8)*name++ << shift;
	return piece;
}

static void give_rank(struct ranking *ranking, const struct sort_item *items, size_t count)
{
	for (size_t i = 0; i < count; i++)
		ranking->ranks[ranking->names->items[items[i].value].id] = ranking->next_rank;
	ranking->next_rank++;
}

/* The items' values index names that agree in their first `depth` bytes. */
static void rank_from(struct ranking *ranking, struct sort_item *items, size_t count, size_t depth)
{
	struct ranked_name *names = ranking->names->items;
	bool by_piece = count >= FEW_NAMES && depth < MAX_PIECE_DEPTH;

	for (size_t i = 0; by_piece && i < count; i++)
		items[i].key = name_piece(names[items[i].value].name + depth);
	if (by_piece)
		sort_by_key(items, count);
	else
		qsort_r(items, count, sizeof(*items), compare_names, names);
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1;
		     end < count && (by_piece ? items[end].key == items[first].key
					      : !compare_names(items + first, items + end, names));)
			end++;
		if (by_piece && end - first > 1 && (u8)items[first].key)
			rank_from(ranking, items + first, end - first, depth + sizeof(u64));
		else
			give_rank(ranking, items + first, end - first);
	}
}

/* Ranks the listed ids below `count`, and empties the list. The others come last. */
static u32 *rank_names(name_list *names, size_t count)
{
	struct ranking ranking = { names, xreallocarray(NULL, count, sizeof(u32)), 0 };
	AUTO_FREE struct sort_item *items = xcalloc(names->count, sizeof(*items));

	for (size_t id = 0; id < count; id++)
		ranking.ranks[id] = (u32)names->count;
	for (size_t i = 0; i < names->count; i++)
		items[i].value = i;
	rank_from(&ranking, items, names->count, 0);
	names->count = 0;
	return ranking.ranks;
}

void name_ranks_init(struct name_ranks *ranks, const struct profile *profile)
{
	const struct objects *objects = profile->session->objects;
	AUTO_VEC name_list names = {};

	vec_for_each(context, &profile->contexts)
		vec_push(&names, { profile_identity(profile, context)->comm, context->identity });
	ranks->of_identity = rank_names(&names, profile->session->tasks.identities.count);

	ranks->of_cmdline = NULL;
	if (profile->options.detail & DETAIL_TASK) {
		vec_for_each(context, &profile->contexts)
			vec_push(&names, { cmdline_or_comm(profile_identity(profile, context)),
					   context->identity });
		ranks->of_cmdline = rank_names(&names, profile->session->tasks.identities.count);
	}

	ranks->object_count = objects_count(objects);
	for (u32 id = 0; id < ranks->object_count; id++)
		vec_push(&names, { objects_at(objects, id)->short_name, id });
	ranks->of_object = rank_names(&names, ranks->object_count + 1);

	for (u32 id = 0; id < profile->frames.count; id++)
		if (profile->frames.items[id].name)
			vec_push(&names, { profile->frames.items[id].name, id });
	ranks->of_frame = rank_names(&names, profile->frames.count);

	size_t with_lines = profile->options.detail & DETAIL_LINE ? profile->frames.count : 0;

	for (u32 id = 0; id < with_lines; id++)
		if (profile->frames.items[id].file)
			vec_push(&names, { profile->frames.items[id].file, id });
	ranks->of_file = rank_names(&names, with_lines);

	const struct labels *labels = profile->options.labels;
	size_t with_traces = profile->options.detail & DETAIL_TRACE ? labels->all.count : 0;

	for (u32 id = 0; id < with_traces; id++)
		vec_push(&names,
			 { strings_text(&labels->traces, (u32)labels->all.items[id].trace), id });
	ranks->of_trace = rank_names(&names, with_traces);
}

void name_ranks_deinit(struct name_ranks *ranks)
{
	free(ranks->of_identity);
	free(ranks->of_cmdline);
	free(ranks->of_object);
	free(ranks->of_frame);
	free(ranks->of_file);
	free(ranks->of_trace);
}
