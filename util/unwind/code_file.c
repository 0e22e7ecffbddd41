#include "util/unwind/code_file.h"

#include <dwarf.h>

#include "util/base/text.h"

static void read_segments(struct code_file *file)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
		struct segment segment = { header.p_vaddr, header.p_filesz, header.p_offset };

		if (header.p_type == PT_LOAD && header.p_flags & PF_X)
			vec_push(&file->segments, segment);
		else if (header.p_type == PT_GNU_EH_FRAME)
			file->index = segment;
	}
}

static void read_sections(struct code_file *file)
{
	for (struct elf_section section = {}; elf_section_next(file->elf, &section);) {
		u64 start = section.header.sh_addr;

		if (starts_with(section.name, ".plt") || !strcmp(section.name, ".iplt"))
			vec_push(&file->stubs, { start, start + section.header.sh_size });
		/* Their first instruction is often the first to touch its page. */
		else if (!strcmp(section.name, ".init") || !strcmp(section.name, ".fini"))
			vec_push(&file->stubs, { start, start + 1 });
		else if (!strcmp(section.name, ".go.buildinfo"))
			file->is_go = true;
	}
}

void code_file_init(struct code_file *file, struct object *object, const struct arch *arch)
{
	AUTO_ELF Elf *elf = object_open_elf(object);
	GElf_Ehdr header;

	*file = (struct code_file){ .object = object };
	if (!gelf_getehdr(elf, &header) || header.e_machine != arch->elf_machine ||
	    header.e_ident[EI_CLASS] != ELFCLASS64)
		return;
	file->elf = TAKE(elf);
	file->entry_addr = header.e_entry;
	file->eh_frame = dwarf_getcfi_elf(file->elf);
	read_segments(file);
	read_sections(file);
}

void code_file_deinit(struct code_file *file)
{
	dwarf_cfi_end(file->eh_frame);
	dwarf_end(file->dwarf);
	elf_end(file->debug);
	elf_end(file->elf);
	vec_deinit(&file->segments);
	vec_deinit(&file->stubs);
	vec_deinit(&file->starters);
}

bool code_file_matches(const struct code_file *file, u64 file_offset,
		       const struct code_pattern *pattern)
{
	struct cursor code =
		elf_file_bytes(file->elf, file_offset - pattern->pc_offset, pattern->size);

	return !code.overrun && !memcmp(code.at, pattern->bytes, pattern->size);
}

static Dwarf_Frame *find_frame(Dwarf_CFI *cfi, u64 elf_addr)
{
	Dwarf_Frame *frame;

	return dwarf_cfi_addrframe(cfi, elf_addr, &frame) ? NULL : frame;
}

Dwarf_Frame *code_file_eh_frame(const struct code_file *file, u64 elf_addr)
{
	return find_frame(file->eh_frame, elf_addr);
}

/* libdw inflates every debug section as it opens a file, so it gets only those that can help. */
static Dwarf *open_if_has_frames(Elf *elf)
{
	if (!elf_section_named(elf, ".debug_frame").scn &&
	    !elf_section_named(elf, ".zdebug_frame").scn)
		return NULL;
	return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}

Dwarf_Frame *code_file_debug_frame(struct code_file *file, u64 elf_addr)
{
	if (!file->debug_frame_read) {
		file->debug_frame_read = true;
		file->dwarf = open_if_has_frames(file->elf);
		if (!file->dwarf) {
			file->debug = object_open_debug_elf(file->object);
			file->dwarf = open_if_has_frames(file->debug);
		}
	}
	return find_frame(dwarf_getcfi(file->dwarf), elf_addr);
}

static bool ranges_hold(const elf_ranges *ranges, u64 elf_addr)
{
	vec_for_each(range, ranges)
		if (elf_addr >= range->start && elf_addr < range->end)
			return true;
	return false;
}

bool code_file_is_stub(const struct code_file *file, u64 elf_addr)
{
	return ranges_hold(&file->stubs, elf_addr);
}

