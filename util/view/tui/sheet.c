#include "util/view/tui/sheet.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "util/base/text.h"
#include "util/view/quality.h"

/* Without a threshold from the user, branches below this percentage of their row are left out. */
#define BRANCH_PERCENT 0.5
/* A box this thin is still one column wide after zooming into one that was a column wide. */
#define THINNEST_BOX 1e-4

u64 id_of_text(u64 parent_id, const char *text)
{
	return XXH3_64bits_withSeed(text, strlen(text), parent_id);
}

static void choose_keys(struct sheet *sheet)
{
	vec_for_each(key, sheet->options->table.keys)
		vec_push(&sheet->keys, sheet->scope.by_thread && !strcmp((*key)->name, "comm")
					       ? sort_key_named("tid")
					       : *key);
}

static void choose_contexts(struct sheet *sheet)
{
	const struct profile *profile = sheet->profile;
	const struct scope *scope = &sheet->scope;

	sheet->wanted_contexts = xcalloc(profile->contexts.count, sizeof(bool));
	for (u32 root = 0; root < profile->tree.count; root = profile->tree.nodes[root].end) {
		u32 id = profile->tree.nodes[root].start;
		const struct identity *task =
			profile_identity(profile, &profile->contexts.items[id]);

		if (profile->contexts.items[id].channel != scope->channel ||
		    (*scope->comm && strcmp(scope->comm, task->comm) != 0) ||
		    (scope->pid != -1 && scope->pid != task->pid) ||
		    (scope->tid != -1 && scope->tid != task->tid))
			continue;
		sheet->wanted_contexts[id] = true;
		weight_add(&sheet->scope_total, stack_tree_total(&profile->tree, root));
	}
}

static bool scope_has_frame(const struct scope *scope, const struct frame *frame)
{
	return (!scope->kernel_only || frame->cpumode == PERF_RECORD_MISC_KERNEL) &&
	       (!scope->object ||
		(frame->object && !strcmp(frame->object->short_name, scope->object)));
}

static void sum_table(struct sheet *sheet)
{
	const frame_list *frames = &sheet->profile->frames;
	struct table_options options = sheet->options->table;

	options.keys = &sheet->keys;
	options.wanted_contexts = sheet->wanted_contexts;
	table_basis_init(&sheet->basis, sheet->profile, &options);
	for (size_t id = 0; id < frames->count; id++)
		if (!scope_has_frame(&sheet->scope, &frames->items[id]))
			sheet->basis.code_of_frame[id] |= CODE_HIDDEN;
	table_init(&sheet->table, &sheet->basis, &sheet->scope.channel, 1);
	sheet->total = table_channel(&sheet->table, 0)->total;
	/* A row's children can lie outside its object. */
	if (options.children || (!sheet->scope.object && !sheet->scope.kernel_only))
		return;
	sheet->scope_total = (struct weight){};
	vec_for_each(cell, &sheet->table.cells)
		weight_add(&sheet->scope_total, cell->self);
}

const char *sheet_text(const struct sheet *sheet, const struct sort_key *key, u32 row,
		       struct output *scratch)
{
	struct subject subject = table_subject(&sheet->table, key, row);

	output_clear(scratch);
	key->format(scratch, &subject);
	return output_string(scratch);
}

static void add_key_column(struct sheet *sheet, const struct sort_key *key)
{
	CLEANUP(output_deinit) struct output scratch = output_for_memory();
	size_t width = strlen(key->heading);

	for (u32 row = 0; row < sheet->table.rows.count; row++) {
		const char *text = sheet_text(sheet, key, row, &scratch);
		size_t own = text_width(text);

		width = MAX(width, own);
		sheet->ids[row] = id_of_text(sheet->ids[row], text);
	}
	vec_push(&sheet->columns, { key->heading, key, .width = (int)width });
}

static void add_columns(struct sheet *sheet)
{
	for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
		const char *heading = measure_heading(sheet->options, measure);

		if (heading)
			vec_push(&sheet->columns,
				 { heading, NULL, measure, measure_width(measure) });
	}
	sheet->ids = xcalloc(sheet->table.rows.count, sizeof(*sheet->ids));
	/* Two functions of one name are two rows. */
	for (u32 row = 0; sheet_has_key(sheet, "symbol") && row < sheet->table.rows.count; row++)
		sheet->ids[row] =
			sheet->profile->frames.items[sheet->table.rows.items[row].frame].addr;
	vec_for_each(key, &sheet->keys)
		add_key_column(sheet, *key);
}

struct sheet *sheet_create(const struct profile *profile, const struct report_options *options,
			   const struct scope *scope)
{
	struct sheet *sheet = xmalloc(sizeof(*sheet));

	*sheet = (struct sheet){ profile, options, *scope, .quality = output_for_memory() };
	choose_keys(sheet);
	choose_contexts(sheet);
	sum_table(sheet);
	add_columns(sheet);
	quality_print(&sheet->quality, profile);
	output_string(&sheet->quality);
	return sheet;
}

