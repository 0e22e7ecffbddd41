/* Reads FEATURE_NAMES: the list of objects at once, and each object's block when it is wanted. */
#pragma once

#include "util/symbol/source.h"

struct stored_block {
	struct cursor compressed;
	u64 size;
};

/* Zeroed, it has no objects. Once it is read, any thread may use it. */
struct stored_index {
	struct strings keys;
	VEC(struct stored_block) blocks;
};

/*
 * Steps over the magic and version of any of our sections. One that is absent or is another tool's
 * is left zeroed. `contents` is a plural, for messages.
 */
MUST_CHECK struct error *stored_section_open(struct cursor *section, const char *magic, u64 version,
					     const char *contents);
/* What tells the objects of stored entries apart. The caller frees it. */
char *stored_key(u64 kind, u64 pid, struct build_id id, const char *path);
/* The id of the key that serves an object, or NO_ID. */
u32 stored_key_find(const struct strings *keys, const struct object_spec *spec);

/* The section's bytes are borrowed. After an error, the objects before the fault are usable. */
MUST_CHECK struct error *stored_index_read(struct stored_index *index, struct cursor section);
void stored_index_deinit(struct stored_index *index);
/* NULL if the object has no stored names. */
const struct stored_block *stored_index_find(const struct stored_index *index,
					     const struct object_spec *spec);

/* Fills an empty source. False if the block is damaged, and the source must then be discarded. */
bool source_load_stored(struct symbol_source *source, const struct stored_block *block);
