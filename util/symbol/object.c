#include "util/symbol/object.h"

#include <errno.h>
#include <sys/stat.h>

#include "util/base/log.h"
#include "util/base/output.h"
#include "util/base/text.h"
#include "util/symbol/debug_info.h"
#include "util/symbol/load_queue.h"
#include "util/symbol/stored_read.h"

#define MAX_LISTED_PROBLEMS 5
#define PIN_COPY_ROOM ((size_t)128 << 20)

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
	struct arena arena;
};

struct symbol_source *object_source(struct object *object)
{
	struct object_symbols *symbols = object->symbols;

	if (UNLIKELY(!atomic_load_explicit(&symbols->used, memory_order_acquire))) {
		load_queue_finish(&symbols->owner->queue, &symbols->job);
		if (symbols->kernel && !symbols->source.is_stored)
			symbols->kernel->symbols->used = true;
		symbols->used = true;
	}
	return &symbols->source;
}

static void load_ksymbol(struct symbol_source *source, const struct object_spec *spec,
			 const struct source_context *context)
{
	symbol_table_add(&source->table, (struct symbol){ .size = UINT32_MAX, .name = spec->path });
	symbol_table_index(&source->table, INNERMOST_WINS);
}

/* Only a file that is known to be the same, and is not stripped, can improve on stored names. */
static bool has_symtab_on_disk(struct object *object)
{
	if (!object->spec.build_id.size)
		return false;

	AUTO_ELF Elf *elf = object_open_debug_elf(object) ?: object_open_elf(object);

	return elf_section_of_type(elf, SHT_SYMTAB).scn;
}

static bool has_names(const struct symbol_source *source)
{
	vec_for_each(symbol, &source->table.symbols) {
		if (!symbol->is_unnamed)
			return true;
	}
	return false;
}

/* False if the object is left to its usual loader. */
static bool load_stored(struct object_symbols *symbols)
{
	const struct symbol_options *options = &symbols->owner->context.options;
	const struct object_spec *spec = &symbols->object->spec;
	const struct stored_block *block = stored_index_find(&symbols->owner->stored, spec);
	struct symbol_source *source = &symbols->source;

	if (!block || (options->vmlinux && spec->kind == OBJECT_KERNEL) ||
	    (options->kallsyms && (spec->kind == OBJECT_KERNEL || spec->kind == OBJECT_MODULE)))
		return false;
	if (!source_load_stored(source, block))
		log_warning("the recording's names for %s are damaged", spec->path);
	else if ((!*options->symfs && has_names(source)) || !has_symtab_on_disk(symbols->object))
		return true;
	source_deinit(source);
	return false;
}

static void load(struct load_job *job)
{
	static source_loader *const loaders[] = {
		[OBJECT_FILE] = source_load_elf, [OBJECT_VDSO] = source_load_elf,
		[OBJECT_JIT] = source_load_jit,	 [OBJECT_KERNEL] = source_load_kernel,
		[OBJECT_KSYMBOL] = load_ksymbol, [OBJECT_DATA] = NULL,
	};
	struct object_symbols *symbols = (struct object_symbols *)job;
	const struct object_spec *spec = &symbols->object->spec;

	symbols->source.pin = symbols->pin;
	if (symbols->on_disk != symbols->object && load_stored(symbols))
		return;
	if (spec->kind == OBJECT_MODULE) {
		load_queue_finish(&symbols->owner->queue, &symbols->kernel->symbols->job);
		source_load_module(&symbols->source, spec, &symbols->kernel->symbols->source);
	} else if (loaders[spec->kind]) {
		loaders[spec->kind](&symbols->source, spec, &symbols->owner->context);
	}
	if (symbols->owner->early_dwarf_size && object_is_elf(symbols->object) &&
	    !symbols->owner->context.stop)
		symbols->source.debug_info =
			debug_info_create(&symbols->source, spec, &symbols->owner->context,
					  symbols->owner->early_dwarf_size);
}

