/* A picture without scripts, so that it shows wherever images do. */
#include <inttypes.h>
#include <math.h>

#include "util/base/text.h"
#include "util/view/flame/style.h"

#define WIDTH 1200
#define MARGIN 10
#define GRAPH_WIDTH (WIDTH - 2 * MARGIN)
#define HEADING_HEIGHT 56
#define ROW_HEIGHT 17
#define CHARACTER_WIDTH 6.7
#define THINNEST 0.25

struct picture {
	struct output *out;
	const struct flame_job *job;
	struct flame_names names;
	struct flame_tree tree;
	/* The side that gives the widths. */
	u32 side;
	u32 deepest;
};

static u32 mix(const struct flame_color *color, double amount)
{
	u32 mixed = 0;

	for (u32 shift = 0; shift < 24; shift += 8)
		mixed |= (u32)lround((color->from >> shift & 0xff) * (1 - amount) +
				     (color->to >> shift & 0xff) * amount)
			 << shift;
	return mixed;
}

/* Infinite for a node that is new. */
static double relative_change(const struct flame_job *job, const struct flame_node *node)
{
	return (double)node->total[1] / job->runs[1] / ((double)node->total[0] / job->runs[0]) - 1;
}

static u32 node_color(const struct picture *picture, const struct flame_node *node)
{
	const struct flame_name *name = &picture->names.all.items[node->name];

	if (picture->job->side_count == 1)
		return mix(&flame_kind_colors[name->kind],
			   (double)hash_words(name->text, strlen(name->text)) / UINT32_MAX);

	double change = relative_change(picture->job, node);

	return mix(&flame_change_colors[change > 0], fmin(fabs(change) / FLAME_FULL_CHANGE, 1));
}

static void print_tooltip(const struct picture *picture, const struct flame_node *node,
			  double share)
{
	const struct flame_name *name = &picture->names.all.items[node->name];
	struct output *out = picture->out;
	u64 period = node->total[picture->side] / picture->job->runs[picture->side];

	output_str(out, "<title>");
	flame_output_markup(out, name->text, strlen(name->text));
	output_printf(out, "%s (%" PRIu64 "%s, %.2f%%",
		      name->kind == FLAME_INLINED ? INLINED_SUFFIX : "", period,
		      channel_counts_time(flame_channel(picture->job->sides[picture->side])) ? " ns"
											     : "",
		      100 * share);
	if (picture->side && node->total[0])
		output_printf(out, "; %+.1f%%", 100 * relative_change(picture->job, node));
	else if (picture->side)
		output_str(out, "; new");
	output_str(out, ")</title>");
}

static void print_box(const struct picture *picture, const struct flame_node *node, double x,
		      double width)
{
	struct output *out = picture->out;
	const char *text = picture->names.all.items[node->name].text;
	u32 row = picture->job->options->inverted ? node->depth : picture->deepest - node->depth;
	u32 y = HEADING_HEIGHT + row * ROW_HEIGHT;
	size_t columns = (size_t)(fmax(width - 6, 0) / CHARACTER_WIDTH);

	output_str(out, "<g>");
	print_tooltip(picture, node, width / GRAPH_WIDTH);
	output_printf(out, "<rect x='%.2f' y='%u' width='%.2f' height='%d' rx='2' fill='#%06x'/>",
		      x, y, width > 2 ? width - 0.5 : width, ROW_HEIGHT - 1,
		      node_color(picture, node));
	if (columns >= 3) {
		bool fits = text_width(text) <= columns;

		output_printf(out, "<text x='%.2f' y='%u'>", x + 3, y + 12);
		flame_output_markup(out, text, text_fit(text, columns - !fits));
		output_str(out, fits ? "</text>" : "…</text>");
	}
	output_str(out, "</g>\n");
}

static void print_boxes(const struct picture *picture)
{
	const struct flame_node *root = picture->tree.nodes.items;
	/* By depth: where the next box starts. */
	AUTO_FREE double *next_x = xcalloc(picture->deepest + 2, sizeof(*next_x));

	vec_for_each(node, &picture->tree.nodes) {
		if (!node->total[picture->side])
			continue;

		double x = next_x[node->depth];
		double width = GRAPH_WIDTH * (double)node->total[picture->side] /
			       (double)root->total[picture->side];

		next_x[node->depth] = x + width;
		next_x[node->depth + 1] = x;
		print_box(picture, node, MARGIN + x, width);
	}
}

static void print_legend(const struct picture *picture)
{
	bool present[FLAME_KIND_COUNT] = {};
	bool is_diff = picture->job->side_count > 1;
	const struct flame_color *colors = is_diff ? flame_change_colors : flame_kind_colors;
	double x = WIDTH - MARGIN;

	vec_for_each(node, &picture->tree.nodes)
		present[picture->names.all.items[node->name].kind] = true;
	for (size_t i = is_diff ? ARRAY_SIZE(flame_change_colors) : FLAME_KIND_COUNT; i--;) {
		if (!is_diff && !present[i])
			continue;
		x -= 28 + CHARACTER_WIDTH * (double)strlen(colors[i].label);
		output_printf(picture->out,
			      "<rect x='%.0f' y='33' width='10' height='10' rx='2' fill='#%06x'/>"
			      "<text x='%.0f' y='42'>%s</text>\n",
			      x + 14, mix(&colors[i], is_diff ? 1 : 0.5), x + 28, colors[i].label);
	}
}

static void print_heading(const struct picture *picture)
{
	struct output *out = picture->out;
	const char *title = picture->job->options->title;
	const char *event = flame_channel(picture->job->sides[picture->side])->name;
	u32 height = HEADING_HEIGHT + (picture->deepest + 1) * ROW_HEIGHT + MARGIN;

	output_printf(out,
		      "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%u' "
		      "viewBox='0 0 %d %u' font-family='monospace' font-size='11' fill='#1c2026'>\n"
		      "<rect width='100%%' height='100%%' fill='#fff'/>\n"
		      "<text x='%d' y='24' font-size='16' font-weight='bold'>",
		      WIDTH, height, WIDTH, height, MARGIN);
	flame_output_markup(out, title, strlen(title));
	output_printf(out, "</text>\n<text x='%d' y='42'>", MARGIN);
	flame_output_markup(out, event, strlen(event));
	output_str(out, "</text>\n");
}

void flame_svg_print(struct output *out, const struct flame_job *job)
{
	struct picture picture = { out, job, .side = job->side_count - 1 };

	flame_names_init(&picture.names, job->sides, job->side_count);
	flame_tree_init(&picture.tree, &picture.names,
			&(struct flame_tree_options){ .inverted = job->options->inverted,
						      .thread_names = job->side_count == 1,
						      .min_share = THINNEST / GRAPH_WIDTH });
	vec_for_each(node, &picture.tree.nodes)
		if (node->total[picture.side])
			picture.deepest = MAX(picture.deepest, node->depth);
	print_heading(&picture);
	print_legend(&picture);
	print_boxes(&picture);
	output_str(out, "</svg>\n");
	flame_tree_deinit(&picture.tree);
	flame_names_deinit(&picture.names);
}
