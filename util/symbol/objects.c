#include <errno.h>
#include <sys/stat.h>

#include "util/base/log.h"
#include "util/base/output.h"
#include "util/base/text.h"
#include "util/symbol/object_state.h"

#define MAX_LISTED_PROBLEMS 5
#define PIN_COPY_ROOM ((size_t)128 << 20)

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

struct object *object_create(struct objects *objects, const struct object_spec *spec, u32 id)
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
	load_queue_init(&objects->queue, object_load);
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

void objects_expect_source(struct objects *objects, enum source_detail detail, u64 max_dwarf_size)
{
	objects->early_detail = MAX(objects->early_detail, detail);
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
