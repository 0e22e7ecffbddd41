#include "util/symbol/debug_file.h"

#include <zlib.h>

#include "util/symbol/build_id_read.h"
#include "util/symbol/dwarf_file.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct search {
	const struct source_context *context;
	Elf *elf;
	const struct build_id *id;
	/* From .gnu_debuglink: a file name, or NULL, and that file's checksum. */
	const char *link_name;
	u32 link_crc;
	/* How much a file has of what is wanted. */
	u64 (*measure)(Elf *elf);
	Elf *best;
	char *best_path;
	u64 best_size;
};

static bool has_build_id(Elf *elf, const struct build_id *id)
{
	struct build_id found = build_id_of_elf(elf);

	return found.size && build_id_equal(&found, id);
}

Elf *elf_open_with_id(const struct build_id *id, const char *path_format, ...)
{
	va_list args;

	va_start(args, path_format);
	AUTO_FREE char *path = xvasprintf(path_format, args);
	va_end(args);

	AUTO_ELF Elf *elf = elf_file_open(path);

	return has_build_id(elf, id) ? TAKE(elf) : NULL;
}

char *cache_entry_path(const struct source_context *context, const struct build_id *id,
		       const char *entry)
{
	char text[BUILD_ID_TEXT_SIZE];

	if (!context->cache_folder || !id->size)
		return NULL;
	build_id_format(id, text);
	return xasprintf("%s/.build-id/%.2s/%s/%s", context->cache_folder, text, text + 2, entry);
}

Elf *cache_entry_open(const struct source_context *context, const struct build_id *id,
		      const char *entry)
{
	AUTO_FREE char *path = cache_entry_path(context, id, entry);

	return path ? elf_open_with_id(id, "%s", path) : NULL;
}

static u64 symtab_size(Elf *elf)
{
	return elf_section_of_type(elf, SHT_SYMTAB).header.sh_size;
}

static bool is_match(const struct search *search, Elf *candidate)
{
	size_t size;

	/* Where both have ids, those spare us the checksum of what may be gigabytes. */
	if (search->id->size && build_id_of_elf(candidate).size)
		return has_build_id(candidate, search->id);
	if (!search->link_name)
		return false;

	const char *image = elf_rawfile(candidate, &size);

	return image && crc32_z(0, (const Bytef *)image, size) == search->link_crc;
}

static void consider(struct search *search, const char *path)
{
	AUTO_ELF Elf *candidate = path ? elf_file_open(path) : NULL;
	u64 size = candidate ? search->measure(candidate) : 0;

	if (size <= search->best_size || !is_match(search, candidate))
		return;
	elf_end(search->best);
	free(search->best_path);
	search->best = TAKE(candidate);
	search->best_path = xstrdup(path);
	search->best_size = size;
}

/* The path is under the symfs. */
PRINTF_LIKE(2, 3) static void consider_path(struct search *search, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *path = xvasprintf(format, args);
	va_end(args);

	AUTO_FREE char *whole = xasprintf("%s%s", search->context->options.symfs, path);

	consider(search, whole);
}

static void consider_by_id(struct search *search)
{
	struct build_id padded = *search->id;
	char text[BUILD_ID_TEXT_SIZE];

	/* Old recordings pad a 16-byte id with zeros, which the file's name does not have. */
	if (padded.size == BUILD_ID_MAX_SIZE && !load_u32(padded.bytes + 16, false))
		padded.size = 16;
	build_id_format(&padded, text);
	consider_path(search, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", text, text + 2);

	AUTO_FREE char *cached = cache_entry_path(search->context, search->id, "debug");

	consider(search, cached);
}

static void read_debuglink(struct search *search)
{
	struct elf_section section = elf_section_named(search->elf, ".gnu_debuglink");
	struct cursor link = elf_section_bytes(search->elf, &section);
	const char *name = cursor_string(&link);

	cursor_take(&link, -(strlen(name) + 1) % sizeof(u32));
	search->link_crc = cursor_u32(&link);
	search->link_name = link.overrun ? NULL : name;
}

static void consider_by_path(struct search *search, const char *path)
{
	int folder_length = (int)(strrchr(path, '/') - path);

	consider_path(search, DEBUG_FOLDER "%s.debug", path);
	consider_path(search, DEBUG_FOLDER "%s", path);
	if (!search->link_name)
		return;
	consider_path(search, "%.*s/%s", folder_length, path, search->link_name);
	consider_path(search, "%.*s/.debug/%s", folder_length, path, search->link_name);
	consider_path(search, DEBUG_FOLDER "%.*s/%s", folder_length, path, search->link_name);
}

static void consider_all(struct search *search, const char *path)
{
	search->best_size = search->measure(search->elf);
	read_debuglink(search);
	if (search->id->size)
		consider_by_id(search);
	if (*path == '/')
		consider_by_path(search, path);
}

Elf *debug_file_find(const struct source_context *context, Elf *elf, const char *path,
		     const struct build_id *id)
{
	struct search search = { context, elf, id, .measure = symtab_size };

	consider_all(&search, path);
	free(search.best_path);
	return search.best;
}

Elf *debug_file_find_dwarf(const struct source_context *context, Elf *elf, const char *path,
			   const struct build_id *id, char **found_path)
{
	struct search search = { context, elf, id, .measure = dwarf_file_size };

	consider_all(&search, path);
	*found_path = search.best_path ?: xasprintf("%s%s", context->options.symfs, path);
	return search.best;
}

static u64 file_size(Elf *elf)
{
	size_t size = 0;

	elf_rawfile(elf, &size);
	return size;
}

Elf *debug_file_find_shared(const struct source_context *context, Elf *elf, const char *path)
{
	struct elf_section section = elf_section_named(elf, ".gnu_debugaltlink");
	struct cursor link = elf_section_bytes(elf, &section);
	const char *name = cursor_string(&link);

	if (!cursor_left(&link))
		return NULL;

	struct build_id id = build_id_from(link.at, cursor_left(&link));
	/* It may hold nothing but strings. */
	struct search search = { context, .id = &id, .measure = file_size };
	AUTO_FREE char *real = realpath(path, NULL);

	consider_by_id(&search);
	if (*name == '/') {
		consider_path(&search, "%s", name);
	} else if (real) {
		AUTO_FREE char *beside =
			xasprintf("%.*s%s", (int)(basename(real) - real), real, name);

		consider(&search, beside);
	}
	free(search.best_path);
	return search.best;
}
