/* What can still be learnt about the functions of a file without a whole symbol table. */
#pragma once

#include "util/symbol/elf_symbols.h"

/*
 * Adds the symbols of MiniDebugInfo, the compressed table in .gnu_debugdata, if it has more than
 * `count_to_beat`. It leaves out the dynamic ones. Returns whether it did.
 */
bool stripped_add_mini_symbols(struct symbol_table *table, Elf *elf, size_t count_to_beat,
			       const segment_list *segments);

/* Adds an unnamed symbol for each function that .eh_frame describes. Named ones hide these. */
void stripped_add_functions(struct symbol_table *table, Elf *elf, const segment_list *segments);
/* How many those are, by .eh_frame_hdr, without reading them. 0 if that does not say. */
size_t stripped_count_functions(Elf *elf);
