/* `report --hierarchy`: each level is a table of its own, summed by the keys up to that level. */
#include "util/view/report/table.h"

#define LEVEL_INDENT 3

struct level {
	sort_key_list keys;
	row_field_list columns;
	struct table_basis basis;
	struct table table;
	struct row_printer *printer;
	/* The rows, each with its row in the level above as its key, in order of those. */
	VEC(struct sort_item) rows;
	/* Each distinct pair of a row above and a value of this level's key, and the row for it. */
	INTERN(struct sort_item) ids;
	VEC(u32) row_of_id;
};

struct hierarchy {
	struct output *out;
	struct level *levels;
	size_t count;
	/* For the first rows of the last level. */
	call_tree *trees;
	u32 tree_count;
};

/* What a row of some level is to the level at `depth`, given its row in the one above that. */
static struct sort_item identify(const struct level *level, size_t depth, u32 row, u32 above)
{
	const struct sort_key *key = level->keys.items[depth];
	struct subject subject = table_subject(&level->table, key, row);

	return (struct sort_item){ above, key->value(&subject) };
}

/* The first row with that identity, which is `row` if there has been none. */
static u32 find_row(struct level *level, struct sort_item identity, u32 row)
{
	u32 id = intern(&level->ids, identity);

	if (id == level->row_of_id.count)
		vec_push(&level->row_of_id, row);
	return level->row_of_id.items[id];
}

/* A row has at least the weight of its parts, so no limit leaves one without a row above it. */
static void link_level(struct hierarchy *hierarchy, size_t depth)
{
	struct level *level = &hierarchy->levels[depth];

	for (u32 row = 0; row < level->table.rows.count; row++) {
		u32 above = 0;

		for (size_t i = 0; i < depth; i++)
			above = find_row(&hierarchy->levels[i], identify(level, i, row, above),
					 NO_ID);
		find_row(level, identify(level, depth, row, above), row);
		vec_push(&level->rows, { above, row });
	}
	sort_by_key(level->rows.items, level->rows.count);
}

static void add_level(struct hierarchy *hierarchy, size_t depth, const struct table *whole,
		      const row_field_list *columns, const struct report_options *options)
{
	struct level *level = &hierarchy->levels[depth];
	struct table_options summing = options->table;

	vec_for_each(column, columns)
		if (!column->key)
			vec_push(&level->columns, *column);
		else if (level->keys.count <= depth)
			vec_push(&level->keys, column->key);
	vec_push(&level->columns, { .key = level->keys.items[depth] });
	summing.keys = &level->keys;
	table_basis_init(&level->basis, whole->basis->profile, &summing);
	table_init(&level->table, &level->basis, whole->channels, whole->column_count);
	level->printer = row_printer_create(hierarchy->out, &level->table, &level->columns, options,
					    LEVEL_INDENT * ((int)hierarchy->count - 1));
	link_level(hierarchy, depth);
}

static void level_deinit(struct level *level)
{
	row_printer_destroy(level->printer);
	table_deinit(&level->table);
	table_basis_deinit(&level->basis);
	vec_deinit(&level->keys);
	vec_deinit(&level->columns);
	vec_deinit(&level->rows);
	intern_deinit(&level->ids);
	vec_deinit(&level->row_of_id);
}

static void print_headings(const struct hierarchy *hierarchy)
{
	const struct level *top = hierarchy->levels;
	size_t measures = top->columns.count - 1;
	struct output *out = hierarchy->out;
	int measures_width = LEVEL_INDENT * ((int)hierarchy->count - 1) - 2;
	int headings_width = -LEVEL_INDENT;
	int keys_width = 0;

	output_printf(out, "# %*s", measures_width + 2, "");
	for (size_t i = 0; i < measures; i++)
		measures_width += row_printer_width(top->printer, i) + 2;
	for (size_t i = 0; i < measures; i++)
		output_printf(out, "%*s  ", row_printer_width(top->printer, i),
			      row_printer_heading(top->printer, i));
	for (size_t depth = 0; depth < hierarchy->count; depth++) {
		const struct row_printer *printer = hierarchy->levels[depth].printer;
		const char *heading = row_printer_heading(printer, measures);
		int width = LEVEL_INDENT * (int)depth + row_printer_width(printer, measures);

		heading += strspn(heading, " ");
		output_printf(out, "%s%s", depth ? " / " : "", heading);
		headings_width += (int)(strlen(" / ") + strlen(heading));
		keys_width = MAX(keys_width, width);
	}
	output_str(out, "\n# ");
	output_repeat(out, '.', measures_width);
	output_str(out, "  ");
	output_repeat(out, '.', MAX(keys_width, headings_width));
	output_str(out, "\n#\n");
}

static size_t first_row_under(const struct level *level, u32 above)
{
	size_t first = 0;

	for (size_t end = level->rows.count; first < end;) {
		size_t middle = first + (end - first) / 2;

		if (level->rows.items[middle].key < above)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

static void print_under(const struct hierarchy *hierarchy, size_t depth, u32 above)
{
	const struct level *level = &hierarchy->levels[depth];
	bool is_last = depth + 1 == hierarchy->count;

	for (size_t i = first_row_under(level, above);
	     i < level->rows.count && level->rows.items[i].key == above; i++) {
		u32 row = (u32)level->rows.items[i].value;

		output_repeat(hierarchy->out, ' ', LEVEL_INDENT * (long)depth);
		row_printer_print(level->printer, row,
				  is_last && row < hierarchy->tree_count ? &hierarchy->trees[row]
									 : NULL);
		if (!is_last)
			print_under(hierarchy, depth + 1, row);
	}
}

void report_hierarchy_print(struct output *out, const struct table *table,
			    const row_field_list *columns, const struct report_options *options)
{
	const struct call_tree_options shape = report_tree_options(options);
	struct hierarchy hierarchy = { .out = out };

	vec_for_each(column, columns)
		hierarchy.count += column->key != NULL;
	hierarchy.levels = xcalloc(hierarchy.count, sizeof(*hierarchy.levels));
	for (size_t depth = 0; depth < hierarchy.count; depth++)
		add_level(&hierarchy, depth, table, columns, options);

	const struct table *leaves = &hierarchy.levels[hierarchy.count - 1].table;

	if (report_has_graphs(leaves, options))
		hierarchy.tree_count = call_trees_possible(leaves, &shape);
	hierarchy.trees = xcalloc(hierarchy.tree_count, sizeof(*hierarchy.trees));
	for (u32 row = 0; row < hierarchy.tree_count;)
		row = call_trees_build(leaves, &shape, row, hierarchy.tree_count, hierarchy.trees);
	if (!options->quiet)
		print_headings(&hierarchy);
	print_under(&hierarchy, 0, 0);
	for (u32 row = 0; row < hierarchy.tree_count; row++)
		vec_deinit(&hierarchy.trees[row]);
	for (size_t depth = 0; depth < hierarchy.count; depth++)
		level_deinit(&hierarchy.levels[depth]);
	free(hierarchy.trees);
	free(hierarchy.levels);
}
