/*
 * Objects are the things that code lives in: files, the kernel, its modules, the vDSO, a process's
 * JIT code. An object address does not depend on where the object was mapped:
 *
 *   OBJECT_FILE, OBJECT_VDSO   the offset in the file
 *   OBJECT_MODULE              the offset from the start of the module's mapping
 *   OBJECT_KERNEL, OBJECT_JIT  the address at run time, as recorded
 *   OBJECT_JIT, for a jitdump  the offset in the dump
 *   OBJECT_KSYMBOL             the offset from the start of the one function
 *
 * Symbols load on first use, and never from a file or kernel whose build-id differs from the
 * recorded one. One thread adds objects. Any thread may look symbols up, and any may ask for names
 * as long as no other is doing so in the same object.
 */
#pragma once

#include <time.h>

#include "util/base/build_id.h"
#include "util/base/cursor.h"
#include "util/base/error.h"
#include "util/symbol/symbol.h"

/* The kernel adds this to the path of a file that was removed or replaced while mapped. */
#define DELETED_SUFFIX " (deleted)"
#define PERF_MAP_PATH "/tmp/perf-%d.map"

struct Elf;

enum object_kind {
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_JIT,
	OBJECT_KERNEL,
	OBJECT_MODULE,
	/* Code that the kernel made at run time, such as a BPF program. Its path names it. */
	OBJECT_KSYMBOL,
	/* A mapping that holds no code with names, such as a heap. */
	OBJECT_DATA,
};

enum source_detail {
	/* Files and lines may be left out. They are most of the work. */
	SOURCE_FUNCTIONS,
	SOURCE_LINES,
};

struct symbol_options {
	/* A folder to look for every file under, in place of the root. */
	const char *symfs;
	/* A copy of /proc/kallsyms, which the user vouches for. */
	const char *kallsyms;
	/* The kernel's ELF file, to be used in place of any other source. */
	const char *vmlinux;
	bool no_demangle;
	/* Trust perf maps and jitdumps that belong to another user. */
	bool force;
};

/* What a recording says about an object. Equal specs are one object. */
struct object_spec {
	enum object_kind kind;
	/* As recorded. "[kernel.kallsyms]" for the kernel and "/tmp/perf-PID.map" for JIT code. */
	const char *path;
	struct build_id build_id;
	/* OBJECT_JIT: the process, and whether the path is that of its jitdump instead. */
	s32 pid;
	bool is_jitdump;
	/* OBJECT_KERNEL: a symbol such as "_text" and its address then, to undo KASLR; or NULL. */
	const char *anchor_name;
	u64 anchor_addr;
};

struct object {
	/* Counts from 0. */
	u32 id;
	struct object_spec spec;
	/* Safe to print: the whole path, and as in "libc.so.6", "[ext4]" or "[JIT] tid 12". */
	const char *long_name;
	const char *short_name;
	struct object_symbols *symbols;
};

static inline bool object_is_elf(const struct object *object)
{
	return object->spec.kind == OBJECT_FILE || object->spec.kind == OBJECT_VDSO;
}

struct objects;

/* `kernel_release` is the recording's, or NULL. Fails if a path in the options is unusable. */
MUST_CHECK struct error *objects_create(const struct symbol_options *options,
					const char *kernel_release, struct objects **objects);
void objects_destroy(struct objects *objects);
/*
 * Makes the objects answer from a recording's FEATURE_NAMES, which may be absent and must outlast
 * them. Call it before adding any. It warns if the section cannot be read.
 */
void objects_use_stored_names(struct objects *objects, struct cursor section);

/* Copies the spec. Cheap: it touches no file. */
struct object *objects_intern(struct objects *objects, const struct object_spec *spec);
size_t objects_count(const struct objects *objects);
struct object *objects_at(const struct objects *objects, u32 id);
bool objects_demangle(const struct objects *objects);

/*
 * While recording: holds on to what the process has mapped from `start` to `end`, so that it can be
 * read after the file or its container has gone. Call it for every user mapping, of any kind, as
 * soon as possible and before any look-up. Cheap when repeated. JIT code must not be looked up or
 * prefetched until the recording ends, as its runtime is still writing the names.
 */
void object_pin(struct object *object, s32 pid, u64 start, u64 end);
/* Whether two different files without build-ids were pinned under its path. */
bool object_has_rival(const struct object *object);
/*
 * A new handle on the file or vDSO that ran, or on its separate debug file; NULL if there is none.
 * Any thread may ask. Close it with elf_end before the objects are destroyed.
 */
struct Elf *object_open_elf(struct object *object);
struct Elf *object_open_debug_elf(struct object *object);

/*
 * The object with names and lines for all of its code, where a recording stores only those that
 * were hit. Fails unless the file that ran can be read. One without a build-id counts as changed if
 * it was modified after `recorded_at`, unless that is 0 or the user vouches for it with a symfs.
 */
MUST_CHECK struct error *object_on_disk(struct object *object, time_t recorded_at,
					struct object **on_disk);

/* Starts loading an object's symbols beside the caller's work. Cheap when repeated. */
void object_prefetch(struct object *object);
/* Lines or inline frames will be asked for, so DWARF up to this size loads with the symbols. */
void objects_expect_source(struct objects *objects, enum source_detail detail, u64 max_dwarf_size);
/* Frees a file's or JIT's symbols and their names, which load again if they are needed. */
void object_unload(struct object *object, bool unpin);
/* How many mappings the handles on a pinned file have left, until it is unloaded. */
size_t object_count_views(const struct object *object);
/* The symbol that holds an object address, or NULL. It lasts as long as the objects. */
const struct symbol *object_find_symbol(struct object *object, u64 object_addr);
/* Demangled, without parameters, and safe to print. One thread at a time may ask an object. */
const char *object_symbol_name(struct object *object, const struct symbol *symbol);

/* Whether a symbol of that name holds any of `size` addresses from `object_addr` on. */
bool object_has_name(struct object *object, u64 object_addr, u32 size, const char *name);

/* Warns, once each, of the objects that were looked into but whose files were not the recorded. */
void objects_warn(struct objects *objects);

/*
 * The symbol of the call that a return address follows. After a call that never returns, the
 * address itself is already past the function. The kernel also makes some up, at the start of a
 * function.
 */
static inline const struct symbol *object_find_caller(struct object *object, u64 return_addr)
{
	return object_find_symbol(object, return_addr - 1)
		       ?: object_find_symbol(object, return_addr);
}
