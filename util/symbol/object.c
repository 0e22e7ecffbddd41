#include "util/symbol/object.h"

#include <sys/stat.h>

#include "util/base/log.h"
#include "util/base/text.h"
#include "util/symbol/debug_info.h"
#include "util/symbol/object_state.h"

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

void object_load(struct load_job *job)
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
					  symbols->owner->early_dwarf_size,
					  symbols->owner->early_detail == SOURCE_LINES);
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

	return symbol_table_name(&symbols->source.table, symbol,
				 !symbols->owner->context.options.no_demangle);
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

struct source_frames object_find_source(struct object *object, u64 object_addr,
					enum source_detail detail)
{
	struct symbol_source *source = object_source(object);

	if (source->is_stored || !object_is_elf(object))
		return line_table_find(&source->lines, object_addr);
	if (!source->debug_info)
		source->debug_info =
			debug_info_create(source, &object->spec, &object->symbols->owner->context,
					  UINT64_MAX, detail == SOURCE_LINES);
	return debug_info_find(source->debug_info, object_addr, detail == SOURCE_LINES);
}
