/* One object's DWARF, from whichever file has the most of it. One thread at a time may use it. */
#pragma once

#include "util/symbol/source.h"
#include "util/symbol/source_lines.h"

struct debug_info;

/*
 * `source` has been loaded, and must outlast the result. Without DWARF, the result finds nothing.
 * NULL if the DWARF has more than `max_size` bytes.
 */
struct debug_info *debug_info_create(const struct symbol_source *source,
				     const struct object_spec *spec,
				     const struct source_context *context, u64 max_size,
				     bool with_lines);
void debug_info_destroy(struct debug_info *info);

/* As object_find_source. */
struct source_frames debug_info_find(struct debug_info *info, u64 file_offset, bool with_lines);
