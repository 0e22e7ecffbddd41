/*
 * Where an object's symbols come from. A loader runs once for an object, on any thread. It never
 * fails: it leaves the table indexed or empty, and says in `problem` why names are missing.
 */
#pragma once

#include <sys/uio.h>

#include "util/base/intern.h"
#include "util/symbol/code_loads.h"
#include "util/symbol/elf_file.h"
#include "util/symbol/line_table.h"
#include "util/symbol/listing.h"
#include "util/symbol/object.h"
#include "util/symbol/pin.h"
#include "util/symbol/symbol_table.h"

/* How the problems of source_open_elf begin. */
#define NO_SYMBOLS "no symbols for "

/* What all the loaders of one recording share. */
struct source_context {
	/* `symfs` is "" for the root. */
	struct symbol_options options;
	/* The recording's, or NULL. */
	const char *kernel_release;
	/* Linux perf's build-id cache, or NULL. */
	const char *cache_folder;
	/* The result is no longer wanted. */
	atomic_bool stop;
};

struct symbol_source {
	/* Borrowed from the object, or NULL. */
	struct pin *pin;
	/* `elf` came from the pin. */
	bool elf_is_pinned;
	struct symbol_table table;
	/* What the table's names point into: the file that ran, its debug file, or other bytes. */
	Elf *elf;
	Elf *debug;
	struct listing listing;
	struct iovec mapping;
	/* NULL until lines or inline frames are asked for. */
	struct debug_info *debug_info;
	/* For the kernel: its modules' names, their symbols, and whether these are live. */
	struct strings module_names;
	VEC(struct symbol_table) modules;
	bool is_live;
	/* From the recording itself. */
	bool is_stored;
	/* For stored names and jitdumps. */
	struct line_table lines;
	struct code_loads loads;
	/* A sentence for the user, or NULL. */
	char *problem;
	/* The recording does not identify the object, so the problem is worth only a hint. */
	bool problem_is_minor;
};

/* The object's source, loaded. */
struct symbol_source *object_source(struct object *object);
bool object_is_pinned(const struct object *object);

/* Leaves the source empty, with its pin. */
void source_deinit(struct symbol_source *source);
/* Keeps only the first problem. */
PRINTF_LIKE(2, 3) void source_complain(struct symbol_source *source, const char *format, ...);
/* The table of one of the kernel's modules, made if there is none. It lasts until the next call. */
struct symbol_table *source_module_table(struct symbol_source *kernel, const char *module);
/* Whether the recording names the release of the running kernel. */
bool source_release_is_running(const struct source_context *context);

typedef void source_loader(struct symbol_source *source, const struct object_spec *spec,
			   const struct source_context *context);

source_loader source_load_elf, source_load_jit, source_load_kernel;

/* Where to look for the file, under the symfs. The caller frees it. */
char *source_path_on_disk(const struct object_spec *spec);
/* The file or vDSO that ran, or NULL with the source's problem set. */
Elf *source_open_elf(struct symbol_source *source, const struct object_spec *spec,
		     const struct source_context *context);
/* The debug file for `elf`, which is what source_open_elf gave. NULL if there is none. */
Elf *source_open_debug(Elf *elf, const struct object_spec *spec,
		       const struct source_context *context);

/* The dump's bytes are in source->listing. `path` is for messages. */
void source_parse_jitdump(struct symbol_source *source, const char *path);

/* `kernel` has been loaded, and must last as long as the module does. */
void source_load_module(struct symbol_source *source, const struct object_spec *spec,
			const struct symbol_source *kernel);
/* As the kernel names a module: "ath9k_hw" for ".../ath9k-hw.ko.xz". The caller frees it. */
char *module_name_of(const char *path);
