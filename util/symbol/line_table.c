#include "util/symbol/line_table.h"

u32 line_table_add_frame(struct line_table *table, u32 caller, struct source_frame frame)
{
	u32 depth = caller ? table->nodes.items[caller - 1].depth + 1 : 1;

	vec_push(&table->nodes, { frame, caller, depth, NULL });
	return (u32)table->nodes.count;
}

void line_table_deinit(struct line_table *table)
{
	vec_deinit(&table->nodes);
	vec_deinit(&table->ranges);
	arena_deinit(&table->arena);
}

static const struct source_frame *flatten(struct line_table *table, const struct line_node *node)
{
	struct source_frame *frames = arena_alloc(&table->arena, node->depth * sizeof(*frames));

	for (struct source_frame *at = frames;; node = &table->nodes.items[node->caller - 1]) {
		*at++ = node->frame;
		if (!node->caller)
			return frames;
	}
}

struct source_frames line_table_find(struct line_table *table, u64 object_addr)
{
	const struct line_range *range = table->ranges.items;

	for (size_t count = table->ranges.count; count > 1; count -= count / 2)
		range += range[count / 2].start <= object_addr ? count / 2 : 0;
	if (!table->ranges.count || object_addr - range->start >= range->size)
		return (struct source_frames){};

	struct line_node *node = &table->nodes.items[range->node - 1];

	if (node->depth == 1)
		return (struct source_frames){ &node->frame, 1 };
	node->flat = node->flat ?: flatten(table, node);
	return (struct source_frames){ node->flat, node->depth };
}
