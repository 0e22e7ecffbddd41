/*
 * One unit's line table, DWARF 2 to 5. libdw has a reader for these, but it sorts the rows of all
 * sequences together. Those of code that the linker dropped start at address 0, and so end up among
 * the rows of live code. It also takes several times the time and memory.
 */
#pragma once

#include "util/symbol/dwarf_file.h"
#include "util/symbol/dwarf_ranges.h"

struct unit_row {
	u64 elf_addr;
	u32 file;
	u32 line;
};

struct line_path {
	/* Borrowed from the file, or NULL. */
	const char *name;
	u64 folder;
	/* NULL until it is asked for. */
	const char *whole;
};

/* Indexed as the unit indexes them. */
typedef VEC(struct line_path) line_paths;

/* A zeroed table is empty. */
struct unit_lines {
	line_paths folders;
	line_paths files;
	VEC(struct unit_row) rows;
	/* Runs of rows with ascending addresses. */
	VEC(struct line_sequence {
		size_t first;
		size_t count;
	}) sequences;
	struct range_table sequence_table;
};

/* Keeps the sequences that come before any damage. `file` must outlast the table. */
void unit_lines_read(struct unit_lines *table, const struct dwarf_file *file, Dwarf_Die *unit);
void unit_lines_deinit(struct unit_lines *table);

/* NULL for an address without a row. */
const struct unit_row *unit_lines_find(const struct unit_lines *table, u64 elf_addr);
/* A file's path, safe to print, or NULL. It is made once, in the arena. */
const char *unit_lines_path(struct unit_lines *table, u64 file, struct arena *arena);
