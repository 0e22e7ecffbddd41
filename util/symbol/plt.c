#include "util/symbol/plt.h"

#include <inttypes.h>
#include <limits.h>

#include "util/base/intern.h"

#define ARM64_BTI_C 0xd503245f
#define ARM64_ADRP_X16 0x90000010
#define ARM64_ADRP_MASK 0x9f00001f
#define ARM64_LDR_X17_FROM_X16 0xf9400211
#define ARM64_LDR_MASK 0xffc003ff
#define ARM64_PUSH_X16_X30 0xa9bf7bf0
#define ARM64_PAGE_BITS 12

struct plt_format {
	u16 machine;
	u32 irelative_type;
	u32 alignment;
	u32 max_stub_size;
	/* Steps over the start of a stub at `elf_addr`. Returns its slot's address, or 0. */
	u64 (*decode)(struct cursor *code, u64 elf_addr);
};

struct stub {
	struct symbol symbol;
	u32 slot;
};

struct plt {
	const struct plt_format *format;
	struct symbol_table *table;
	const segment_list *segments;
	VEC(struct stub) stubs;
	INTERN(u64) slots;
	VEC(const char *) name_of_slot;
	size_t named_slots;
	/* The file offsets of ifunc resolvers, and the best symbol for each. */
	INTERN(u64) resolvers;
	VEC(struct symbol) ifunc_of_resolver;
};

static bool skip_bytes(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return cursor_left(code) >= size && !memcmp(code->at, bytes, size) &&
	       cursor_take(code, size);
}

static u64 decode_x86_64(struct cursor *code, u64 elf_addr)
{
	const u8 *start = code->at;

	skip_bytes(code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip_bytes(code, "\x41\xbb"))     /* mov $index, %r11d, in mold's stubs */
		cursor_u32(code);
	skip_bytes(code, "\xf2");	   /* bnd */
	if (!skip_bytes(code, "\xff\x25")) /* jmp *offset(%rip) */
		return 0;

	s64 offset = (s32)cursor_u32(code);

	return elf_addr + (u64)(code->at - start + offset);
}

static u64 decode_arm64(struct cursor *code, u64 elf_addr)
{
	u32 adrp = cursor_u32(code);

	if (adrp == ARM64_BTI_C) {
		adrp = cursor_u32(code);
		elf_addr += sizeof(u32);
	}
	/* The first entry, which calls the dynamic linker, goes on as a stub does. */
	if (adrp == ARM64_PUSH_X16_X30)
		cursor_u32(code);
	if ((adrp & ARM64_ADRP_MASK) != ARM64_ADRP_X16)
		return 0;

	u32 load = cursor_u32(code);
	/* A signed count of pages: bits 23 to 5, then bits 30 and 29. */
	s64 pages = (s64)((s32)(adrp << 8) >> 13) * 4 + (adrp >> 29 & 3);

	if ((load & ARM64_LDR_MASK) != ARM64_LDR_X17_FROM_X16)
		return 0;
	return (((elf_addr >> ARM64_PAGE_BITS) + (u64)pages) << ARM64_PAGE_BITS) +
	       (load >> 10 & 0xfff) * sizeof(u64);
}

static const struct plt_format formats[] = {
	{ EM_X86_64, R_X86_64_IRELATIVE, 8, 16, decode_x86_64 },
	{ EM_AARCH64, R_AARCH64_IRELATIVE, 4, 24, decode_arm64 },
};

static void find_stubs(struct plt *plt, Elf *elf, const struct elf_section *section)
{
	struct cursor code = elf_section_bytes(elf, section);
	const u8 *start = code.at;

	/* Instructions are little-endian even where data is not. */
	code.swap = __BYTE_ORDER == __BIG_ENDIAN;
	while (cursor_left(&code)) {
		const u8 *at = code.at;
		u64 elf_addr = section->header.sh_addr + (u64)(at - start);
		struct symbol symbol = {
			.size = (u32)MIN(cursor_left(&code), plt->format->max_stub_size),
			.binding = BINDING_GLOBAL,
			.unsized = true,
			.is_plt = true,
		};
		u64 slot = plt->format->decode(&code, elf_addr);

		if (slot && !code.overrun &&
		    segments_file_offset(plt->segments, elf_addr, &symbol.start)) {
			u32 id = intern(&plt->slots, slot);

			vec_push(&plt->stubs, { symbol, id });
		}
		cursor_take(&code, code.at == at ? plt->format->alignment
						 : -(u64)(code.at - at) % plt->format->alignment);
	}
}

