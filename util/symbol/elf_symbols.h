/* The symbols that an ELF file lists, and where in the file their addresses lie. */
#pragma once

#include "util/symbol/elf_file.h"
#include "util/symbol/symbol_table.h"

struct segment {
	u64 elf_addr;
	u64 size;
	u64 file_offset;
};

/* The loadable segments. */
typedef VEC(struct segment) segment_list;

/* Steps to the next one, from an index that starts at 0. `elf` may be NULL. */
bool segments_next(Elf *elf, int *index, GElf_Phdr *header);
void segments_read(segment_list *segments, Elf *elf);
/* Those of `elf`, the file that ran. If that is NULL, they are worked out from its debug file. */
void segments_find(segment_list *segments, Elf *elf, Elf *debug);
/* False for an address that has no bytes in the file. */
bool segments_file_offset(const segment_list *segments, u64 elf_addr, u64 *file_offset);
/* False for an offset that is not loaded. */
bool segments_elf_addr(const segment_list *segments, u64 file_offset, u64 *elf_addr);

/* A section of symbols with its strings. */
struct elf_symbols {
	Elf_Data *data;
	size_t count;
	const char *strings;
	/* Every offset below this starts a string that ends in a NUL. */
	size_t strings_size;
};

/* The section of type SHT_SYMTAB or SHT_DYNSYM. Empty if there is none, or `elf` is NULL. */
struct elf_symbols elf_symbols_of(Elf *elf, u32 type);
/* The symbol's name, or NULL if it has none or there is no such symbol. */
const char *elf_symbols_get(const struct elf_symbols *symbols, size_t index, GElf_Sym *symbol);

/* Adds functions, variables and labels in code. Their names stay in the file, which must last. */
void elf_add_symbols(struct symbol_table *table, Elf *elf, u32 type, const segment_list *segments);
