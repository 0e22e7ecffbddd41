/* Other files that describe the same code: separate debug files, and Linux perf's copies. */
#pragma once

#include "util/symbol/source.h"

/* NULL unless the file has this build-id. */
PRINTF_LIKE(2, 3) Elf *elf_open_with_id(const struct build_id *id, const char *path_format, ...);

/*
 * The path of an entry in Linux perf's cache: "elf", "debug", "vdso" or "kallsyms". NULL without
 * a cache or an id. The caller frees it.
 */
char *cache_entry_path(const struct source_context *context, const struct build_id *id,
		       const char *entry);
/* NULL unless the entry has this build-id. */
Elf *cache_entry_open(const struct source_context *context, const struct build_id *id,
		      const char *entry);

/*
 * The matching file with the most symbols, or NULL if none has more than `elf`. That is the file
 * that ran, or NULL if it is gone. `path` is as recorded, and `id` may be empty.
 */
Elf *debug_file_find(const struct source_context *context, Elf *elf, const char *path,
		     const struct build_id *id);
/*
 * The same for the most DWARF. *found_path, which the caller frees, gets the path of the result or
 * else that of `elf`.
 */
Elf *debug_file_find_dwarf(const struct source_context *context, Elf *elf, const char *path,
			   const struct build_id *id, char **found_path);
/* The file into which dwz moved what `elf`, found at `path`, shares with others. Or NULL. */
Elf *debug_file_find_shared(const struct source_context *context, Elf *elf, const char *path);
