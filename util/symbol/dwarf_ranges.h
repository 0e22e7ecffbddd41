/*
 * Which unit, scope or line sequence an address belongs to, as a flat sorted table. Where ranges
 * overlap, the one that was added last wins. A zeroed table is empty.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/intern.h"
#include "util/symbol/symbol_table.h"

struct range_table {
	struct symbol_table ranges;
	/* For each of the ranges as they were added. */
	VEC(u32) values;
};

/* False, with nothing added, for a range that is empty or whose code the linker dropped. */
bool range_table_add(struct range_table *table, u64 start, u64 end, u32 value);
/* Adds each range of an entry. False if none was added. */
bool range_table_add_entry(struct range_table *table, Dwarf_Die *die, u32 value);
void range_table_index(struct range_table *table);
void range_table_deinit(struct range_table *table);
/* NO_ID for an address outside every range. */
u32 range_table_find(const struct range_table *table, u64 elf_addr);
