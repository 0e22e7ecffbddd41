/*
 * The writable variables of a program or library, by ELF address. They are kept apart from its
 * code's symbols, since .bss has no place in the file and few commands want them.
 */
#pragma once

#include "util/symbol/elf_symbols.h"
#include "util/symbol/object.h"

/* Zeroed, it has none. It must be released before its object is. */
struct variables {
	Elf *elf;
	Elf *debug;
	segment_list code;
	/* As large as they are in memory, and with their addresses in place of file offsets. */
	segment_list data;
	bool has_table;
	struct symbol_table table;
};

/* Reads only the segments, and nothing from a file that is not the recorded one. */
void variables_init(struct variables *variables, struct object *object);
void variables_deinit(struct variables *variables);

/* Where the file's address 0 lies, given a mapping of its code. False if that maps none. */
bool variables_load_base(const struct variables *variables, u64 start, u64 size, u64 file_offset,
			 u64 *base);
/* Whether an address is in a writable segment. */
bool variables_cover(const struct variables *variables, u64 elf_addr);
/* A symbol of variables->table, which loads on first use, or NULL. */
const struct symbol *variables_find(struct variables *variables, struct object *object,
				    u64 elf_addr);
