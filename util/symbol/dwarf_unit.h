/* One compilation unit's functions, inlined calls and lines, read once into tables by address. */
#pragma once

#include "util/symbol/dwarf_lines.h"

/* A function's code, or that of a call that was inlined. */
struct code_scope {
	Dwarf_Die die;
	/* For an inlined call, the scope that made it, which has a lower index. Otherwise NO_ID. */
	u32 caller;
};

struct dwarf_unit {
	/* In the main file, where the lines are. For split DWARF this is only a skeleton. */
	Dwarf_Die die;
	bool has_read_lines;
	/* Its language has namespaces or classes. */
	bool has_scopes;
	VEC(struct code_scope) scopes;
	/* The innermost scope at each address. */
	struct range_table table;
	struct unit_lines lines;
};

/* Reads the scopes of the unit whose first entry is at an offset. A damaged one has none. */
struct dwarf_unit *dwarf_unit_create(const struct dwarf_file *file, Dwarf_Off offset);
void dwarf_unit_destroy(struct dwarf_unit *unit);
/* Does nothing when repeated. */
void dwarf_unit_read_lines(struct dwarf_unit *unit, struct dwarf_file *file);
