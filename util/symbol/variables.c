#include "util/symbol/variables.h"

void variables_init(struct variables *variables, struct object *object)
{
	GElf_Phdr header;

	*variables = (struct variables){ .elf = object_open_elf(object) };
	for (int i = 0; segments_next(variables->elf, &i, &header);) {
		if (header.p_flags & PF_X)
			vec_push(&variables->code,
				 { header.p_vaddr, header.p_filesz, header.p_offset });
		if (header.p_flags & PF_W)
			vec_push(&variables->data,
				 { header.p_vaddr, header.p_memsz, header.p_vaddr });
	}
}

void variables_deinit(struct variables *variables)
{
	symbol_table_deinit(&variables->table);
	vec_deinit(&variables->code);
	vec_deinit(&variables->data);
	elf_end(variables->debug);
	elf_end(variables->elf);
}

bool variables_load_base(const struct variables *variables, u64 start, u64 size, u64 file_offset,
			 u64 *base)
{
	vec_for_each(segment, &variables->code) {
		/* A mapping starts at a page, which may be before its segment does. */
		if (segment->file_offset - file_offset < size ||
		    file_offset - segment->file_offset < segment->size) {
			*base = start - file_offset + segment->file_offset - segment->elf_addr;
			return true;
		}
	}
	return false;
}

bool variables_cover(const struct variables *variables, u64 elf_addr)
{
	return segments_file_offset(&variables->data, elf_addr, &elf_addr);
}

const struct symbol *variables_find(struct variables *variables, struct object *object,
				    u64 elf_addr)
{
	struct symbol_table *table = &variables->table;

	if (!variables->has_table) {
		variables->has_table = true;
		variables->debug = object_open_debug_elf(object);
		elf_add_symbols(table, variables->debug ?: variables->elf, SHT_SYMTAB,
				&variables->data);
		elf_add_symbols(table, variables->elf, SHT_DYNSYM, &variables->data);
		symbol_table_index(table, INNERMOST_WINS);
	}
	return symbol_table_find(table, elf_addr);
}
