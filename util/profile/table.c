#include "util/profile/table.h"

/* What the walk knows about one code. */
struct code_state {
	/* The row for this code, and 1 + the class of contexts that it is for. */
	u32 class_plus_1;
	u32 row;
	struct open_span open;
};

struct branch_key {
	u32 context_class;
	u32 code;
	u32 source_code;
};

struct walk {
	struct table *table;
	struct code_state *codes;
	/* By row. */
	INTERN(struct branch_key) branches;
	/* The depth at which each node's frames end. */
	u32 *depths;
	u32 context;
	u32 context_class;
	size_t column;
};

/* Gives the subjects of one scope the same class wherever no key can tell them apart. */
static u32 *classify(struct table_basis *basis, enum key_scope scope, size_t count)
{
	u32 *classes = xcalloc(count, sizeof(*classes));

	/* Each key splits the classes so far by its value. */
	vec_for_each(key, basis->options.keys) {
		INTERN(struct sort_item) split = {};

		for (u32 id = 0; (*key)->scope == scope && id < count; id++)
			classes[id] =
				intern(&split, { classes[id],
						 (*key)->value(&(struct subject){
							 basis->profile, &basis->ranks, id }) });
		intern_deinit(&split);
	}
	return classes;
}

/* With a key for symbols and none for lines, each frame is a row, and there can be very many. */
static bool tells_all_frames_apart(const struct table_basis *basis, enum key_scope scope)
{
	vec_for_each(key, basis->options.keys)
		if ((*key)->scope == scope && (*key)->detail & DETAIL_SYMBOL)
			return !(basis->profile->options.detail & (DETAIL_LINE | DETAIL_ADDRESS));
	return false;
}

static u32 *classify_frames(struct table_basis *basis, enum key_scope scope)
{
	const frame_list *frames = &basis->profile->frames;
	bool all_apart = tells_all_frames_apart(basis, scope);
	u32 *codes = all_apart ? xreallocarray(NULL, frames->count, sizeof(*codes))
			       : classify(basis, scope, frames->count);

	for (u32 id = 0; id < frames->count; id++) {
		codes[id] = all_apart ? id : codes[id];
		if (!filter_keeps_code(basis->profile->options.filter, frames->items[id].object,
				       frames->items[id].name))
			codes[id] |= CODE_HIDDEN;
	}
	return codes;
}

void table_basis_init(struct table_basis *basis, const struct profile *profile,
		      const struct table_options *options)
{
	*basis = (struct table_basis){ .profile = profile, .options = *options };
	name_ranks_init(&basis->ranks, profile);
	basis->code_of_frame = classify_frames(basis, SCOPE_FRAME);
	if (profile->options.detail & DETAIL_BRANCH)
		basis->source_code_of_frame = classify_frames(basis, SCOPE_SOURCE);

	basis->class_of_context = classify(basis, SCOPE_CONTEXT, profile->contexts.count);
	for (u32 root = 0; root < profile->tree.count; root = profile->tree.nodes[root].end)
		if (!options->wanted_contexts ||
		    options->wanted_contexts[profile->tree.nodes[root].start])
			vec_push(
				&basis->roots,
				{ basis->class_of_context[profile->tree.nodes[root].start], root });
	sort_by_key(basis->roots.items, basis->roots.count);
}

void table_basis_deinit(struct table_basis *basis)
{
	name_ranks_deinit(&basis->ranks);
	free(basis->code_of_frame);
	free(basis->source_code_of_frame);
	free(basis->class_of_context);
	vec_deinit(&basis->roots);
}

static u32 add_row(struct table *table, struct row row)
{
	vec_push(&table->rows, row);
	vec_at_grown(&table->cells, table->rows.count * table->column_count - 1);
	return (u32)table->rows.count - 1;
}

