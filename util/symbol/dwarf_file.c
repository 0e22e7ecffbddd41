#include "util/symbol/dwarf_file.h"

#include <libdeflate.h>
#include <zstd.h>

#include "util/base/output.h"
#include "util/base/workers.h"

/* From the ELF specification. Debian 12's elf.h is older. */
#define COMPRESSION_ZSTD 2
/* The most that deflate can achieve. Real debug information stays far below it with zstd too. */
#define MAX_COMPRESSION_RATIO 1032
/* Less than this inflates sooner than a thread starts. */
#define MIN_PARALLEL_BYTES 262144

enum {
	SECTION_INFO,
	SECTION_STR,
	SECTION_LINE,
	SECTION_LINE_STR,
	SECTION_ARANGES,
};

/* The largest come first, which is the best order to start inflating them in. */
static const char *const needed_sections[] = {
	[SECTION_INFO] = ".debug_info",
	[SECTION_STR] = ".debug_str",
	[SECTION_LINE] = ".debug_line",
	[SECTION_LINE_STR] = ".debug_line_str",
	[SECTION_ARANGES] = ".debug_aranges",
	".debug_abbrev",
	".debug_ranges",
	".debug_rnglists",
	".debug_addr",
	".debug_str_offsets",
};

struct debug_section {
	struct cursor stored;
	/* An ELFCOMPRESS_ value, or 0. */
	u32 compression;
	u64 size;
	void *inflated;
};

/* The name is as in ".debug_info". Before SHF_COMPRESSED, a compressed one was ".zdebug_info". */
static struct debug_section find_section(Elf *elf, const char *name)
{
	struct elf_section section = elf_section_named(elf, name);
	struct debug_section found = { .stored = elf_section_bytes(elf, &section) };

	found.size = cursor_left(&found.stored);
	if (!section.scn) {
		AUTO_FREE char *old_name = xasprintf(".z%s", name + 1);

		section = elf_section_named(elf, old_name);
		found.stored = elf_section_bytes(elf, &section);
		found.stored.swap = __BYTE_ORDER != __BIG_ENDIAN;
		cursor_take(&found.stored, strlen("ZLIB"));
		found.compression = ELFCOMPRESS_ZLIB;
		found.size = cursor_u64(&found.stored);
	} else if (section.header.sh_flags & SHF_COMPRESSED) {
		GElf_Chdr header = {};

		gelf_getchdr(section.scn, &header);
		cursor_take(&found.stored, gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT));
		found.compression = header.ch_type;
		found.size = header.ch_type ? header.ch_size : 0;
	}
	if (found.size / MAX_COMPRESSION_RATIO >= cursor_left(&found.stored))
		return (struct debug_section){};
	return found;
}

u64 dwarf_file_size(Elf *elf)
{
	return find_section(elf, needed_sections[SECTION_INFO]).size;
}

static bool inflate_zlib(const struct debug_section *section)
{
	struct libdeflate_decompressor *inflater = xcheck(libdeflate_alloc_decompressor());
	enum libdeflate_result result = libdeflate_zlib_decompress(
		inflater, section->stored.at, cursor_left(&section->stored), section->inflated,
		section->size, NULL);

	libdeflate_free_decompressor(inflater);
	return result == LIBDEFLATE_SUCCESS;
}

static bool inflate_zstd(const struct debug_section *section)
{
	return ZSTD_decompress(section->inflated, section->size, section->stored.at,
			       cursor_left(&section->stored)) == section->size;
}

/* A section that cannot be inflated becomes empty. */
static void inflate_section(void *sections, size_t index, size_t worker)
{
	struct debug_section *section = (struct debug_section *)sections + index;

	if (!section->compression || !section->size)
		return;
	/* The size is only the file's claim, so a refusal must not end the program. */
	section->inflated = try_allocate(section->size);
	if (!section->inflated ||
	    !(section->compression == COMPRESSION_ZSTD ? inflate_zstd : inflate_zlib)(section))
		section->size = 0;
}

