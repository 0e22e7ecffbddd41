/* What object.c, which loads one object, shares with objects.c, which keeps them all. */
#pragma once

#include "util/base/intern.h"
#include "util/symbol/load_queue.h"
#include "util/symbol/source.h"
#include "util/symbol/stored_read.h"

struct object_symbols {
	/* First, so that a job leads back here. */
	struct load_job job;
	/* A look-up has been made, so the source is loaded. */
	atomic_bool used;
	bool warned;
	_Atomic(struct pin *) pin;
	struct symbol_source source;
	struct object *object;
	struct objects *owner;
	/* For a module, the kernel whose kallsyms lists it. */
	struct object *kernel;
	/* NULL until object_on_disk needs one that ignores the stored names. */
	struct object *on_disk;
};

struct objects {
	struct source_context context;
	struct load_queue queue;
	struct stored_index stored;
	/* The bytes of each spec, by id. */
	struct strings specs;
	VEC(struct object *) all;
	/* For modules: the last kernel added, and until then one that nothing is known about. */
	struct object *kernel;
	struct object *unknown_kernel;
	/* The bytes that pins may still copy. */
	size_t copy_room;
	/* DWARF of up to this size is opened along with the symbols. */
	_Atomic u64 early_dwarf_size;
	enum source_detail early_detail;
	struct arena arena;
};

/* It lives in the arena of `objects`, which does not list it. */
struct object *object_create(struct objects *objects, const struct object_spec *spec, u32 id);
/* The work of the load queue. */
void object_load(struct load_job *job);
