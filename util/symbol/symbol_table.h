/*
 * One object's symbols, whatever their source. They are added in any order, indexed once, and from
 * then on found by address. No name is read until it is asked for, so building a table never
 * touches the pages of a string table. A zeroed table is empty.
 */
#pragma once

#include "util/base/arena.h"
#include "util/base/cursor.h"
#include "util/base/output.h"
#include "util/base/vec.h"
#include "util/symbol/symbol.h"

/* Addresses that all belong to one symbol. A symbol with others inside it has several ranges. */
struct symbol_range {
	u64 start;
	u32 size;
	u32 symbol;
};

struct symbol_table {
	VEC(struct symbol) symbols;
	/* Ascending, without overlaps. */
	VEC(struct symbol_range) ranges;
	/* For each equal slice of addresses from `base` on, the first range that may reach it. */
	u32 *buckets;
	u64 base;
	u32 last_bucket;
	u32 shift;
	/* Unless it is NULL, all the above lie in an image, and these are the names there. */
	const char *image_names;
	/* By symbol, the names worked out so far: as they were found, and demangled. */
	VEC(const char *) spellings[2];
	struct arena names;
};

enum overlap_rule {
	/* Symbols at one address are aliases, and an inner symbol hides part of an outer one. */
	INNERMOST_WINS,
	/* Code was replaced as time went on. */
	LAST_ADDED_WINS,
};

/* The name is borrowed for the life of the table. */
static inline void symbol_table_add(struct symbol_table *table, struct symbol symbol)
{
	symbol.size = (u32)MIN(symbol.size, UINT64_MAX - symbol.start);
	if (symbol.size && table->symbols.count < 1U << SYMBOL_INDEX_BITS)
		vec_push(&table->symbols, symbol);
}

/* Adds the symbols of another table, each with `delta` added to its address. */
void symbol_table_add_moved(struct symbol_table *table, const struct symbol_table *from, u64 delta);
void symbol_table_index(struct symbol_table *table, enum overlap_rule rule);
/* In place of that, for a table whose ranges were given with its symbols. */
void symbol_table_index_ranges(struct symbol_table *table);
void symbol_table_deinit(struct symbol_table *table);

/* Appends an indexed table as it is in memory, at a multiple of 8 bytes from the start. */
void symbol_table_put_image(const struct symbol_table *table, struct output *out);
/* Makes an empty table use such an image in place. The caller vouches for its contents. */
void symbol_table_take_image(struct symbol_table *table, struct cursor *image);

static inline const char *symbol_table_raw_name(const struct symbol_table *table,
						const struct symbol *symbol)
{
	return table->image_names ? table->image_names + symbol->name_offset : symbol->name;
}

/* The index of the first range that holds the address or lies after it. */
size_t symbol_table_range_from(const struct symbol_table *table, u64 addr);
const struct symbol_range *symbol_table_find_range(const struct symbol_table *table, u64 addr);
const struct symbol *symbol_table_find(const struct symbol_table *table, u64 addr);
/* The best of the symbol's names, safe to print. One thread at a time may ask. */
const char *symbol_table_name(struct symbol_table *table, const struct symbol *symbol,
			      bool demangled);

/* Whether `a` reads better than its alias `b`: fewer leading underscores, and then longer. */
bool symbol_name_is_better(const char *a, const char *b);
