/*
 * An ELF file's DWARF, opened with libdw. Left to itself, libdw inflates every compressed section,
 * one after another. It is shown only those that lines and inline frames need, inflated in
 * parallel.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/vec.h"
#include "util/symbol/elf_file.h"

/* A zeroed one is closed. */
struct dwarf_file {
	/* NULL if the file has no usable DWARF. */
	Dwarf *dwarf;
	/* .debug_line once it has been loaded, and the two sections of strings that it refers to.
	 */
	struct cursor lines;
	struct cursor line_strings;
	struct cursor strings;
	bool has_loaded_lines;
	/* .debug_aranges, which may cover only some units. */
	struct cursor unit_ranges;
	Elf *elf;
	/* The ELF file that libdw sees, and the buffers of its inflated sections. */
	Elf *view;
	VEC(void *) buffers;
};

/* The size of the file's entries once inflated, or 0. `elf` may be NULL. */
u64 dwarf_file_size(Elf *elf);
/* `elf` must stay open for as long as the result. */
void dwarf_file_init(struct dwarf_file *file, Elf *elf, bool with_lines);
/* Does nothing if they are there already. */
void dwarf_file_load_lines(struct dwarf_file *file);
void dwarf_file_deinit(struct dwarf_file *file);
