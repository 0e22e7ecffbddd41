/*
 * ELF files of either class and byte order, through libelf. An open file is mapped and holds no
 * descriptor. One thread at a time may use it.
 */
#pragma once

#include <gelf.h>

#include "util/base/cursor.h"

/* NULL unless the path is a regular file in ELF format. Close it with elf_end. */
Elf *elf_file_open(const char *path);
/* The same for an open file, which the caller may close at once. */
Elf *elf_file_from_fd(int fd);
/* The same for bytes that outlast the handle. */
Elf *elf_file_from_memory(char *image, size_t size);
/* This process's vDSO, or NULL. */
Elf *elf_file_vdso(void);

static inline void cleanup_elf(Elf **elf)
{
	elf_end(*elf);
}

#define AUTO_ELF CLEANUP(cleanup_elf)

/* Bytes of the file as it stores them. Empty if they lie outside it. */
struct cursor elf_file_bytes(Elf *elf, u64 file_offset, u64 size);

struct elf_section {
	/* NULL before the first section, and for one that was not found. */
	Elf_Scn *scn;
	GElf_Shdr header;
	/* Never NULL once there is a section. */
	const char *name;
};

/* Steps to the next section, or from a zeroed one to the first. False at the end. */
bool elf_section_next(Elf *elf, struct elf_section *section);
struct elf_section elf_section_at(Elf *elf, size_t index);
struct elf_section elf_section_named(Elf *elf, const char *name);
struct elf_section elf_section_of_type(Elf *elf, u32 type);
/* Empty for a section that is absent or has no bytes in the file. */
struct cursor elf_section_bytes(Elf *elf, const struct elf_section *section);
