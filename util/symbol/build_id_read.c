#include "util/symbol/build_id_read.h"

#include "util/base/file.h"
#include "util/base/memory.h"
#include "util/symbol/elf_file.h"

static struct build_id find_in_notes(struct cursor notes, u64 alignment)
{
	const u8 *start = notes.at;

	alignment = alignment == 8 ? 8 : 4;
	while (cursor_left(&notes)) {
		u32 name_size = cursor_u32(&notes);
		u32 size = cursor_u32(&notes);
		u32 type = cursor_u32(&notes);
		const char *name = cursor_take(&notes, name_size);

		cursor_take(&notes, -(u64)(notes.at - start) % alignment);

		const void *bytes = cursor_take(&notes, size);

		if (!notes.overrun && type == NT_GNU_BUILD_ID &&
		    name_size == sizeof(ELF_NOTE_GNU) && !memcmp(name, ELF_NOTE_GNU, name_size))
			return build_id_from(bytes, size);
		cursor_take(&notes, -(u64)(notes.at - start) % alignment);
	}
	return (struct build_id){};
}

/* Sections come first: modules have no segments, and those of a debug file are stale. */
struct build_id build_id_of_elf(Elf *elf)
{
	struct build_id id = {};
	GElf_Phdr segment;

	for (struct elf_section section = {}; !id.size && elf_section_next(elf, &section);) {
		if (section.header.sh_type == SHT_NOTE)
			id = find_in_notes(elf_section_bytes(elf, &section),
					   section.header.sh_addralign);
	}
	for (int i = 0; !id.size && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_NOTE)
			id = find_in_notes(elf_file_bytes(elf, segment.p_offset, segment.p_filesz),
					   segment.p_align);
	}
	return id;
}

struct build_id build_id_of_file(const char *path)
{
	AUTO_ELF Elf *elf = elf_file_open(path);

	return build_id_of_elf(elf);
}

static struct build_id read_notes_file(const char *path)
{
	AUTO_FREE char *notes = NULL;
	size_t size = 0;

	error_free(file_read(path, &notes, &size));
	return find_in_notes(cursor_over(notes, size, false), 4);
}

struct build_id build_id_of_kernel(void)
{
	return read_notes_file("/sys/kernel/notes");
}

struct build_id build_id_of_module(const char *name)
{
	AUTO_FREE char *path = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", name);

	return read_notes_file(path);
}

struct build_id build_id_of_vdso(void)
{
	AUTO_ELF Elf *elf = elf_file_vdso();

	return build_id_of_elf(elf);
}