static const char *copy_or_null(struct arena *arena, const char *text)
{
	return text ? arena_strdup(arena, text) : NULL;
}

static const char *make_short_name(struct arena *arena, const struct object *object)
{
	if (object->spec.kind == OBJECT_JIT)
		return arena_printf(arena, "[JIT] tid %d", object->spec.pid);
	if (object->spec.kind == OBJECT_MODULE) {
		AUTO_FREE char *name = module_name_of(object->long_name);

		return arena_printf(arena, "[%s]", name);
	}
	return *basename(object->long_name) ? basename(object->long_name) : object->long_name;
}

static struct object *object_create(struct objects *objects, const struct object_spec *spec, u32 id)
{
	struct arena *arena = &objects->arena;
	struct object *object = arena_alloc(arena, sizeof(*object));

	object->id = id;
	object->spec = *spec;
	object->symbols = arena_alloc(arena, sizeof(*object->symbols));
	object->symbols->object = object;
	object->symbols->owner = objects;
	object->symbols->kernel = spec->kind == OBJECT_MODULE ? objects->kernel : NULL;
	object->spec.path = arena_strdup(arena, spec->path);
	object->spec.anchor_name = copy_or_null(arena, spec->anchor_name);
	object->long_name = text_escape(arena, spec->path);
	object->short_name = make_short_name(arena, object);
	if (spec->kind == OBJECT_KERNEL)
		objects->kernel = object;
	return object;
}

static struct error *check_path(const char *option, const char *path, bool wants_folder)
{
	struct stat status;

	if (!path)
		return NULL;
	if (!stat(path, &status) && S_ISDIR(status.st_mode) != wants_folder)
		errno = wants_folder ? ENOTDIR : EISDIR;
	else if (!access(path, wants_folder ? X_OK : R_OK))
		return NULL;
	return error_errno(errno, "cannot use %s %s", option, path);
}

static const char *find_cache_folder(struct arena *arena)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");
	const char *home = getenv("HOME");

	if (chosen)
		return arena_strdup(arena, chosen);
	return home ? arena_printf(arena, "%s/.debug", home) : NULL;
}

struct error *objects_create(const struct symbol_options *options, const char *kernel_release,
			     struct objects **created)
{
	const struct object_spec unknown_kernel = { OBJECT_KERNEL, .path = "[kernel.kallsyms]" };

	TRY(check_path("--symfs", options->symfs, true));
	TRY(check_path("--kallsyms", options->kallsyms, false));
	TRY(check_path("--vmlinux", options->vmlinux, false));

	struct objects *objects = xcalloc(1, sizeof(*objects));
	struct source_context *context = &objects->context;

	context->options = *options;
	context->options.symfs = arena_strdup(&objects->arena, options->symfs ?: "");
	context->options.kallsyms = copy_or_null(&objects->arena, options->kallsyms);
	context->options.vmlinux = copy_or_null(&objects->arena, options->vmlinux);
	context->kernel_release = copy_or_null(&objects->arena, kernel_release);
	context->cache_folder = find_cache_folder(&objects->arena);
	objects->copy_room = PIN_COPY_ROOM;
	load_queue_init(&objects->queue, load);
	objects->unknown_kernel = object_create(objects, &unknown_kernel, NO_ID);
	*created = objects;
	return NULL;
}

void objects_destroy(struct objects *objects)
{
	if (!objects)
		return;
	objects->context.stop = true;
	load_queue_deinit(&objects->queue);
	vec_for_each(object, &objects->all) {
		source_deinit(&(*object)->symbols->source);
		if ((*object)->symbols->on_disk)
			source_deinit(&(*object)->symbols->on_disk->symbols->source);
		pin_destroy((*object)->symbols->pin);
	}
	source_deinit(&objects->unknown_kernel->symbols->source);
	stored_index_deinit(&objects->stored);
	vec_deinit(&objects->all);
	strings_deinit(&objects->specs);
	arena_deinit(&objects->arena);
	free(objects);
}

