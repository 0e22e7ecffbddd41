/*
 * Folded stacks, merged and in the order of their bytes. All the places in the profile's trees that
 * spell the same text so far advance together, so no line is ever stored or compared.
 */
#include "util/profile/flame_names.h"
#include "util/view/export/export.h"

/* A name as it stands in a line. Before another name it has a semicolon, and so sorts elsewhere. */
struct token {
	struct string text;
	/* Twice the id of the name, plus 1 with the semicolon. */
	u32 id;
};

/* A token that is yet to be written. */
struct place {
	u32 rank;
	/* The bytes of the line before it. */
	u32 column;
	u32 node;
	/* How many of the node's frames the line has with it. */
	u32 done;
};

struct folder {
	const struct export *export;
	struct flame_names names;
	struct strings texts;
	/* By token id. Equal texts have one rank. */
	u32 *rank_of_token;
	VEC(struct string) text_of_rank;
	/* The next to be written is last. */
	VEC(struct place) places;
	VEC(struct place) group;
	struct output line;
};

static int compare_tokens(const void *a, const void *b)
{
	return strcmp(((const struct token *)a)->text.text, ((const struct token *)b)->text.text);
}

static void rank_tokens(struct folder *folder)
{
	AUTO_VEC VEC(struct token) tokens = {};

	for (u32 id = 0; id < 2 * folder->names.all.count; id++) {
		output_clear(&folder->line);
		for (const char *at = folder->names.all.items[id / 2].text; *at; at++)
			output_char(&folder->line, (char)(*at == ';' ? ':' : *at));
		output_str(&folder->line, id % 2 ? ";" : "");

		u32 text = strings_intern(&folder->texts, output_string(&folder->line));

		vec_push(&tokens, { folder->texts.all.items[text], id });
	}
	vec_sort(&tokens, compare_tokens);
	folder->rank_of_token = xcalloc(tokens.count, sizeof(u32));
	vec_for_each(token, &tokens) {
		if (token == tokens.items || token->text.text != token[-1].text.text)
			vec_push(&folder->text_of_rank, token->text);
		folder->rank_of_token[token->id] = (u32)folder->text_of_rank.count - 1;
	}
}

/* For the frame of a node that follows `done` others: as the end of a line, and to go on from. */
static void add_places(struct folder *folder, u32 id, u32 done)
{
	const struct stack_tree *tree = &folder->export->profile->tree;
	const struct stack_node *node = &tree->nodes[id];
	size_t name = folder->names.of_frame[0][tree->frames[node->start + done++]];
	u32 column = (u32)output_size(&folder->line);

	if (done == node->length && profile_keeps_stack(folder->export->profile, id))
		vec_push(&folder->places, { folder->rank_of_token[2 * name], column, id, done });
	if (done < node->length || node->end > id + 1)
		vec_push(&folder->places,
			 { folder->rank_of_token[2 * name + 1], column, id, done });
}

static int compare_places(const void *a, const void *b)
{
	return COMPARE(((const struct place *)b)->rank, ((const struct place *)a)->rank);
}

static void advance_group(struct folder *folder)
{
	const struct stack_node *nodes = folder->export->profile->tree.nodes;
	size_t first = folder->places.count;

	vec_for_each(place, &folder->group) {
		const struct stack_node *node = &nodes[place->node];

		if (place->done < node->length)
			add_places(folder, place->node, place->done);
		else
			for (u32 child = place->node + 1; child < node->end;
			     child = nodes[child].end)
				add_places(folder, child, 0);
	}
	/* Most groups go on through one name. */
	for (size_t i = first + 1; i < folder->places.count; i++) {
		if (folder->places.items[i].rank > folder->places.items[i - 1].rank) {
			qsort(folder->places.items + first, folder->places.count - first,
			      sizeof(struct place), compare_places);
			break;
		}
	}
}

static void print_group(struct output *out, const struct folder *folder)
{
	u64 period = 0;

	vec_for_each(place, &folder->group)
		period += stack_tree_self(&folder->export->profile->tree, place->node).period;
	output_bytes(out, folder->line.start, output_size(&folder->line));
	output_char(out, ' ');
	output_u64(out, period, 0);
	output_char(out, '\n');
}

/* Moves the places that spell the next text into the group, and returns their token. */
static struct string take_group(struct folder *folder)
{
	struct place next = *vec_last(&folder->places);
	struct string text = folder->text_of_rank.items[next.rank];

	folder->group.count = 0;
	while (folder->places.count && vec_last(&folder->places)->rank == next.rank &&
	       vec_last(&folder->places)->column == next.column)
		vec_push(&folder->group, folder->places.items[--folder->places.count]);
	folder->line.at = folder->line.start + next.column;
	output_bytes(&folder->line, text.text, text.length);
	return text;
}

void export_folded(struct output *out, const struct export *export)
{
	AUTO_VEC export_tree_list trees = export_find_trees(export);
	struct folder folder = { .export = export, .line = output_for_memory() };
	const struct profile *profile = export->profile;

	flame_names_init(&folder.names, &(struct flame_side){ profile, export->channel }, 1);
	rank_tokens(&folder);
	vec_for_each(tree, &trees) {
		size_t name = folder.names.of_context[0][tree->context - profile->contexts.items];

		vec_push(&folder.places, { folder.rank_of_token[2 * name + 1], 0, tree->root, 0 });
	}
	vec_sort(&folder.places, compare_places);
	while (folder.places.count && !out->errnum) {
		struct string text = take_group(&folder);

		if (text.length && text.text[text.length - 1] == ';')
			advance_group(&folder);
		else
			print_group(out, &folder);
	}
	flame_names_deinit(&folder.names);
	strings_deinit(&folder.texts);
	free(folder.rank_of_token);
	vec_deinit(&folder.text_of_rank);
	vec_deinit(&folder.places);
	vec_deinit(&folder.group);
	output_deinit(&folder.line);
}
