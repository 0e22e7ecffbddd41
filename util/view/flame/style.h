/* What the page and the picture of a flame graph have in common: colours, words and escaping. */
#pragma once

#include "util/profile/flame_tree.h"
#include "util/view/flame/flame.h"

struct flame_color {
	const char *label;
	/* As 0xRRGGBB. A box is somewhere between the two, by its name. */
	u32 from;
	u32 to;
};

extern const struct flame_color flame_kind_colors[FLAME_KIND_COUNT];
/* From no change to the most: for less, and for more. */
extern const struct flame_color flame_change_colors[2];
/* The relative change that gets the full colour. */
#define FLAME_FULL_CHANGE 0.5

/* One graph to write. */
struct flame_job {
	const struct flame_options *options;
	struct flame_side sides[FLAME_MAX_SIDES];
	u32 runs[FLAME_MAX_SIDES];
	u32 side_count;
};

static inline const struct channel *flame_channel(struct flame_side side)
{
	return &side.profile->channels.all.items[side.channel];
}

/* As the content of an HTML or XML element. */
void flame_output_markup(struct output *out, const char *text, size_t length);

void flame_page_print(struct output *out, const struct flame_job *job);
void flame_svg_print(struct output *out, const struct flame_job *job);
