/*
 * Which of many DWARF entries an address belongs to, as a flat sorted table. Where ranges overlap,
 * the entry that was added last wins. A zeroed table is empty.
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

/* Gives the entry's addresses a value. False if it has none, as when the linker dropped its code.
 */
bool range_table_add(struct range_table *table, Dwarf_Die *die, u32 value);
void range_table_index(struct range_table *table);
void range_table_deinit(struct range_table *table);
/* NO_ID for an address outside every range. */
u32 range_table_find(const struct range_table *table, u64 elf_addr);
