#include "util/symbol/got.h"

#include <limits.h>

#include "util/symbol/elf_symbols.h"

void got_read(struct got *got, Elf *elf)
{
	struct elf_section table = elf_section_named(elf, ".got");
	struct elf_section relocations = elf_section_named(elf, ".rela.dyn");
	struct elf_symbols symbols = elf_symbols_of(elf, SHT_DYNSYM);
	Elf_Data *data = table.scn ? elf_getdata(relocations.scn, NULL) : NULL;
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; i < INT_MAX && gelf_getrela(data, i, &relocation); i++) {
		if (relocation.r_offset - table.header.sh_addr >= table.header.sh_size)
			continue;
		*vec_at_grown(&got->slots, intern(&got->elf_addrs, relocation.r_offset)) =
			(struct got_slot){ elf_symbols_get(&symbols, GELF_R_SYM(relocation.r_info),
							   &symbol),
					   (u64)relocation.r_addend };
	}
}

void got_deinit(struct got *got)
{
	intern_deinit(&got->elf_addrs);
	vec_deinit(&got->slots);
}

const struct got_slot *got_find(const struct got *got, u64 elf_addr)
{
	u32 id = intern_find(&got->elf_addrs, elf_addr);

	return id == NO_ID ? NULL : &got->slots.items[id];
}
