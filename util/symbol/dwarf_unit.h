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
	/* Of its first entry in the main file, which for split DWARF is only a skeleton. */
	Dwarf_Off offset;
	bool has_read_scopes;
	bool has_read_lines;
	/* Its language has namespaces or classes. */
	bool has_scopes;
	VEC(struct code_scope) scopes;
	/* The innermost scope at each address. */
	struct range_table table;
	struct unit_lines lines;
};

/* These fill in a unit of which at first only `offset` is set. They do nothing when repeated. */
void dwarf_unit_read_scopes(struct dwarf_unit *unit, const struct dwarf_file *file);
void dwarf_unit_read_lines(struct dwarf_unit *unit, struct dwarf_file *file);
void dwarf_unit_deinit(struct dwarf_unit *unit);
