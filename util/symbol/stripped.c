#include "util/symbol/stripped.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <lzma.h>

#include "util/base/output.h"

/* Real tables are at most tens of megabytes. */
#define MAX_MINI_BYTES ((size_t)512 << 20)
/* Enough for xz -9. */
#define MAX_XZ_MEMORY ((u64)128 << 20)
#define XZ_STEP_BYTES 65536
#define ENCODING_FORMAT_MASK 0x0f

static bool decompress_xz(struct output *out, struct cursor stored)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret status = lzma_stream_decoder(&stream, MAX_XZ_MEMORY, 0);

	stream.next_in = stored.at;
	stream.avail_in = cursor_left(&stored);
	while (status == LZMA_OK && output_size(out) < MAX_MINI_BYTES) {
		stream.next_out = (u8 *)output_reserve(out, XZ_STEP_BYTES);
		stream.avail_out = XZ_STEP_BYTES;
		status = lzma_code(&stream, LZMA_FINISH);
		out->at = (char *)stream.next_out;
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

bool stripped_add_mini_symbols(struct symbol_table *table, Elf *elf, size_t count_to_beat,
			       const segment_list *segments)
{
	struct elf_section section = elf_section_named(elf, ".gnu_debugdata");
	CLEANUP(output_deinit) struct output image = output_for_memory();

	if (!section.scn || !decompress_xz(&image, elf_section_bytes(elf, &section)))
		return false;

	/* The names stay in the image, so it must last as long as the table. */
	size_t size = output_size(&image);
	AUTO_ELF Elf *mini =
		elf_file_from_memory(arena_copy(&table->names, image.start, size), size);

	if (elf_symbols_of(mini, SHT_SYMTAB).count <= count_to_beat)
		return false;
	elf_add_symbols(table, mini, SHT_SYMTAB, segments);
	return true;
}

/* The layout of .eh_frame and its header is that of the Linux Standard Base, chapter 10.6. */
struct frame_section {
	Elf *elf;
	Elf_Data data;
	u64 elf_addr;
	bool is_64_bit;
	/* The last CIE that was read, and how its FDEs encode addresses. */
	u64 cie_offset;
	u8 encoding;
};

/* Overruns on the variable-length formats, which no linker can relocate. */
static u64 read_encoded(struct cursor *cursor, u8 encoding, bool is_64_bit)
{
	switch (encoding & ENCODING_FORMAT_MASK) {
	case DW_EH_PE_absptr:
		return is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_sdata4:
		return (u64)(s32)cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	default:
		cursor_take(cursor, UINT64_MAX);
		return 0;
	}
}

size_t stripped_count_functions(Elf *elf)
{
	struct elf_section section = elf_section_named(elf, ".eh_frame_hdr");
	struct cursor header = elf_section_bytes(elf, &section);
	bool is_64_bit = gelf_getclass(elf) == ELFCLASS64;
	u8 version = cursor_u8(&header);
	u8 pointer_encoding = cursor_u8(&header);
	u8 count_encoding = cursor_u8(&header);

	cursor_u8(&header);
	read_encoded(&header, pointer_encoding, is_64_bit);

	u64 count = read_encoded(&header, count_encoding, is_64_bit);

	return version == 1 && !header.overrun ? count : 0;
}

static u8 read_cie_encoding(struct frame_section *section, u64 offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (dwarf_next_cfi((const u8 *)elf_getident(section->elf, NULL), &section->data, true,
			   offset, &next, &entry) ||
	    !dwarf_cfi_cie_p(&entry))
		return DW_EH_PE_omit;

	struct cursor data =
		cursor_over(entry.cie.augmentation_data, entry.cie.augmentation_data_size, false);

	for (const char *letter = entry.cie.augmentation; *letter; letter++) {
		if (*letter == 'R')
			return cursor_u8(&data);
		if (*letter == 'L')
			cursor_u8(&data);
		else if (*letter == 'P')
			read_encoded(&data, cursor_u8(&data), section->is_64_bit);
	}
	return DW_EH_PE_absptr;
}

/* `entry` starts after its length. False for a CIE, and for an FDE that cannot be read. */
static bool read_function(struct frame_section *section, struct cursor entry, u64 *elf_addr,
			  u64 *size)
{
	u64 offset = (u64)(entry.at - (const u8 *)section->data.d_buf);
	u32 distance_to_cie = cursor_u32(&entry);

	if (!distance_to_cie || distance_to_cie > offset)
		return false;
	if (section->cie_offset != offset - distance_to_cie) {
		section->cie_offset = offset - distance_to_cie;
		section->encoding = read_cie_encoding(section, section->cie_offset);
	}

	u8 base = section->encoding & ~ENCODING_FORMAT_MASK;

	*elf_addr = read_encoded(&entry, section->encoding, section->is_64_bit);
	*size = read_encoded(&entry, section->encoding, section->is_64_bit);
	if (base == DW_EH_PE_pcrel)
		*elf_addr += section->elf_addr + offset + sizeof(distance_to_cie);
	return !entry.overrun && (base == DW_EH_PE_pcrel || base == DW_EH_PE_absptr);
}

/* The header's table has no sizes, and one pass in file order finds them soonest. */
void stripped_add_functions(struct symbol_table *table, Elf *elf, const segment_list *segments)
{
	struct elf_section found = elf_section_named(elf, ".eh_frame");
	struct cursor entries = elf_section_bytes(elf, &found);
	struct frame_section section = {
		.elf = elf,
		.data = { .d_buf = (void *)entries.at, .d_size = cursor_left(&entries) },
		.elf_addr = found.header.sh_addr,
		.is_64_bit = gelf_getclass(elf) == ELFCLASS64,
		.cie_offset = UINT64_MAX,
	};

	for (u32 length; (length = cursor_u32(&entries));) {
		struct cursor entry = cursor_slice(&entries, length);
		struct symbol symbol = { .is_unnamed = true, .name = "" };
		u64 elf_addr;
		u64 size;

		if (entry.overrun || !read_function(&section, entry, &elf_addr, &size) ||
		    !segments_file_offset(segments, elf_addr, &symbol.start))
			continue;
		symbol.size = (u32)MIN(size, UINT32_MAX);
		symbol_table_add(table, symbol);
	}
}
