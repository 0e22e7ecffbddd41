#include "util/symbol/elf_file.h"

#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>

#include "util/base/file.h"
#include "util/base/memory.h"

static void set_version(void)
{
	elf_version(EV_CURRENT);
}

static void start_libelf(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_version);
}

Elf *elf_file_from_fd(int fd)
{
	start_libelf();

	AUTO_ELF Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD))
		return NULL;
	return TAKE(elf);
}

Elf *elf_file_from_memory(char *image, size_t size)
{
	start_libelf();

	AUTO_ELF Elf *elf = elf_memory(image, size);

	return elf_kind(elf) == ELF_K_ELF ? TAKE(elf) : NULL;
}

Elf *elf_file_open(const char *path)
{
	AUTO_CLOSE int fd = open_ordinary(path);

	return fd < 0 ? NULL : elf_file_from_fd(fd);
}

Elf *elf_file_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number. */
	ElfW(Ehdr) *header = (void *)getauxval(AT_SYSINFO_EHDR);

	start_libelf();
	if (!header)
		return NULL;
	/* The section headers end the image. */
	return elf_memory((char *)header,
			  header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
}

struct cursor elf_file_bytes(Elf *elf, u64 file_offset, u64 size)
{
	size_t file_size = 0;
	const char *image = elf_rawfile(elf, &file_size);
	bool big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
	struct cursor file =
		cursor_over(image, file_size, big_endian != (__BYTE_ORDER == __BIG_ENDIAN));

	cursor_take(&file, file_offset);
	return cursor_slice(&file, size);
}

static struct elf_section describe_section(Elf *elf, Elf_Scn *scn)
{
	struct elf_section section = { .scn = scn };
	size_t names;

	if (!scn || !gelf_getshdr(scn, &section.header))
		return (struct elf_section){};
	if (!elf_getshdrstrndx(elf, &names))
		section.name = elf_strptr(elf, names, section.header.sh_name);
	section.name = section.name ?: "";
	return section;
}

bool elf_section_next(Elf *elf, struct elf_section *section)
{
	*section = describe_section(elf, elf_nextscn(elf, section->scn));
	return section->scn;
}

struct elf_section elf_section_at(Elf *elf, size_t index)
{
	return describe_section(elf, elf_getscn(elf, index));
}

struct elf_section elf_section_named(Elf *elf, const char *name)
{
	struct elf_section section = {};

	while (elf_section_next(elf, &section) && strcmp(section.name, name) != 0)
		continue;
	return section;
}

struct elf_section elf_section_of_type(Elf *elf, u32 type)
{
	struct elf_section section = {};

	while (elf_section_next(elf, &section) && section.header.sh_type != type)
		continue;
	return section;
}

struct cursor elf_section_bytes(Elf *elf, const struct elf_section *section)
{
	if (!section->scn || section->header.sh_type == SHT_NOBITS)
		return (struct cursor){};
	return elf_file_bytes(elf, section->header.sh_offset, section->header.sh_size);
}
