/*
 * Names for the stubs through which code calls other libraries, on x86-64 and arm64. Each stub is
 * decoded to find the GOT slot that it jumps through, and is named after that slot's relocation.
 * Counting stubs off against relocations instead goes wrong whenever a linker reorders either.
 */
#pragma once

#include "util/symbol/elf_symbols.h"

/* `elf` is the file that ran. Call this after adding its other symbols, which name its ifuncs. */
void plt_add_symbols(struct symbol_table *table, Elf *elf, const segment_list *segments);
