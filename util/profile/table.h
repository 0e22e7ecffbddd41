/*
 * A profile summed by sort keys. A table has a column for one channel, or for each channel of a
 * group, and its rows come heaviest first unless another order is asked for.
 */
#pragma once

#include "util/base/sort.h"
#include "util/profile/sort_keys.h"

enum measure {
	MEASURE_CHILDREN,
	MEASURE_SELF,
	/* The parts of that in a kernel and outside one. */
	MEASURE_KERNEL,
	MEASURE_USER,
	MEASURE_SAMPLES,
	MEASURE_PERIOD,
	MEASURE_COUNT,
};

/* Something that a row has: a key, or if that is NULL a measure. */
struct row_field {
	const struct sort_key *key;
	enum measure measure;
};

typedef VEC(struct row_field) row_field_list;

struct table_options {
	const sort_key_list *keys;
	/* Also sum the samples in which a row is a caller. */
	bool children;
	/* Also sum the periods in a kernel. */
	bool by_mode;
	/* If set, these decide the order of rows before their weight does. Measures descend. */
	const row_field_list *order;
	/* Rows below this share of the first column's total are left out. */
	double min_percent;
	/* Only the first so many rows are kept, unless this is 0. */
	u32 max_rows;
	/* By context. NULL keeps all. */
	const bool *wanted_contexts;
};

struct cell {
	struct weight self;
	/* The period of the samples with the row anywhere in their stack, each counted once. */
	u64 children;
	u64 kernel_period;
};

static inline u64 measure_value(const struct cell *cell, enum measure measure)
{
	switch (measure) {
	case MEASURE_CHILDREN:
		return cell->children;
	case MEASURE_KERNEL:
		return cell->kernel_period;
	case MEASURE_USER:
		return cell->self.period - cell->kernel_period;
	case MEASURE_SAMPLES:
		return cell->self.samples;
	default:
		return cell->self.period;
	}
}

struct row {
	/* One of the contexts and frames that the row stands for. */
	u32 context;
	u32 frame;
	u32 source;
	/* How many times it stands in the tree, and at what depth it first does. */
	u32 occurrences;
	u32 depth;
};

/* In the codes of frames: the filter drops the frame. */
#define CODE_HIDDEN (UINT32_C(1) << 31)

/*
 * What all tables of a profile share. Frames or contexts that the keys cannot tell apart get one
 * code or class.
 */
struct table_basis {
	const struct profile *profile;
	struct table_options options;
	struct name_ranks ranks;
	u32 *code_of_frame;
	u32 *source_code_of_frame;

	u32 *class_of_context;
	/* The roots of the profile's tree, with their classes as keys, in order of those. */
	VEC(struct sort_item) roots;
};

struct table {
	const struct table_basis *basis;
	/* The channel of each column. Borrowed. */
	const u32 *channels;
	size_t column_count;
	VEC(struct row) rows;
	/* Row by row. */
	VEC(struct cell) cells;
};

void table_basis_init(struct table_basis *basis, const struct profile *profile,
		      const struct table_options *options);
void table_basis_deinit(struct table_basis *basis);

void table_init(struct table *table, const struct table_basis *basis, const u32 *channels,
		size_t column_count);
void table_deinit(struct table *table);

/* The frame whose row has the samples that end at a node. Inlined functions have only children. */
static inline u32 table_own_frame(const struct table_basis *basis, u32 node)
{
	const struct profile *profile = basis->profile;

	return profile->options.detail & DETAIL_INLINE ? profile_own_frame(profile, node)
						       : stack_tree_leaf(&profile->tree, node);
}

static inline const struct cell *table_cells(const struct table *table, u32 row)
{
	return &table->cells.items[row * table->column_count];
}

static inline const struct channel *table_channel(const struct table *table, size_t column)
{
	return &table->basis->profile->channels.all.items[table->channels[column]];
}

/* The period by which a cell ranks: with its children if the table has those. */
static inline u64 table_period(const struct table *table, const struct cell *cell)
{
	return table->basis->options.children ? cell->children : cell->self.period;
}

static inline struct subject table_subject(const struct table *table, const struct sort_key *key,
					   u32 id)
{
	const struct row *row = &table->rows.items[id];

	return (struct subject){ table->basis->profile, &table->basis->ranks,
				 key->scope == SCOPE_CONTEXT ? row->context
				 : key->scope == SCOPE_FRAME ? row->frame
							     : row->source };
}