void objects_use_stored_names(struct objects *objects, struct cursor section)
{
	struct error *error = stored_index_read(&objects->stored, section);

	if (error)
		log_warning("%s; looking for names on disk", error->message);
	error_free(error);
}

struct object *objects_intern(struct objects *objects, const struct object_spec *spec)
{
	CLEANUP(output_deinit) struct output key = output_for_memory();

	output_char(&key, (char)spec->kind);
	output_bytes(&key, spec->build_id.bytes, sizeof(spec->build_id.bytes));
	output_bytes(&key, &spec->pid, sizeof(spec->pid));
	output_bytes(&key, &spec->anchor_addr, sizeof(spec->anchor_addr));
	output_bytes(&key, spec->path, strlen(spec->path) + 1);
	output_str(&key, spec->anchor_name ?: "");

	u32 id = strings_intern_bytes(&objects->specs, key.start, output_size(&key));

	if (id == objects->all.count)
		vec_push(&objects->all, object_create(objects, spec, id));
	return objects->all.items[id];
}

void objects_expect_lines(struct objects *objects, u64 max_dwarf_size)
{
	objects->early_dwarf_size = max_dwarf_size;
}

size_t objects_count(const struct objects *objects)
{
	return objects->all.count;
}

struct object *objects_at(const struct objects *objects, u32 id)
{
	return objects->all.items[id];
}

bool objects_demangle(const struct objects *objects)
{
	return !objects->context.options.no_demangle;
}

void object_pin(struct object *object, s32 pid, u64 start, u64 end)
{
	struct object_symbols *symbols = object->symbols;

	if (symbols->pin && object->spec.kind == OBJECT_FILE)
		pin_look_for_rival(symbols->pin, &object->spec, pid);
	if (symbols->pin)
		return;
	if (object->spec.kind == OBJECT_FILE)
		symbols->pin = pin_file(&object->spec, pid, start, end, &symbols->owner->copy_room);
	else if (object->spec.kind == OBJECT_JIT)
		symbols->pin = pin_jit(&object->spec, pid);
}

bool object_has_rival(const struct object *object)
{
	return pin_has_rival(object->symbols->pin);
}

bool object_is_pinned(const struct object *object)
{
	return object->symbols->pin;
}

const struct code_loads *object_code_loads(struct object *object)
{
	return object_is_pinned(object) ? NULL : &object_source(object)->loads;
}

Elf *object_open_elf(struct object *object)
{
	CLEANUP(source_deinit) struct symbol_source scratch = { .pin = object->symbols->pin };

	if (!object_is_elf(object))
		return NULL;
	return source_open_elf(&scratch, &object->spec, &object->symbols->owner->context);
}

Elf *object_open_debug_elf(struct object *object)
{
	AUTO_ELF Elf *elf = object_open_elf(object);

	if (!object_is_elf(object))
		return NULL;
	return source_open_debug(elf, &object->spec, &object->symbols->owner->context);
}

static struct error *check_file(struct object *object, time_t recorded_at)
{
	const struct source_context *context = &object->symbols->owner->context;
	const struct object_spec *spec = &object->spec;
	CLEANUP(source_deinit) struct symbol_source scratch = { .pin = object->symbols->pin };
	struct stat status;

	if (!object_is_elf(object))
		return error_new("the code of %s is not in a file", object->short_name);

	AUTO_ELF Elf *elf = source_open_elf(&scratch, spec, context);

	if (!elf && scratch.problem && starts_with(scratch.problem, NO_SYMBOLS))
		return error_new("%s", scratch.problem + strlen(NO_SYMBOLS));
	if (!elf)
		return error_new("%s is not an ELF file", spec->path);
	if (recorded_at && !spec->build_id.size && !*context->options.symfs &&
	    !stat(spec->path, &status) && status.st_mtime > recorded_at)
		return error_new("%s: it has changed since the recording (it is newer, and there "
				 "is no build-id to compare; --symfs / uses it anyway)",
				 spec->path);
	return NULL;
}

