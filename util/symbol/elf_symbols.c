#include "util/symbol/elf_symbols.h"

#include <limits.h>

#include "util/base/text.h"

/* Real files have a handful, and every symbol is checked against them. */
#define MAX_SEGMENTS 64

bool segments_next(Elf *elf, int *index, GElf_Phdr *header)
{
	while (*index < MAX_SEGMENTS && gelf_getphdr(elf, (*index)++, header)) {
		if (header->p_type == PT_LOAD)
			return true;
	}
	return false;
}

void segments_read(segment_list *segments, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; segments_next(elf, &i, &header);)
		vec_push(segments, { header.p_vaddr, header.p_filesz, header.p_offset });
}

/*
 * A debug file's own offsets are stale. Linkers put each segment at the first free offset that
 * equals its address modulo alignment.
 */
static void segments_infer(segment_list *segments, Elf *debug)
{
	u64 offset = 0;
	GElf_Phdr header;

	for (int i = 0; segments_next(debug, &i, &header);) {
		offset += (header.p_vaddr - offset) % (header.p_align ?: 1);
		vec_push(segments, { header.p_vaddr, header.p_memsz, offset });
		offset += header.p_memsz;
	}
}

void segments_find(segment_list *segments, Elf *elf, Elf *debug)
{
	if (elf)
		segments_read(segments, elf);
	else
		segments_infer(segments, debug);
}

bool segments_elf_addr(const segment_list *segments, u64 file_offset, u64 *elf_addr)
{
	vec_for_each(segment, segments) {
		if (file_offset - segment->file_offset < segment->size) {
			*elf_addr = file_offset - segment->file_offset + segment->elf_addr;
			return true;
		}
	}
	return false;
}

bool segments_file_offset(const segment_list *segments, u64 elf_addr, u64 *file_offset)
{
	vec_for_each(segment, segments) {
		if (elf_addr - segment->elf_addr < segment->size) {
			*file_offset = elf_addr - segment->elf_addr + segment->file_offset;
			return true;
		}
	}
	return false;
}

struct elf_symbols elf_symbols_of(Elf *elf, u32 type)
{
	struct elf_section section = elf_section_of_type(elf, type);
	Elf_Data *data = elf_getdata(section.scn, NULL);

	if (!data || data->d_type != ELF_T_SYM)
		return (struct elf_symbols){};

	struct elf_section string_section = elf_section_at(elf, section.header.sh_link);
	struct cursor strings = elf_section_bytes(elf, &string_section);
	const u8 *last = strings.at ? memrchr(strings.at, 0, cursor_left(&strings)) : NULL;

	if (!last)
		return (struct elf_symbols){};
	return (struct elf_symbols){
		.data = data,
		.count = MIN(data->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT), INT_MAX),
		.strings = (const char *)strings.at,
		.strings_size = (size_t)(last - strings.at),
	};
}

const char *elf_symbols_get(const struct elf_symbols *symbols, size_t index, GElf_Sym *symbol)
{
	if (index >= symbols->count || !gelf_getsym(symbols->data, (int)index, symbol) ||
	    !symbol->st_name || symbol->st_name >= symbols->strings_size)
		return NULL;
	return symbols->strings + symbol->st_name;
}

/* The bytes from an address to the end of its section, or 0 unless that holds code. */
static u64 code_left(Elf *elf, size_t section_index, u64 elf_addr)
{
	GElf_Shdr section;

	if (!gelf_getshdr(elf_getscn(elf, section_index), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) || elf_addr - section.sh_addr >= section.sh_size)
		return 0;
	return section.sh_addr + section.sh_size - elf_addr;
}

static bool names_code_or_data(const GElf_Sym *symbol, const char *name)
{
	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return false;
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
		return true;
	case STT_OBJECT:
		return symbol->st_size;
	case STT_NOTYPE:
		/* ARM and RISC-V mark changes between code and data with "$x", "$d" and so on. */
		return *name != '$' && !starts_with(name, ".L");
	default:
		return false;
	}
}

static enum symbol_binding binding_of(const GElf_Sym *symbol)
{
	switch (GELF_ST_BIND(symbol->st_info)) {
	case STB_WEAK:
		return BINDING_WEAK;
	case STB_GLOBAL:
		return BINDING_GLOBAL;
	default:
		return BINDING_LOCAL;
	}
}

void elf_add_symbols(struct symbol_table *table, Elf *elf, u32 type, const segment_list *segments)
{
	struct elf_symbols symbols = elf_symbols_of(elf, type);
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		return;
	vec_reserve(&table->symbols, table->symbols.count + symbols.count);
	for (size_t i = 0; i < symbols.count; i++) {
		GElf_Sym stored;
		const char *name = elf_symbols_get(&symbols, i, &stored);

		if (!name || !names_code_or_data(&stored, name))
			continue;
		/* The lowest bit of a function's address says that it is Thumb code. */
		if (header.e_machine == EM_ARM && GELF_ST_TYPE(stored.st_info) != STT_OBJECT)
			stored.st_value &= ~UINT64_C(1);

		u64 size = stored.st_size ?: code_left(elf, stored.st_shndx, stored.st_value);
		struct symbol symbol = {
			.size = (u32)MIN(size, UINT32_MAX),
			.binding = binding_of(&stored),
			.unsized = !stored.st_size,
			.is_ifunc = GELF_ST_TYPE(stored.st_info) == STT_GNU_IFUNC,
			.name = name,
		};

		if (segments_file_offset(segments, stored.st_value, &symbol.start))
			symbol_table_add(table, symbol);
	}
}
