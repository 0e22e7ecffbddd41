/*
 * The names that a recording carries under FEATURE_NAMES: the symbol, inline frames and lines of
 * every address that was hit. Documentation/file-format.md gives the layout. A reader hands the
 * section to objects_use_stored_names, and the objects then answer from it.
 */
#pragma once

#include "util/base/intern.h"
#include "util/base/output.h"
#include "util/symbol/object.h"

struct hit {
	u64 object_addr;
	u32 object;
	u32 is_return;
};

/* The addresses that need names. A zeroed set is empty. */
struct hits {
	INTERN(struct hit) all;
};

/* Pass a return address as it is in the chain, with `is_return`. */
static ALWAYS_INLINE void hits_add(struct hits *hits, const struct object *object, u64 object_addr,
				   bool is_return)
{
	(void)intern(&hits->all, { object_addr, object->id, is_return });
}

static inline void hits_deinit(struct hits *hits)
{
	intern_deinit(&hits->all);
}

/*
 * Applied to the paths of objects and source files, and to the names of JIT code, which may hold
 * paths. It returns a new string for the caller to free, and is called from several threads.
 */
struct path_rewriter {
	char *(*rewrite)(const void *context, const char *text);
	const void *context;
};

/* A plain copy if `rewriter` is NULL. The caller frees it. */
char *path_rewrite(const struct path_rewriter *rewriter, const char *text);

/*
 * Names the hits, several objects at a time, and appends the section to memory. No other thread
 * may be using the objects. `rewriter` may be NULL.
 */
void stored_names_encode(struct output *out, struct objects *objects, const struct hits *hits,
			 const struct path_rewriter *rewriter);