struct error *object_on_disk(struct object *object, time_t recorded_at, struct object **on_disk)
{
	struct object_symbols *symbols = object->symbols;

	TRY(check_file(object, recorded_at));
	if (object_source(object)->is_stored && !symbols->on_disk) {
		symbols->on_disk = object_create(symbols->owner, &object->spec, NO_ID);
		symbols->on_disk->symbols->on_disk = symbols->on_disk;
	}
	*on_disk = symbols->on_disk ?: object;
	return NULL;
}

void object_prefetch(struct object *object)
{
	if (object->spec.kind != OBJECT_DATA && object->spec.kind != OBJECT_KSYMBOL)
		load_queue_announce(&object->symbols->owner->queue, &object->symbols->job);
}

void object_unload(struct object *object, bool unpin)
{
	struct object_symbols *symbols = object->symbols;

	load_queue_reset(&symbols->owner->queue, &symbols->job);
	source_deinit(&symbols->source);
	symbols->used = false;
	if (unpin)
		pin_destroy(atomic_exchange(&symbols->pin, NULL));
	else if (symbols->pin)
		pin_close_views(symbols->pin);
}

size_t object_count_views(const struct object *object)
{
	return pin_count_views(object->symbols->pin);
}

const struct symbol *object_find_symbol(struct object *object, u64 object_addr)
{
	return symbol_table_find(&object_source(object)->table, object_addr);
}

const char *object_symbol_name(struct object *object, const struct symbol *symbol)
{
	struct object_symbols *symbols = object->symbols;

	return symbol_table_name(&symbols->source.table, symbol, objects_demangle(symbols->owner));
}

bool object_has_name(struct object *object, u64 object_addr, u32 size, const char *name)
{
	const struct symbol_table *table = &object_source(object)->table;

	for (size_t i = symbol_table_range_from(table, object_addr);
	     i < table->ranges.count &&
	     MAX(table->ranges.items[i].start, object_addr) - object_addr < size;
	     i++) {
		const struct symbol *symbol = &table->symbols.items[table->ranges.items[i].symbol];

		/* The names of stripped code are many, and cost more to make than to rule out. */
		if ((!symbol->is_unnamed || starts_with(name, UNNAMED_PREFIX)) &&
		    !strcmp(object_symbol_name(object, symbol), name))
			return true;
	}
	return false;
}

struct source_frames object_find_source(struct object *object, u64 object_addr)
{
	struct symbol_source *source = object_source(object);

	if (source->is_stored || !object_is_elf(object))
		return line_table_find(&source->lines, object_addr);
	if (!source->debug_info)
		source->debug_info = debug_info_create(
			source, &object->spec, &object->symbols->owner->context, UINT64_MAX);
	return debug_info_find(source->debug_info, object_addr);
}

/* `counts` has the problems so far: the others, and the minor ones. */
static void warn_of(struct object_symbols *symbols, size_t counts[2])
{
	const struct symbol_source *source = &symbols->source;

	if (!symbols->used || symbols->warned || !source->problem)
		return;
	symbols->warned = true;
	if (counts[source->problem_is_minor]++ >= MAX_LISTED_PROBLEMS)
		log_debug("%s", source->problem);
	else if (source->problem_is_minor)
		log_hint("%s", source->problem);
	else
		log_warning("%s", source->problem);
}

void objects_warn(struct objects *objects)
{
	size_t counts[2] = {};

	warn_of(objects->unknown_kernel->symbols, counts);
	vec_for_each(object, &objects->all)
		warn_of((*object)->symbols, counts);
	if (counts[0] > MAX_LISTED_PROBLEMS && log_level < LOG_VERBOSE)
		log_warning("no symbols for %zu more objects; -v lists them",
			    counts[0] - MAX_LISTED_PROBLEMS);
}
