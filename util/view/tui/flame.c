/* The page with the flame graph. It grows downwards, as text does. */
#include <math.h>

#include "util/symbol/demangle.h"
#include "util/view/tui/state.h"

static u32 find_again(const struct flame *old, const struct flame *now, u32 node)
{
	for (u32 id = 0; old && now && id < now->tree.nodes.count; id++)
		if (now->ids[id] == old->ids[node])
			return id;
	return 0;
}

void flame_view_follow(struct flame_view *view, const struct flame *old, const struct flame *now)
{
	view->zoomed = find_again(old, now, view->zoomed);
	view->selected = find_again(old, now, view->selected) ?: view->zoomed;
	view->boxes.count = 0;
}

/* `start` and the result of `scale` are in columns. */
static void add_boxes(struct flame_view *view, const struct flame_node *nodes, u32 node,
		      double start, double scale)
{
	int x = (int)lround(start);
	int width = (int)lround(start + scale * (double)*nodes[node].total) - x;

	if (width < 1)
		return;
	vec_push(&view->boxes, { node, x, width });
	for (u32 child = node + 1; child < nodes[node].end; child = nodes[child].end) {
		add_boxes(view, nodes, child, start, scale);
		start += scale * (double)*nodes[child].total;
	}
}

/* What the zoomed box hangs from fills the width, as it does itself. */
static void lay_out(struct tui *tui)
{
	const struct flame_node *nodes = tui->shown.flame->tree.nodes.items;
	struct flame_view *view = &tui->flame;

	view->boxes.count = 0;
	for (u32 node = nodes[view->zoomed].parent; node != NO_ID; node = nodes[node].parent)
		*vec_at_grown(&view->boxes, nodes[node].depth) =
			(struct box){ node, 0, tui->terminal.width };
	add_boxes(view, nodes, view->zoomed, 0,
		  tui->terminal.width / (double)MAX(*nodes[view->zoomed].total, 1));
}

static const struct flame_name *name_of(const struct flame *flame, u32 node)
{
	return &flame->names.all.items[flame->tree.nodes.items[node].name];
}

static enum style box_style(const struct tui *tui, u32 node)
{
	static const enum style styles[FLAME_KIND_COUNT] = {
		[FLAME_USER] = STYLE_BOX_USER,
		[FLAME_KERNEL] = STYLE_BOX_KERNEL,
		[FLAME_JIT] = STYLE_BOX_JIT,
		[FLAME_INLINED] = STYLE_BOX_INLINED,
	};
	const struct flame_name *name = name_of(tui->shown.flame, node);

	if (node == tui->flame.selected)
		return STYLE_BOX_SELECTED;
	if (*tui->arrangement.search && strcasestr(name->text, tui->arrangement.search))
		return STYLE_BOX_MATCH;
	return styles[name->kind] ?: STYLE_BOX_OTHER;
}

static void describe_selected(const struct tui *tui)
{
	const struct flame *flame = tui->shown.flame;
	const struct flame_name *name = name_of(flame, tui->flame.selected);
	struct pen pen = tui_pen(tui, 0);

	pen_percent(&pen, *flame->tree.nodes.items[tui->flame.selected].total,
		    tui->relative ? *flame->tree.nodes.items[0].total : tui_total(tui).period,
		    (int)strlen(" 100.00%"));
	pen_printf(&pen, STYLE_HEADING, "  %s%s", name->text,
		   name->kind == FLAME_INLINED ? INLINED_SUFFIX : "");
	pen_printf(&pen, STYLE_FAINT, "  %s", name->object);
}

