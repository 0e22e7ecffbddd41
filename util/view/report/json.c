#include "util/view/json.h"
#include "util/base/text.h"
#include "util/view/report/table.h"

/* Lists the nodes below one, each before its own. Returns how many have been listed in all. */
static u32 print_below(struct output *out, const frame_list *frames, const call_tree *tree,
		       const struct call_node *node, u32 listed)
{
	const u32 parent = listed - 1;

	for (u32 i = 0; i < node->child_count; i++) {
		const struct call_node *child = &tree->items[node->first_child + i];

		output_str(out, listed ? ",{\"name\":" : "{\"name\":");
		json_frame(out, &frames->items[child->frame]);
		if (node == tree->items)
			json_member_string(out, "parent", NULL);
		else
			json_member_u64(out, "parent", parent);
		json_member_u64(out, "total", child->weight);
		json_member_u64(out, "self", child->self);
		output_char(out, '}');
		listed = print_below(out, frames, tree, child, listed + 1);
	}
	return listed;
}

/* As a flat list, since real stacks are deeper than jq and other parsers let objects nest. */
static void print_tree(struct output *out, const frame_list *frames, const call_tree *tree,
		       const char *key)
{
	output_printf(out, ",\"%s\":[", key);
	print_below(out, frames, tree, tree->items, 0);
	output_char(out, ']');
}

/* Without the padding before a number, or the "[.] " before a symbol. */
static const char *undecorated(const struct sort_key *key, const char *text)
{
	if (starts_with(key->name, "symbol") && strlen(text) >= strlen("[.] ") && *text == '[')
		return text + strlen("[.] ");
	return key->detail & DETAIL_TASK ? text + strspn(text, " ") : text;
}

/* Leaves the row's object open. */
static void start_row(struct output *out, const struct table *table, u32 row,
		      struct output *scratch)
{
	const struct cell *cell = table_cells(table, row);

	output_str(out, row ? ",\n{\"period\":" : "\n{\"period\":");
	output_u64(out, cell->self.period, 0);
	json_member_u64(out, "samples", cell->self.samples);
	if (table->basis->options.children)
		json_member_u64(out, "children_period", cell->children);
	vec_for_each(key, table->basis->options.keys) {
		struct subject subject = table_subject(table, *key, row);

		output_clear(scratch);
		(*key)->format(scratch, &subject);
		json_member_string(out, (*key)->name, undecorated(*key, output_string(scratch)));
	}
}

void report_table_print_json(struct output *out, const struct table *table,
			     const struct report_options *options)
{
	const struct channel *channel = table_channel(table, 0);
	const struct call_tree_options shape = report_tree_options(options);
	CLEANUP(output_deinit) struct output scratch = output_for_memory();
	u32 with_trees = report_has_graphs(table, options) ? call_trees_possible(table, &shape) : 0;
	AUTO_FREE call_tree *trees = xcalloc(with_trees, sizeof(*trees));
	u32 built = 0;

	output_str(out, "{\"name\":");
	json_quote(out, channel->name);
	json_member_u64(out, "period", channel->total.period);
	json_member_u64(out, "samples", channel->total.samples);
	output_str(out, ",\"rows\":[");
	for (u32 row = 0; row < table->rows.count; row++) {
		if (row == built && row < with_trees)
			built = call_trees_build(table, &shape, row, with_trees, trees);
		start_row(out, table, row, &scratch);
		if (row < with_trees) {
			print_tree(out, &table->basis->profile->frames, &trees[row],
				   shape.callee_first ? "callers" : "callees");
			vec_deinit(&trees[row]);
		}
		output_char(out, '}');
	}
	output_str(out, "]}");
}
