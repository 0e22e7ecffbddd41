#include "util/view/call_graph.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/symbol/demangle.h"
#include "util/view/json.h"

#define GRAPH_MARGIN "            "
#define BRANCH_GOES_ON "|          "
#define BRANCH_ENDS "           "
#define FLAT_VALUE_MARGIN 11
#define FLAT_FRAME_MARGIN 16

static const struct graph_word {
	const char *word;
	enum {
		WORD_STYLE,
		WORD_ORDER,
		WORD_VALUE,
		WORD_DETAIL
	} kind;
	int value;
} graph_words[] = {
	{ "graph", WORD_STYLE, GRAPH_ABSOLUTE },
	{ "fractal", WORD_STYLE, GRAPH_FRACTAL },
	{ "flat", WORD_STYLE, GRAPH_FLAT },
	{ "folded", WORD_STYLE, GRAPH_FOLDED },
	{ "none", WORD_STYLE, GRAPH_NONE },
	{ "caller", WORD_ORDER, CHOICE_YES },
	{ "callee", WORD_ORDER, CHOICE_NO },
	{ "percent", WORD_VALUE, GRAPH_PERCENT },
	{ "period", WORD_VALUE, GRAPH_PERIOD },
	{ "count", WORD_VALUE, GRAPH_COUNT },
	{ "function", WORD_DETAIL, 0 },
	{ "srcline", WORD_DETAIL, DETAIL_LINE },
	{ "address", WORD_DETAIL, DETAIL_LINE | DETAIL_ADDRESS },
};

static struct error *set_graph_word(struct graph_options *options, const char *typed)
{
	struct nearest nearest = { .word = typed };

	for (const struct graph_word *word = graph_words;
	     word < graph_words + ARRAY_SIZE(graph_words); word++) {
		nearest_offer(&nearest, word->word);
		if (strncasecmp(word->word, typed, strlen(typed)) != 0)
			continue;
		if (word->kind == WORD_STYLE)
			options->style = (enum graph_style)word->value;
		else if (word->kind == WORD_ORDER)
			options->caller_first = (enum choice)word->value;
		else if (word->kind == WORD_VALUE)
			options->value = (enum graph_value)word->value;
		else
			options->detail = (u32)word->value;
		return NULL;
	}
	if (!strcasecmp(typed, "branch"))
		return error_usage("Linux perf's 'branch' is not supported");

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "");

	return error_usage("'%s' is not a style, order or value of call graphs%s", typed,
			   suggestion);
}

struct error *option_set_graph(void *field, const char *arg)
{
	CLEANUP(string_list_deinit) string_list words = {};
	struct graph_options *options = field;
	size_t numbers = 0;

	string_list_split(&words, arg ?: "");
	vec_for_each(word, &words) {
		if (!isdigit((u8) * *word) && **word != '.')
			TRY(set_graph_word(options, *word));
		else if (numbers++)
			TRY(option_set_u32(&options->print_limit, *word));
		else
			TRY(parse_percent(*word, &options->threshold));
	}
	options->has_threshold |= numbers > 0;
	return NULL;
}

void output_percent(struct output *out, u64 part, u64 total, int width)
{
	double hundredths = total ? 10000.0 * (double)part / (double)total : 0;

	output_fixed(out, (u64)llrint(hundredths), 2, width ? width - 1 : 0);
	output_char(out, '%');
}

static void describe_frame(struct output *out, const struct frame *frame, bool collapse_templates,
			   bool full_source_path)
{
	if (!frame->name) {
		output_str(out, frame->addr ? "0x" : "");
		output_hex(out, frame->addr, 0);
	} else if (collapse_templates) {
		name_collapse_templates(out, frame->name);
	} else {
		output_str(out, frame->name);
	}
	if (frame->file)
		output_printf(out, " %s:%u", full_source_path ? frame->file : basename(frame->file),
			      frame->line);
	else if (frame->name && frame->sampled_addr && !frame->is_inlined)
		output_printf(out, "+%#" PRIx64, frame->sampled_addr - frame->addr);
	if (frame->is_inlined)
		output_str(out, INLINED_SUFFIX);
}

void output_frame(struct output *out, const struct frame *frame, bool collapse_templates)
{
	describe_frame(out, frame, collapse_templates, false);
}

void json_frame(struct output *out, const struct frame *frame)
{
	CLEANUP(output_deinit) struct output name = output_for_memory();

	output_frame(&name, frame, false);
	json_quote(out, output_string(&name));
}

static void print_frame(const struct graph_printer *printer, u32 id)
{
	describe_frame(printer->out, &printer->frames->items[id], printer->collapse_templates,
		       printer->full_source_path);
}

static void print_value(const struct graph_printer *printer, u64 weight, u64 total)
{
	if (printer->options->value == GRAPH_PERCENT)
		output_percent(printer->out, weight, total, 0);
	else
		output_u64(printer->out, weight, 0);
}