static void draw_flame(struct tui *tui)
{
	CLEANUP(output_deinit) struct output text = output_for_memory();
	const struct flame *flame = tui->shown.flame;
	struct flame_view *view = &tui->flame;
	size_t room = tui_room(tui, 1);

	if (!flame)
		return;
	lay_out(tui);
	describe_selected(tui);
	/* Some of what lies under the selected box stays in sight. */
	view->view.at = flame->tree.nodes.items[view->selected].depth;
	viewport_fit(&view->view, SIZE_MAX, room - room / 3);
	vec_for_each(box, &view->boxes) {
		size_t line = flame->tree.nodes.items[box->node].depth - view->view.top;

		if (line >= room)
			continue;

		struct pen pen = tui_pen(tui, line + 1);
		bool has_gap = box->width > 1 && box->x + box->width < tui->terminal.width;

		pen.x = box->x;
		output_clear(&text);
		name_collapse_templates(&text, name_of(flame, box->node)->text);
		pen_field(&pen, box_style(tui, box->node), output_string(&text),
			  box->width - has_gap);
	}
}

/* The heaviest child, or the nearest box of the same depth to one side. */
static u32 find_neighbour(const struct tui *tui, int key)
{
	const struct flame_node *nodes = tui->shown.flame->tree.nodes.items;
	u32 from = tui->flame.selected;
	u32 best = from;

	vec_for_each(box, &tui->flame.boxes) {
		const struct flame_node *node = &nodes[box->node];
		bool beside = node->depth == nodes[from].depth;

		if ((key == PRESS_DOWN && node->parent == from &&
		     (best == from || *node->total > *nodes[best].total)) ||
		    (key == PRESS_LEFT && beside && box->node < from) ||
		    (key == PRESS_RIGHT && beside && box->node > from && best == from))
			best = box->node;
	}
	return best;
}

static void move(struct tui *tui, int key)
{
	struct flame_view *view = &tui->flame;
	bool by_page = key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN;

	if (!tui->shown.flame)
		return;
	lay_out(tui);
	for (size_t steps = by_page ? tui_room(tui, 1) : 1; steps; steps--)
		if (key == PRESS_HOME)
			view->selected = view->zoomed;
		else if (key == PRESS_UP || key == PRESS_PAGE_UP)
			view->selected =
				view->selected
					? tui->shown.flame->tree.nodes.items[view->selected].parent
					: 0;
		else
			view->selected = find_neighbour(tui, by_page ? PRESS_DOWN : key);
}

static void zoom(struct tui *tui, int key)
{
	tui->flame.zoomed = tui->flame.selected;
}

static void back(struct tui *tui, int key)
{
	if (key == PRESS_ESCAPE && tui->flame.zoomed)
		tui->flame.zoomed = 0;
	else
		tui->page = &table_page;
}

static void invert(struct tui *tui, int key)
{
	tui->flame.inverted = !tui->flame.inverted;
}

static void search(struct tui *tui, int key)
{
	tui_start_typing(tui, tui->arrangement.search);
}

static void annotate(struct tui *tui, int key)
{
	const struct flame *flame = tui->shown.flame;
	const frame_list *frames = &tui->shown.sheet->profile->frames;

	for (u32 id = 0; flame && id < frames->count; id++) {
		if (flame->names.of_frame[0][id] ==
		    flame->tree.nodes.items[tui->flame.selected].name) {
			annotation_open(tui, &frames->items[id]);
			return;
		}
	}
	tui_notice(tui, "This box is not a function");
}

static const struct binding bindings[] = {
	{ { PRESS_ENTER }, "Enter", "zoom into the box", zoom },
	{ { PRESS_ESCAPE }, "Esc", "zoom out, or go back to the table", back },
	{ { 'I' }, "I", "invert: start from the sampled functions", invert },
	{ { '/' }, "/", "mark the boxes that hold some text", search },
	{ { 'a' }, "a", "annotate the function", annotate },
	{ { 'q', 'g' }, "q g", "go back to the table", back },
	{},
};

const struct page flame_page = {
	"The flame graph",
	"? keys  arrows move  Enter zoom  I invert  / search  a annotate  q table",
	bindings,
	move,
	draw_flame,
};
