#include "util/profile/jump_arrows.h"

#include "util/base/sort.h"

#define ALL_LANES ((1U << MAX_JUMP_LANES) - 1)

/* Each field but the first two is a set of lanes. Bit 0 is the lane nearest to the code. */
struct row {
	/* For a target: the lines that it and its jumps span, and their lane, if they have one. */
	u32 first;
	u32 last;
	u32 lane;
	/* The lanes that go on from this line, upwards and downwards. */
	u32 up;
	u32 down;
};

/* Returns the lanes in use. */
static u32 assign_lanes(const struct annotation *annotation, struct row *rows)
{
	const struct annotation_line *lines = annotation->lines.items;
	AUTO_VEC VEC(struct sort_item) targets = {};
	u32 used = 0;

	for (u32 i = 0; i < annotation->lines.count; i++)
		rows[i].first = rows[i].last = i;
	for (u32 i = 0; i < annotation->lines.count; i++) {
		if (lines[i].jump_to == NO_ID)
			continue;

		struct row *target = &rows[lines[i].jump_to];

		target->first = MIN(target->first, i);
		target->last = MAX(target->last, i);
	}
	for (u32 i = 0; i < annotation->lines.count; i++)
		if (rows[i].first != rows[i].last)
			vec_push(&targets, { rows[i].last - rows[i].first, i });
	sort_by_key(targets.items, targets.count);
	vec_for_each(item, &targets) {
		struct row *target = &rows[item->value];
		u32 taken = 0;

		for (u32 i = target->first; i <= target->last && taken != ALL_LANES; i++)
			taken |= rows[i].up | rows[i].down;
		target->lane = (taken + 1) & ~taken & ALL_LANES;
		for (u32 i = target->first; target->lane && i < target->last; i++) {
			rows[i].down |= target->lane;
			rows[i + 1].up |= target->lane;
		}
		used |= target->lane;
	}
	return used;
}

static void draw_row(struct output *out, const struct annotation_line *line, const struct row *rows,
		     u32 index, u32 lane_count)
{
	/* By whether a stroke goes up (1), down (2), right (4) and left (8). */
	static const char *const strokes[16] = { " ", "╵", "╷", "│", "╶", "└", "┌", "├",
						 "╴", "┘", "┐", "┤", "─", "┴", "┬", "┼" };
	const struct row *row = &rows[index];
	u32 leaving = line->jump_to == NO_ID ? 0 : rows[line->jump_to].lane;
	bool across = false;

	for (u32 lane = 1U << lane_count >> 1; lane; lane >>= 1) {
		bool from_left = across;

		across |= (lane & (row->lane | leaving)) != 0;
		output_str(out, strokes[(row->up & lane ? 1 : 0) | (row->down & lane ? 2 : 0) |
					(across ? 4 : 0) | (from_left ? 8 : 0)]);
	}
	output_str(out, line->is_jump_target	 ? ">"
			: leaving		 ? "─"
			: line->jump_to == NO_ID ? " "
			: line->jump_to < index	 ? "↑"
						 : "↓");
}

void jump_arrows_draw(struct annotation *annotation)
{
	CLEANUP(output_deinit) struct output out = output_for_memory();
	AUTO_FREE struct row *rows = xcalloc(annotation->lines.count, sizeof(*rows));
	u32 lane_count = (u32)__builtin_popcount(assign_lanes(annotation, rows));

	for (u32 i = 0; i < annotation->lines.count; i++) {
		output_clear(&out);
		draw_row(&out, &annotation->lines.items[i], rows, i, lane_count);
		annotation->lines.items[i].arrows =
			arena_strdup(&annotation->arena, output_string(&out));
	}
}