static void inflate_sections(struct debug_section *sections, size_t count)
{
	u64 bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += sections[i].compression ? sections[i].size : 0;
	if (bytes >= MIN_PARALLEL_BYTES) {
		workers_run(count, inflate_section, sections);
		return;
	}
	for (size_t i = 0; i < count; i++)
		inflate_section(sections, i, 0);
}

static const u8 *section_bytes(const struct debug_section *section)
{
	return section->inflated ?: section->stored.at;
}

static struct cursor section_cursor(Elf *elf, const struct debug_section *section)
{
	return cursor_over(section_bytes(section), section->size, elf_file_bytes(elf, 0, 0).swap);
}

/* Returns the section's index. libelf borrows the bytes. */
static size_t add_section(Elf *view, u32 type, size_t name, const void *bytes, size_t size)
{
	Elf_Scn *scn = xcheck(elf_newscn(view));
	Elf_Data *data = xcheck(elf_newdata(scn));

	data->d_buf = (void *)bytes;
	data->d_size = size;
	gelf_update_shdr(scn,
			 &(GElf_Shdr){ .sh_name = (u32)name, .sh_type = type, .sh_size = size });
	return elf_ndxscn(scn);
}

static void fill_view(struct dwarf_file *file, GElf_Ehdr *header,
		      const struct debug_section *sections)
{
	struct output names = output_for_memory();

	output_char(&names, '\0');
	for (size_t i = 0; i < ARRAY_SIZE(needed_sections); i++) {
		vec_push(&file->buffers, sections[i].inflated);
		if (sections[i].size)
			add_section(file->view, SHT_PROGBITS, output_size(&names),
				    section_bytes(&sections[i]), sections[i].size);
		output_bytes(&names, needed_sections[i], strlen(needed_sections[i]) + 1);
	}
	vec_push(&file->buffers, names.start);
	header->e_shstrndx =
		(u16)add_section(file->view, SHT_STRTAB, 0, names.start, output_size(&names));
	gelf_update_ehdr(file->view, header);
}

/* libdw takes the strings' ends on trust. */
static void drop_unended_string(struct debug_section *section)
{
	while (section->size && section_bytes(section)[section->size - 1])
		section->size--;
}

void dwarf_file_init(struct dwarf_file *file, Elf *elf, bool with_lines)
{
	struct debug_section sections[ARRAY_SIZE(needed_sections)];
	GElf_Ehdr header;

	*file = (struct dwarf_file){ .elf = elf, .has_loaded_lines = with_lines };
	if (!gelf_getehdr(elf, &header))
		return;
	file->view = xcheck(elf_clone(elf, ELF_C_EMPTY));
	xcheck(gelf_newehdr(file->view, gelf_getclass(elf)));
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		sections[i] = find_section(elf, needed_sections[i]);
	if (!with_lines)
		sections[SECTION_LINE] = (struct debug_section){};
	inflate_sections(sections, ARRAY_SIZE(sections));
	drop_unended_string(&sections[SECTION_STR]);
	drop_unended_string(&sections[SECTION_LINE_STR]);
	file->lines = section_cursor(elf, &sections[SECTION_LINE]);
	file->line_strings = section_cursor(elf, &sections[SECTION_LINE_STR]);
	file->strings = section_cursor(elf, &sections[SECTION_STR]);
	file->unit_ranges = section_cursor(elf, &sections[SECTION_ARANGES]);
	fill_view(file, &header, sections);
	file->dwarf = dwarf_begin_elf(file->view, DWARF_C_READ, NULL);
}

void dwarf_file_load_lines(struct dwarf_file *file)
{
	if (file->has_loaded_lines)
		return;

	struct debug_section section = find_section(file->elf, needed_sections[SECTION_LINE]);

	inflate_section(&section, 0, 0);
	vec_push(&file->buffers, section.inflated);
	file->lines = section_cursor(file->elf, &section);
	file->has_loaded_lines = true;
}

void dwarf_file_deinit(struct dwarf_file *file)
{
	dwarf_end(file->dwarf);
	elf_end(file->view);
	vec_for_each(buffer, &file->buffers)
		free(*buffer);
	vec_deinit(&file->buffers);
}
