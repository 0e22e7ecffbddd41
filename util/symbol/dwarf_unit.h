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
	bool is_read;
	/* Its language has namespaces or classes. */
	bool has_scopes;
	VEC(struct code_scope) scopes;
	/* The innermost scope at each address. */
	struct range_table table;
	struct unit_lines lines;
};

/* Fills in a unit of which only `die` is set. */
void dwarf_unit_read(struct dwarf_unit *unit, const struct dwarf_file *file);
void dwarf_unit_deinit(struct dwarf_unit *unit);
