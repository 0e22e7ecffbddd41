/*
 * Which unit has the code at each address. .debug_aranges says so without a unit being opened, but
 * Clang writes none, so the units that it leaves out are asked for their own ranges.
 */
#pragma once

#include "util/symbol/dwarf_unit.h"

/* A zeroed one is empty. */
struct dwarf_index {
	/* In the order of the file. */
	VEC(struct dwarf_unit) units;
	struct range_table table;
};

void dwarf_index_init(struct dwarf_index *index, const struct dwarf_file *file);
void dwarf_index_deinit(struct dwarf_index *index);

/* NULL if no unit has the address. */
static inline struct dwarf_unit *dwarf_index_find(const struct dwarf_index *index, u64 elf_addr)
{
	u32 unit = range_table_find(&index->table, elf_addr);

	return unit == NO_ID ? NULL : &index->units.items[unit];
}
