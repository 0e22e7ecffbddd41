/* The symbols of programs, libraries and the vDSO. */
#include <errno.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/build_id_read.h"
#include "util/symbol/debug_file.h"
#include "util/symbol/plt.h"

/* The kernel adds this to the path of a file that was removed or replaced while mapped. */
#define DELETED_SUFFIX " (deleted)"

/* source->elf is the file that ran, or NULL. */
static void load_symbols(struct symbol_source *source, const char *path,
			 const struct build_id *recorded_id, const struct source_context *context)
{
	struct build_id id = source->elf ? build_id_of_elf(source->elf) : *recorded_id;
	AUTO_VEC segment_list segments = {};

	source->debug = debug_file_find(context, source->elf, path, &id);

	Elf *richest = source->debug ?: source->elf;

	if (!richest)
		return;
	free(TAKE(source->problem));
	if (source->elf)
		segments_read(&segments, source->elf);
	else
		segments_infer(&segments, source->debug);
	elf_add_symbols(&source->table, richest, SHT_SYMTAB, &segments);
	/* A whole symtab repeats every dynamic symbol, and has more besides. */
	if (elf_symbols_of(richest, SHT_SYMTAB).count <=
	    elf_symbols_of(source->elf, SHT_DYNSYM).count)
		elf_add_symbols(&source->table, source->elf, SHT_DYNSYM, &segments);
	plt_add_symbols(&source->table, source->elf, &segments);
	symbol_table_index(&source->table, INNERMOST_WINS);
}

static Elf *open_recorded_file(struct symbol_source *source, const char *path,
			       const struct build_id *recorded_id)
{
	AUTO_CLOSE int fd = open_regular(path);

	if (fd < 0) {
		source_complain(source, "no symbols for %s: %s", path,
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
			"no symbols for %s: it has changed since the recording "
			"(build-id %s, recorded %s)",
			path, id.size ? build_id_format(&id, now) : "none",
			build_id_format(recorded_id, then));
	return NULL;
}

void source_load_file(struct symbol_source *source, const struct object_spec *spec,
		      const struct source_context *context)
{
	AUTO_FREE char *path = xstrdup(spec->path);

	/* Only a build-id can show that what is at that path now is the file that ran. */
	if (spec->build_id.size && ends_with(path, DELETED_SUFFIX))
		path[strlen(path) - strlen(DELETED_SUFFIX)] = '\0';

	AUTO_FREE char *whole = xasprintf("%s%s%s", context->options.symfs,
					  *context->options.symfs && *path != '/' ? "/" : "", path);

	source->problem_is_minor = !spec->build_id.size;
	source->elf = open_recorded_file(source, whole, &spec->build_id)
			      ?: cache_entry_open(context, &spec->build_id, "elf");
	load_symbols(source, path, &spec->build_id, context);
}

void source_load_vdso(struct symbol_source *source, const struct object_spec *spec,
		      const struct source_context *context)
{
	struct build_id ours = build_id_of_vdso();
	bool is_ours = spec->build_id.size ? build_id_equal(&ours, &spec->build_id)
					   : source_release_is_running(context);

	source->problem_is_minor = !spec->build_id.size;
	source_complain(source, "no symbols for %s: it is not the running kernel's", spec->path);
	source->elf =
		is_ours ? elf_file_vdso() : cache_entry_open(context, &spec->build_id, "vdso");
	load_symbols(source, spec->path, &spec->build_id, context);
}