static ALWAYS_INLINE struct code_state *visit_frame(struct walk *walk, u32 frame, u32 depth)
{
	u32 code = walk->table->basis->code_of_frame[frame];

	if (code & CODE_HIDDEN)
		return NULL;

	struct code_state *state = &walk->codes[code];

	if (UNLIKELY(state->class_plus_1 != walk->context_class + 1)) {
		state->class_plus_1 = walk->context_class + 1;
		state->row = add_row(
			walk->table,
			(struct row){ .context = walk->context, .frame = frame, .depth = depth });
	}
	return state;
}

static struct cell *walk_cell(const struct walk *walk, u32 row)
{
	return &walk->table->cells.items[row * walk->table->column_count + walk->column];
}

/* A sample counts once towards a row, however often the row recurs in its stack. */
static void sum_children(struct walk *walk, const struct stack_tree *tree, u32 id)
{
	const struct stack_node *node = &tree->nodes[id];
	u64 period = stack_tree_total(tree, id).period;
	u32 depth = walk->depths[node->parent];

	for (u32 i = 0; i < node->length; i++) {
		struct code_state *state =
			visit_frame(walk, tree->frames[node->start + i], depth + i);

		if (!state)
			continue;
		walk->table->rows.items[state->row].occurrences++;
		if (open_span_enter(&state->open, tree, id))
			walk_cell(walk, state->row)->children += period;
	}
	walk->depths[id] = depth + node->length;
}

static bool is_in_kernel(const struct frame *frame)
{
	return frame->cpumode == PERF_RECORD_MISC_KERNEL ||
	       frame->cpumode == PERF_RECORD_MISC_GUEST_KERNEL;
}

static void sum_self(struct walk *walk, const struct stack_tree *tree, u32 id)
{
	const struct table_basis *basis = walk->table->basis;
	u32 frame = table_own_frame(basis, id);
	struct code_state *state = visit_frame(walk, frame, 0);

	if (!state)
		return;

	struct cell *cell = walk_cell(walk, state->row);

	weight_add(&cell->self, stack_tree_self(tree, id));
	walk->table->rows.items[state->row].occurrences++;
	if (UNLIKELY(basis->options.by_mode) && is_in_kernel(&basis->profile->frames.items[frame]))
		cell->kernel_period += stack_tree_self(tree, id).period;
}

/* A branch stays if the filter keeps either of its ends. */
static void sum_branch(struct walk *walk, const struct stack_tree *tree, u32 id)
{
	const struct table_basis *basis = walk->table->basis;
	const struct stack_node *node = &tree->nodes[id];
	u32 source =
		node->length > 1 ? tree->frames[node->start] : stack_tree_leaf(tree, node->parent);
	struct row row = { .context = walk->context,
			   .frame = stack_tree_leaf(tree, id),
			   .source = source };
	u32 code = basis->code_of_frame[row.frame];
	u32 source_code = basis->source_code_of_frame[source];

	if (code & source_code & CODE_HIDDEN)
		return;

	u32 row_id = intern(&walk->branches, { walk->context_class, code & ~CODE_HIDDEN,
					       source_code & ~CODE_HIDDEN });

	if (row_id == walk->table->rows.count)
		add_row(walk->table, row);
	weight_add(&walk_cell(walk, row_id)->self, stack_tree_self(tree, id));
}

static void sum_tree(struct walk *walk, u32 root)
{
	const struct table_basis *basis = walk->table->basis;
	const struct stack_tree *tree = &basis->profile->tree;

	for (u32 id = root + 1; id < tree->nodes[root].end; id++) {
		stack_tree_prefetch(tree, id);
		if (basis->options.children)
			sum_children(walk, tree, id);
		if (!stack_tree_self(tree, id).samples)
			continue;
		if (basis->source_code_of_frame)
			sum_branch(walk, tree, id);
		else
			sum_self(walk, tree, id);
	}
}

