/* Lays out the rows of a sheet, and the branches that are open under them, as a list of lines. */
#include "util/view/tui/state.h"

struct layout {
	struct outline *outline;
	const struct sheet *sheet;
	/* The row and tree that lines are being added for. */
	u32 row;
	const call_tree *tree;
};

void outline_set_open(struct outline *outline, u64 id, bool open)
{
	*vec_at_grown(&outline->is_open, intern(&outline->folded, id)) = open;
}

void outline_reset(struct outline *outline, bool all_open)
{
	intern_deinit(&outline->folded);
	vec_deinit(&outline->is_open);
	outline->all_open = all_open;
}

/* Adds a line, and returns whether what lies under it is to follow. */
static bool add_line(struct outline *outline, struct outline_line line, bool opens, bool by_default)
{
	u32 folded = intern_find(&outline->folded, line.id);
	bool open =
		folded == NO_ID ? by_default || outline->all_open : outline->is_open.items[folded];

	line.mark = (char)(!opens ? ' ' : open ? '-' : '+');
	vec_push(&outline->lines, line);
	return opens && open;
}

static u64 id_of_frame(u64 parent_id, const struct frame *frame)
{
	return id_of_text(parent_id + frame->addr + frame->line, frame->name ?: "");
}

/* A path that does not fork stays at one depth, and opens as a whole. */
static void add_children(const struct layout *layout, u32 parent, u64 parent_id, u32 depth,
			 bool is_top)
{
	const struct call_node *nodes = layout->tree->items;
	bool goes_on = !is_top && nodes[parent].child_count == 1;

	for (u32 i = 0; i < nodes[parent].child_count; i++) {
		u32 node = nodes[parent].first_child + i;
		struct outline_line line = {
			.id = id_of_frame(parent_id,
					  &layout->sheet->profile->frames.items[nodes[node].frame]),
			.row = layout->row,
			.tree = layout->tree,
			.node = node,
			.parent = parent,
			.depth = depth,
		};

		if (add_line(layout->outline, line, nodes[node].child_count,
			     goes_on && nodes[node].child_count == 1))
			add_children(layout, node, line.id,
				     depth + !goes_on + (goes_on && nodes[node].child_count > 1),
				     false);
	}
}

/* Passes over the row's own frame, if all paths start there. */
static u32 find_top(const struct layout *layout)
{
	const struct call_node *nodes = layout->tree->items;
	u32 first = nodes[0].first_child;

	return nodes[0].child_count == 1 && sheet_has_key(layout->sheet, "symbol") &&
			       nodes[first].frame ==
				       layout->sheet->table.rows.items[layout->row].frame
		       ? first
		       : 0;
}

static void add_branches(struct layout *layout, const struct branches *branches)
{
	bool callees_first = layout->sheet->options->graph.caller_first == CHOICE_YES;

	for (u32 i = 0; i < DIRECTION_COUNT; i++) {
		u8 direction = (u8)(i ^ callees_first);

		layout->tree = &branches->trees[direction];

		struct outline_line line = {
			.id = id_of_text(layout->sheet->ids[layout->row] + direction, ""),
			.row = layout->row,
			.tree = layout->tree,
			.node = find_top(layout),
			.direction = direction,
			.is_heading = true,
		};

		if (add_line(layout->outline, line, layout->tree->items[line.node].child_count,
			     true))
			add_children(layout, line.node, line.id, 1, true);
	}
}

const struct branches *find_branches(const struct parts *parts, u32 row)
{
	vec_for_each(branches, &parts->branches)
		if (branches->row == row)
			return branches;
	return NULL;
}

/* The ids of the cursor's line and of its row. At the very top, the cursor stays there instead. */
static void note_cursor(const struct outline *outline, u64 ids[2])
{
	size_t at = outline->view.at;

	if (at >= outline->lines.count || (!at && outline->lines.items[0].mark != '-'))
		return;
	ids[0] = outline->lines.items[at].id;
	while (outline->lines.items[at].tree)
		at--;
	ids[1] = outline->lines.items[at].id;
}

static void restore_cursor(struct outline *outline, const u64 ids[2])
{
	size_t above = outline->view.at - MIN(outline->view.top, outline->view.at);

	outline->view.at = 0;
	for (size_t at = 0; at < outline->lines.count; at++)
		if (outline->lines.items[at].id == ids[0] || outline->lines.items[at].id == ids[1])
			outline->view.at = at;
	outline->view.top = outline->view.at - MIN(above, outline->view.at);
}

void outline_rebuild(struct tui *tui)
{
	struct outline *outline = &tui->outline;
	struct layout layout = { .outline = outline, .sheet = tui->shown.sheet };
	bool opens = tui->options->report->graph.style != GRAPH_NONE;
	u64 cursor_ids[2] = {};

	note_cursor(outline, cursor_ids);
	outline->lines.count = 0;
	vec_for_each(row, &tui->shown.rows) {
		struct outline_line line = { .id = layout.sheet->ids[*row], .row = *row };
		const struct branches *branches = add_line(outline, line, opens, false)
							  ? find_branches(&tui->shown, *row)
							  : NULL;

		layout.row = *row;
		if (branches)
			add_branches(&layout, branches);
	}
	restore_cursor(outline, cursor_ids);
}
