/*
 * Which unit has the code at each address. .debug_aranges says so without a unit being opened, but
 * Clang writes none, so the units that it leaves out are asked for their own ranges.
 */
#pragma once

#include "util/symbol/dwarf_unit.h"

/* A zeroed one is empty. */
struct dwarf_index {
	const struct dwarf_file *file;
	/* In the order of the file. Few are ever asked for, and until then `unit` is NULL. */
	VEC(struct indexed_unit {
		Dwarf_Off offset;
		struct dwarf_unit *unit;
	}) units;
	struct range_table table;
};

void dwarf_index_init(struct dwarf_index *index, const struct dwarf_file *file);
void dwarf_index_deinit(struct dwarf_index *index);

/* NULL if no unit has the address. */
struct dwarf_unit *dwarf_index_find(struct dwarf_index *index, u64 elf_addr);