void sheet_destroy(struct sheet *sheet)
{
	if (!sheet)
		return;
	table_deinit(&sheet->table);
	table_basis_deinit(&sheet->basis);
	vec_deinit(&sheet->keys);
	vec_deinit(&sheet->columns);
	output_deinit(&sheet->quality);
	free(sheet->wanted_contexts);
	free(sheet->ids);
	free(sheet);
}

bool sheet_has_key(const struct sheet *sheet, const char *name)
{
	vec_for_each(key, &sheet->keys)
		if (!strcmp((*key)->name, name))
			return true;
	return false;
}

/* Looks in the columns of functions and lines, or if there are none, in all. */
static bool row_matches(const struct sheet *sheet, u32 row, const char *search,
			struct output *scratch)
{
	u32 needed = sort_keys_detail(&sheet->keys) & DETAIL_SYMBOL;

	vec_for_each(key, &sheet->keys)
		if (((*key)->detail & needed) == needed &&
		    strcasestr(sheet_text(sheet, *key, row, scratch), search))
			return true;
	return false;
}

/* Figures fall and names rise. */
static u64 place_of_row(const struct sheet *sheet, const struct sheet_column *column, u32 row)
{
	if (!column->key)
		return ~measure_value(table_cells(&sheet->table, row), column->measure);

	struct subject subject = table_subject(&sheet->table, column->key, row);

	return column->key->value(&subject);
}

row_list sheet_arrange(const struct sheet *sheet, const struct arrangement *arrangement)
{
	const struct sheet_column *column = &sheet->columns.items[arrangement->column];
	CLEANUP(output_deinit) struct output scratch = output_for_memory();
	AUTO_VEC VEC(struct sort_item) items = {};
	u64 flip = arrangement->reversed ? UINT64_MAX : 0;
	row_list rows = {};

	for (u32 row = 0; row < sheet->table.rows.count; row++)
		if (!*arrangement->search || row_matches(sheet, row, arrangement->search, &scratch))
			vec_push(&items, { place_of_row(sheet, column, row) ^ flip, row });
	sort_by_key(items.items, items.count);
	vec_for_each(item, &items)
		vec_push(&rows, (u32)item->value);
	return rows;
}

static call_tree grow_tree(const struct sheet *sheet, u32 row, enum direction direction)
{
	const struct graph_options *graph = &sheet->options->graph;
	u64 period = table_period(&sheet->table, table_cells(&sheet->table, row));
	struct call_tree_options shape = {
		.callee_first = direction == CALLERS,
		.from_row = true,
		.by_samples = graph->value == GRAPH_COUNT,
		.min_percent = graph->has_threshold ? graph->threshold
						    : BRANCH_PERCENT * (double)period /
							      (double)MAX(sheet->total.period, 1),
		.relative = graph->has_threshold && graph->style == GRAPH_FRACTAL,
	};
	/* A table of this one row. It has callees even if its figures leave them out. */
	struct table_basis basis = sheet->basis;
	struct table table = sheet->table;
	call_tree tree;

	basis.options.children |= direction == CALLEES;
	table.basis = &basis;
	table.rows.items += row;
	table.cells.items += row;
	call_trees_build(&table, &shape, 0, 1, &tree);
	return tree;
}

struct branches branches_create(const struct sheet *sheet, u32 row)
{
	return (struct branches){
		row, { grow_tree(sheet, row, CALLERS), grow_tree(sheet, row, CALLEES) }
	};
}

void branches_deinit(struct branches *branches)
{
	for (size_t i = 0; i < DIRECTION_COUNT; i++)
		vec_deinit(&branches->trees[i]);
}

struct flame *flame_create(const struct sheet *sheet, bool inverted)
{
	struct flame *flame = xcalloc(1, sizeof(*flame));

	flame->inverted = inverted;
	flame_names_init(&flame->names,
			 &(struct flame_side){ sheet->profile, sheet->scope.channel }, 1);
	flame_tree_init(&flame->tree, &flame->names,
			&(struct flame_tree_options){ .inverted = inverted,
						      .thread_names = true,
						      .min_share = THINNEST_BOX,
						      .wanted_contexts = sheet->wanted_contexts });
	flame->ids = xcalloc(flame->tree.nodes.count, sizeof(*flame->ids));
	for (size_t id = 1; id < flame->tree.nodes.count; id++) {
		const struct flame_node *node = &flame->tree.nodes.items[id];
		const struct flame_name *name = &flame->names.all.items[node->name];

		flame->ids[id] =
			id_of_text(id_of_text(flame->ids[node->parent] + name->kind, name->object),
				   name->text);
	}
	return flame;
}

void flame_destroy(struct flame *flame)
{
	if (!flame)
		return;
	flame_tree_deinit(&flame->tree);
	flame_names_deinit(&flame->names);
	free(flame->ids);
	free(flame);
}