static void sum_rows(struct table *table)
{
	const struct table_basis *basis = table->basis;
	const struct profile *profile = basis->profile;
	const struct stack_tree *tree = &profile->tree;
	AUTO_FREE struct code_state *codes = xcalloc(profile->frames.count, sizeof(*codes));
	AUTO_FREE u32 *depths = xcalloc(basis->options.children ? tree->count : 0, sizeof(*depths));

	struct walk walk = { .table = table, .codes = codes, .depths = depths };

	vec_for_each(root, &basis->roots) {
		walk.context = tree->nodes[root->value].start;
		walk.context_class = (u32)root->key;
		for (walk.column = 0; walk.column < table->column_count; walk.column++)
			if (table->channels[walk.column] ==
			    profile->contexts.items[walk.context].channel)
				sum_tree(&walk, (u32)root->value);
	}
	intern_deinit(&walk.branches);
}

/*
 * Rows are ordered by their period in each column, then with callers first, then by each key. This
 * gives a row's value under one of those criteria.
 */
static u64 order_value(const struct table *table, size_t criterion, u32 row)
{
	if (criterion < table->column_count)
		return ~table_period(table, &table_cells(table, row)[criterion]);
	if (criterion == table->column_count)
		return table->rows.items[row].depth;

	const struct sort_key *key =
		table->basis->options.keys->items[criterion - table->column_count - 1];
	struct subject subject = table_subject(table, key, row);

	return key->value(&subject);
}

/* Stable sorts, from the criterion that matters least to the one that matters most. */
static void sort_rows(const struct table *table, struct sort_item *items, size_t count)
{
	AUTO_FREE u64 *values = xreallocarray(NULL, table->rows.count, sizeof(*values));

	for (size_t criterion = table->column_count + 1 + table->basis->options.keys->count;
	     criterion--;) {
		for (u32 row = 0; row < table->rows.count; row++)
			values[row] = order_value(table, criterion, row);
		for (size_t i = 0; i < count; i++)
			items[i].key = values[items[i].value];
		sort_by_key(items, count);
	}
}

static void sort_by_field(const struct table *table, struct row_field field,
			  struct sort_item *items, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		u32 row = (u32)items[i].value;

		if (field.key) {
			struct subject subject = table_subject(table, field.key, row);

			items[i].key = field.key->value(&subject);
		} else {
			items[i].key = ~measure_value(table_cells(table, row), field.measure);
		}
	}
	sort_by_key(items, count);
}

static void order_rows(struct table *table)
{
	double least =
		table->basis->options.min_percent * (double)table_channel(table, 0)->total.period;
	AUTO_FREE struct sort_item *items = xreallocarray(NULL, table->rows.count, sizeof(*items));
	struct table ordered = { .basis = table->basis,
				 .channels = table->channels,
				 .column_count = table->column_count };
	const row_field_list *order = table->basis->options.order;
	size_t count = 0;

	for (u32 row = 0; row < table->rows.count; row++)
		if (100 * (double)table_period(table, table_cells(table, row)) >= least)
			items[count++].value = row;
	sort_rows(table, items, count);
	for (size_t i = order ? order->count : 0; i--;)
		sort_by_field(table, order->items[i], items, count);
	count = MIN(count, table->basis->options.max_rows ?: count);
	vec_reserve(&ordered.rows, count);
	vec_reserve(&ordered.cells, count * table->column_count);
	for (size_t i = 0; i < count; i++) {
		vec_push(&ordered.rows, table->rows.items[items[i].value]);
		for (size_t column = 0; column < table->column_count; column++)
			vec_push(&ordered.cells, table_cells(table, (u32)items[i].value)[column]);
	}
	table_deinit(table);
	*table = ordered;
}

void table_init(struct table *table, const struct table_basis *basis, const u32 *channels,
		size_t column_count)
{
	*table = (struct table){ .basis = basis,
				 .channels = channels,
				 .column_count = column_count };
	sum_rows(table);
	order_rows(table);
}

void table_deinit(struct table *table)
{
	vec_deinit(&table->rows);
	vec_deinit(&table->cells);
}