/* The name of a function that the file defines, or NULL. */
static const char *get_function(const struct elf_symbols *symbols, size_t index, GElf_Sym *symbol)
{
	const char *name = elf_symbols_get(symbols, index, symbol);

	return name && symbol->st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol->st_info) == STT_FUNC
		       ? name
		       : NULL;
}

/* The index has the start of each function with CFI, in order. Linkers all encode it one way. */
static struct elf_range indexed_function(const struct code_file *file, u64 elf_addr)
{
	static const u8 encoding[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				       DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct cursor index = elf_file_bytes(file->elf, file->index.file_offset, file->index.size);
	const u8 *header = cursor_take(&index, sizeof(encoding) + sizeof(u32));
	u32 count = cursor_u32(&index);
	const u8 *entries = cursor_take_array(&index, count, sizeof(u64));
	struct elf_range range = {};

	if (index.overrun || memcmp(header, encoding, sizeof(encoding)) != 0)
		return range;
	vec_for_each(segment, &file->segments)
		if (elf_addr - segment->elf_addr < segment->size)
			range.end = segment->elf_addr + segment->size;
	for (size_t low = 0, high = count; low < high;) {
		size_t middle = (low + high) / 2;
		u64 start = file->index.elf_addr +
			    (u64)(s32)load_u32(entries + middle * sizeof(u64), index.swap);

		if (start <= elf_addr) {
			range.start = start;
			low = middle + 1;
		} else {
			range.end = start;
			high = middle;
		}
	}
	return range;
}

struct elf_range code_file_function(const struct code_file *file, u64 elf_addr)
{
	AUTO_FREE Dwarf_Frame *frame = code_file_eh_frame(file, elf_addr);
	struct elf_range range = frame ? indexed_function(file, elf_addr) : (struct elf_range){};

	if (range.start)
		return range;

	struct elf_symbols symbols = elf_symbols_of(file->elf, SHT_SYMTAB);
	GElf_Sym symbol;

	for (size_t i = 0; i < symbols.count; i++)
		if (get_function(&symbols, i, &symbol) &&
		    elf_addr - symbol.st_value < symbol.st_size)
			return (struct elf_range){ symbol.st_value,
						   symbol.st_value + symbol.st_size };
	return (struct elf_range){};
}

static struct elf_range unnamed_code_before(const struct elf_symbols *symbols, u64 elf_addr)
{
	struct elf_range range = { 0, elf_addr };
	GElf_Sym symbol;

	for (size_t i = 0; i < symbols->count; i++)
		if (get_function(symbols, i, &symbol) && symbol.st_value < elf_addr)
			range.start = MAX(range.start, symbol.st_value + symbol.st_size);
	return range.start ? range : (struct elf_range){};
}

/*
 * glibc does not export __libc_start_call_main or start_thread. Each lies directly before the
 * exported function of its source file, which finds it in a stripped library.
 */
static void read_starters(struct code_file *file)
{
	struct elf_symbols all = elf_symbols_of(file->elf, SHT_SYMTAB);
	struct elf_symbols symbols = all.count ? all : elf_symbols_of(file->elf, SHT_DYNSYM);
	GElf_Sym symbol;

	for (size_t i = 0; i < symbols.count; i++) {
		const char *name = get_function(&symbols, i, &symbol) ?: "";
		bool starts_main = starts_with(name, "__libc_start_");

		if (starts_main || !strcmp(name, "start_thread"))
			vec_push(&file->starters,
				 { symbol.st_value, symbol.st_value + symbol.st_size });
		if (!all.count && (starts_main || !strcmp(name, "pthread_create")))
			vec_push(&file->starters, unnamed_code_before(&symbols, symbol.st_value));
	}
}

bool code_file_is_starter(struct code_file *file, u64 elf_addr)
{
	if (!file->starters_read)
		read_starters(file);
	file->starters_read = true;
	return ranges_hold(&file->starters, elf_addr);
}
