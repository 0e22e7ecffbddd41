/* What the unwinder reads from one object's ELF file: its CFI, and the code that has none. */
#pragma once

#include <elfutils/libdw.h>

#include "arch/arch.h"
#include "util/symbol/elf_symbols.h"
#include "util/symbol/object.h"

struct elf_range {
	u64 start;
	u64 end;
};

typedef VEC(struct elf_range) elf_ranges;

struct code_file {
	struct object *object;
	/* NULL if the file is gone, has changed, or is for another architecture. */
	Elf *elf;
	/* The executable ones. */
	segment_list segments;
	Dwarf_CFI *eh_frame;
	/* .eh_frame_hdr. */
	struct segment index;
	/* Go's code always keeps frame pointers, and its CFI does not say where. */
	bool is_go;
	u64 entry_addr;
	/* Code that calls reach with the stack as they left it, and that leaves it so. */
	elf_ranges stubs;

	/* These are read when first needed. */
	bool debug_frame_read;
	Elf *debug;
	Dwarf *dwarf;
	bool starters_read;
	elf_ranges starters;
};

void code_file_init(struct code_file *file, struct object *object, const struct arch *arch);
void code_file_deinit(struct code_file *file);

/* The CFI of an address, from .eh_frame or from .debug_frame, or NULL. The caller frees it. */
Dwarf_Frame *code_file_eh_frame(const struct code_file *file, u64 elf_addr);
Dwarf_Frame *code_file_debug_frame(struct code_file *file, u64 elf_addr);
bool code_file_matches(const struct code_file *file, u64 file_offset,
		       const struct code_pattern *pattern);
/* The function that holds an address, perhaps with padding after it. Empty if it is not known. */
struct elf_range code_file_function(const struct code_file *file, u64 elf_addr);
bool code_file_is_stub(const struct code_file *file, u64 elf_addr);
/* Whether this is the C library's code that calls `main` or a thread's function. */
bool code_file_is_starter(struct code_file *file, u64 elf_addr);