static void find_ifuncs(struct plt *plt)
{
	vec_for_each(symbol, &plt->table->symbols) {
		if (!symbol->is_ifunc)
			continue;

		u32 id = intern(&plt->resolvers, symbol->start);
		struct symbol *best = vec_at_grown(&plt->ifunc_of_resolver, id);

		/* Binding says little here: the public name of an ifunc is often the weak one. */
		if (!best->name || symbol_name_is_better(symbol->name, best->name))
			*best = *symbol;
	}
}

static const char *name_ifunc(struct plt *plt, u64 resolver_addr)
{
	u64 file_offset;
	u32 id = segments_file_offset(plt->segments, resolver_addr, &file_offset)
			 ? intern_find(&plt->resolvers, file_offset)
			 : NO_ID;

	if (id < plt->ifunc_of_resolver.count)
		return plt->ifunc_of_resolver.items[id].name;
	return arena_printf(&plt->table->names, "*ABS*+%#" PRIx64, resolver_addr);
}

static void name_slots(struct plt *plt, Elf *elf, const struct elf_section *section)
{
	struct elf_symbols symbols = elf_symbols_of(elf, SHT_DYNSYM);
	Elf_Data *data = elf_getdata(section->scn, NULL);
	size_t count = data ? data->d_size / gelf_fsize(elf, ELF_T_RELA, 1, EV_CURRENT) : 0;

	for (int i = (int)MIN(count, INT_MAX); i-- && plt->named_slots < plt->slots.count;) {
		GElf_Rela relocation;
		GElf_Sym symbol;

		if (!gelf_getrela(data, i, &relocation))
			return;

		u32 slot = intern_find(&plt->slots, relocation.r_offset);

		if (slot == NO_ID)
			continue;

		const char **name = vec_at_grown(&plt->name_of_slot, slot);

		if (*name)
			continue;
		if (GELF_R_TYPE(relocation.r_info) == plt->format->irelative_type)
			*name = name_ifunc(plt, (u64)relocation.r_addend);
		else
			*name = elf_symbols_get(&symbols, GELF_R_SYM(relocation.r_info), &symbol);
		plt->named_slots += *name != NULL;
	}
}

static void plt_deinit(struct plt *plt)
{
	vec_deinit(&plt->stubs);
	intern_deinit(&plt->slots);
	vec_deinit(&plt->name_of_slot);
	intern_deinit(&plt->resolvers);
	vec_deinit(&plt->ifunc_of_resolver);
}

static const struct plt_format *format_of(Elf *elf)
{
	GElf_Ehdr header;

	for (size_t i = 0; i < ARRAY_SIZE(formats) && gelf_getehdr(elf, &header); i++) {
		if (formats[i].machine == header.e_machine)
			return &formats[i];
	}
	return NULL;
}

void plt_add_symbols(struct symbol_table *table, Elf *elf, const segment_list *segments)
{
	static const char *const stub_sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	/* Read backwards in this order, a large library's megabytes of others are never reached. */
	static const char *const relocation_sections[] = { ".rela.plt", ".rela.iplt", ".rela.dyn" };
	CLEANUP(plt_deinit) struct plt plt = { format_of(elf), table, .segments = segments };

	if (!plt.format)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(stub_sections); i++) {
		struct elf_section section = elf_section_named(elf, stub_sections[i]);

		find_stubs(&plt, elf, &section);
	}
	find_ifuncs(&plt);
	for (size_t i = 0; i < ARRAY_SIZE(relocation_sections); i++) {
		struct elf_section section = elf_section_named(elf, relocation_sections[i]);

		name_slots(&plt, elf, &section);
	}
	vec_for_each(stub, &plt.stubs) {
		stub->symbol.name = *vec_at_grown(&plt.name_of_slot, stub->slot);
		if (stub->symbol.name)
			symbol_table_add(table, stub->symbol);
	}
}
