/* The symbols of programs, libraries and the vDSO. */
#include <errno.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/build_id_read.h"
#include "util/symbol/debug_file.h"
#include "util/symbol/plt.h"
#include "util/symbol/stripped.h"

static void add_symbols(struct symbol_table *table, Elf *elf, Elf *richest,
			const segment_list *segments)
{
	size_t count = elf_symbols_of(richest, SHT_SYMTAB).count;
	size_t dynamic_count = elf_symbols_of(elf, SHT_DYNSYM).count;
	/* A whole symtab repeats every dynamic symbol, and has more besides. */
	bool is_whole = count > dynamic_count && count >= stripped_count_functions(elf);

	if (is_whole || !stripped_add_mini_symbols(table, elf, count, segments))
		elf_add_symbols(table, richest, SHT_SYMTAB, segments);
	if (!is_whole)
		elf_add_symbols(table, elf, SHT_DYNSYM, segments);
	plt_add_symbols(table, elf, segments);
	if (!is_whole)
		stripped_add_functions(table, elf, segments);
}

void source_load_elf(struct symbol_source *source, const struct object_spec *spec,
		     const struct source_context *context)
{
	AUTO_VEC segment_list segments = {};

	source->elf = source_open_elf(source, spec, context);
	source->debug = source_open_debug(source->elf, spec, context);

	Elf *richest = source->debug ?: source->elf;

	if (!richest)
		return;
	free(TAKE(source->problem));
	segments_find(&segments, source->elf, source->debug);
	add_symbols(&source->table, source->elf, richest, &segments);
	symbol_table_index(&source->table, INNERMOST_WINS);
}

static Elf *open_recorded_file(struct symbol_source *source, const char *path,
			       const struct build_id *recorded_id)
{
	AUTO_CLOSE int fd = open_ordinary(path);

	if (fd < 0) {
		source_complain(source, NO_SYMBOLS "%s: %s", path,
				errno == EINVAL ? "not a regular file" : strerror(errno));
		return NULL;
	}

	AUTO_ELF Elf *elf = elf_file_from_fd(fd);
	struct build_id id = build_id_of_elf(elf);
	char now[BUILD_ID_TEXT_SIZE];
	char then[BUILD_ID_TEXT_SIZE];

	if (!recorded_id->size || build_id_equal(&id, recorded_id))
		return TAKE(elf);
	source_complain(source,
			NO_SYMBOLS "%s: it has changed since the recording "
				   "(build-id %s, recorded %s)",
			path, id.size ? build_id_format(&id, now) : "none",
			build_id_format(recorded_id, then));
	return NULL;
}

char *source_path_on_disk(const struct object_spec *spec)
{
	char *path = xstrdup(spec->path);

	/* Only a build-id can show that what is at that path now is the file that ran. */
	if (spec->build_id.size && ends_with(path, DELETED_SUFFIX))
		path[strlen(path) - strlen(DELETED_SUFFIX)] = '\0';
	return path;
}

static Elf *open_vdso(struct symbol_source *source, const struct object_spec *spec,
		      const struct source_context *context)
{
	struct build_id ours = build_id_of_vdso();
	bool is_ours = spec->build_id.size ? build_id_equal(&ours, &spec->build_id)
					   : source_release_is_running(context);

	source_complain(source, NO_SYMBOLS "%s: it is not the running kernel's", spec->path);
	return is_ours ? elf_file_vdso() : cache_entry_open(context, &spec->build_id, "vdso");
}

Elf *source_open_elf(struct symbol_source *source, const struct object_spec *spec,
		     const struct source_context *context)
{
	source->problem_is_minor = !spec->build_id.size;
	if (spec->kind == OBJECT_VDSO)
		return open_vdso(source, spec, context);

	AUTO_FREE char *path = source_path_on_disk(spec);
	AUTO_FREE char *whole = xasprintf("%s%s%s", context->options.symfs,
					  *context->options.symfs && *path != '/' ? "/" : "", path);
	Elf *pinned = pin_open_elf(source->pin);

	source->elf_is_pinned = pinned;
	return pinned ?: open_recorded_file(source, whole, &spec->build_id)
			      ?: cache_entry_open(context, &spec->build_id, "elf");
}

Elf *source_open_debug(Elf *elf, const struct object_spec *spec,
		       const struct source_context *context)
{
	struct build_id id = elf ? build_id_of_elf(elf) : spec->build_id;
	AUTO_FREE char *path = source_path_on_disk(spec);

	return debug_file_find(context, elf, path, &id);
}