static size_t within_limit(const struct graph_printer *printer, size_t count)
{
	return printer->options->print_limit ? MIN(count, printer->options->print_limit) : count;
}

/* The child that all of a node's paths go on to, or NULL. */
static const struct call_node *only_child(const call_tree *tree, const struct call_node *node)
{
	const struct call_node *child = tree->items + node->first_child;

	return node->child_count == 1 && child->weight == node->weight ? child : NULL;
}

static void start_line(const struct graph_printer *printer, const struct output *indent)
{
	output_bytes(printer->out, indent->start, output_size(indent));
}

static void start_branch(const struct graph_printer *printer, const struct output *indent,
			 bool last, u64 weight, u64 total)
{
	start_line(printer, indent);
	output_str(printer->out, BRANCH_GOES_ON "\n");
	start_line(printer, indent);
	output_str(printer->out, last ? " --" : "|--");
	print_value(printer, weight, total);
	output_str(printer->out, "--");
}

/* Prints what lies below a node whose own frame is already printed. */
static void print_below(const struct graph_printer *printer, const call_tree *tree,
			const struct call_node *node, struct output *indent)
{
	for (const struct call_node *child; (child = only_child(tree, node)); node = child) {
		start_line(printer, indent);
		print_frame(printer, child->frame);
		output_char(printer->out, '\n');
	}

	bool fractal = printer->options->style == GRAPH_FRACTAL;
	const struct call_node *children = tree->items + node->first_child;
	size_t count = within_limit(printer, node->child_count);
	u64 rest = fractal && count ? node->weight - node->self : 0;

	for (size_t i = 0; rest && i < count; i++)
		rest -= children[i].weight;
	for (size_t i = 0; i < count; i++) {
		bool last = i + 1 == count && !rest;

		start_branch(printer, indent, last, children[i].weight,
			     fractal ? node->weight : printer->total);
		print_frame(printer, children[i].frame);
		output_char(printer->out, '\n');
		output_str(indent, last ? BRANCH_ENDS : BRANCH_GOES_ON);
		print_below(printer, tree, &children[i], indent);
		indent->at -= strlen(BRANCH_ENDS);
	}
	if (rest) {
		start_branch(printer, indent, true, rest, node->weight);
		output_str(printer->out, "[...]\n");
	}
}

static void print_graph(const struct graph_printer *printer, const call_tree *tree,
			u32 implied_frame)
{
	CLEANUP(output_deinit) struct output indent = output_for_memory();
	const struct call_node *node = tree->items;
	const struct call_node *first = only_child(tree, node);

	if (first && first->frame == implied_frame) {
		node = first;
		first = only_child(tree, node);
	}
	if (!node->child_count)
		return;
	output_str(&indent, GRAPH_MARGIN);
	if (first) {
		output_str(printer->out, GRAPH_MARGIN "|\n" GRAPH_MARGIN "---");
		print_frame(printer, first->frame);
		output_char(printer->out, '\n');
		output_repeat(&indent, ' ', (long)strlen("---"));
	}
	print_below(printer, tree, first ?: node, &indent);
	output_char(printer->out, '\n');
}

static void print_path(const struct graph_printer *printer, const call_tree *tree,
		       const u32 *parents, u32 id)
{
	bool folded = printer->options->style == GRAPH_FOLDED;

	if (parents[id])
		print_path(printer, tree, parents, parents[id]);
	if (folded)
		output_str(printer->out, parents[id] ? printer->folded_separator : " ");
	else
		output_repeat(printer->out, ' ', FLAT_FRAME_MARGIN);
	print_frame(printer, tree->items[id].frame);
	if (!folded)
		output_char(printer->out, '\n');
}

static void print_paths(const struct graph_printer *printer, const call_tree *tree)
{
	AUTO_FREE u32 *parents = xcalloc(tree->count, sizeof(*parents));
	AUTO_VEC VEC(struct sort_item) ends = {};

	for (u32 id = 0; id < tree->count; id++) {
		const struct call_node *node = &tree->items[id];

		for (u32 i = 0; i < node->child_count; i++)
			parents[node->first_child + i] = id;
		if (id && node->self >= printer->min_weight)
			vec_push(&ends, { ~node->self, id });
	}
	sort_by_key(ends.items, ends.count);
	ends.count = within_limit(printer, ends.count);
	vec_for_each(end, &ends) {
		bool flat = printer->options->style == GRAPH_FLAT;

		output_repeat(printer->out, ' ', flat ? FLAT_VALUE_MARGIN : 0);
		print_value(printer, ~end->key, printer->total);
		output_str(printer->out, flat ? "\n" : "");
		print_path(printer, tree, parents, (u32)end->value);
		output_char(printer->out, '\n');
	}
}

void call_graph_print(const struct graph_printer *printer, const call_tree *tree, u32 implied_frame)
{
	if (printer->options->style == GRAPH_FLAT || printer->options->style == GRAPH_FOLDED)
		print_paths(printer, tree);
	else
		print_graph(printer, tree, implied_frame);
}
