#include "util/task/data_names.h"

#include <inttypes.h>

#include "util/base/log.h"
#include "util/base/text.h"
#include "util/symbol/stored_format.h"
#include "util/symbol/stored_read.h"
#include "util/symbol/variables.h"

/*
 * Data follows its own code, unless a linker script says otherwise. But unmapping is not recorded,
 * so the code of libraries that have been closed can seem to lie in between.
 */
#define FILES_TRIED_BELOW 4
#define FILES_TRIED_ABOVE 1

/* An address, told in a way that needs no file and holds wherever the object is loaded. */
struct place {
	/* An object's id, or for a stored name the id of its key. */
	u64 file;
	/* Of a mapping of the object's code: its file offset, and how far on the address is. */
	u64 map_offset;
	u64 distance;
};

struct label {
	/* As the file has it, and demangled. NULL if the variable has no name. */
	const char *spellings[2];
	u64 offset;
};

struct labels {
	INTERN(struct place) places;
	VEC(struct label) of_place;
};

struct data_file {
	struct object *object;
	/* Its id among the stored keys, or NO_ID. */
	u32 key;
	bool is_open;
	struct variables variables;
};

struct data_names {
	/* The recording has the section, whole. */
	bool has_stored;
	struct strings keys;
	struct labels stored;
	struct labels found;
	/* By object id. */
	VEC(struct data_file) files;
	struct arena arena;
};

static bool read_entry(struct data_names *names, struct cursor entry)
{
	struct cursor id = take_sized(&entry);
	const char *path = cursor_string(&entry);
	AUTO_FREE char *key =
		stored_key(STORED_FILE, 0, build_id_from(id.at, cursor_left(&id)), path);
	struct place place = { .file = strings_intern(&names->keys, key) };
	struct label label = {};

	place.map_offset = cursor_varint(&entry);
	place.distance = cursor_varint(&entry);
	label.offset = cursor_varint(&entry);
	label.spellings[true] = text_printable(&names->arena, cursor_string(&entry));
	label.spellings[false] = text_printable(&names->arena, cursor_string(&entry));
	if (entry.overrun)
		return false;

	u32 number = intern(&names->stored.places, place);

	/* Redaction can give two objects one key, and there is then no telling which is meant. */
	if (number < names->stored.of_place.count)
		label = (struct label){};
	*vec_at_grown(&names->stored.of_place, number) = label;
	return true;
}

static struct error *read_section(struct data_names *names, struct cursor section)
{
	TRY(stored_section_open(&section, DATA_NAMES_MAGIC, DATA_NAMES_VERSION,
				"names of variables"));
	while (cursor_left(&section))
		if (!read_entry(names, take_sized(&section)))
			return error_new("the recording's names of variables are damaged");
	names->has_stored = section.at;
	return NULL;
}

static struct data_names *names_of(struct tasks *tasks)
{
	if (tasks->data_names)
		return tasks->data_names;
	tasks->data_names = xcalloc(1, sizeof(*tasks->data_names));

	struct error *error = read_section(tasks->data_names,
					   tasks->mappings.recording->features[FEATURE_DATA_NAMES]);

	if (error)
		log_warning("%s; looking for them on disk", error->message);
	error_free(error);
	return tasks->data_names;
}

static void labels_deinit(struct labels *labels)
{
	intern_deinit(&labels->places);
	vec_deinit(&labels->of_place);
}

void data_names_destroy(struct data_names *names)
{
	if (!names)
		return;
	vec_for_each(file, &names->files)
		variables_deinit(&file->variables);
	vec_deinit(&names->files);
	labels_deinit(&names->stored);
	labels_deinit(&names->found);
	strings_deinit(&names->keys);
	arena_deinit(&names->arena);
	free(names);
}

static struct data_file *file_of(struct data_names *names, struct object *object)
{
	struct data_file *file = vec_at_grown(&names->files, object->id);

	if (!file->object)
		*file = (struct data_file){ .object = object,
					    .key = stored_key_find(&names->keys, &object->spec) };
	return file;
}

static struct label read_label(struct data_names *names, struct data_file *file, u64 elf_addr)
{
	const struct symbol *symbol = variables_find(&file->variables, file->object, elf_addr);
	struct label label = { .offset = symbol ? elf_addr - symbol->start : 0 };

	/* They are copied, since a file may be overwritten while it is being recorded. */
	for (size_t i = 0; symbol && i < ARRAY_SIZE(label.spellings); i++)
		label.spellings[i] = arena_strdup(
			&names->arena, symbol_table_name(&file->variables.table, symbol, i));
	return label;
}

/* False unless the address is in the data that belongs with the mapping. */
static bool ask_file(struct data_names *names, struct data_file *file, const struct map *map,
		     u64 runtime_addr, struct label *label)
{
	u64 base;

	/*
	 * Without a build-id, what is on disk now is less to be trusted than the recorder's
	 * silence.
	 */
	if (names->has_stored && !file->object->spec.build_id.size)
		return false;
	if (!file->is_open)
		variables_init(&file->variables, file->object);
	file->is_open = true;
	if (!variables_load_base(&file->variables, map->start, map->end - map->start,
				 map->start - map->bias, &base) ||
	    !variables_cover(&file->variables, runtime_addr - base))
		return false;
	*label = read_label(names, file, runtime_addr - base);
	return true;
}

/* An index into names->found, or NO_ID if the address does not belong with the mapping. */
static u32 find_by_map(struct data_names *names, const struct map *map, u64 runtime_addr)
{
	struct data_file *file = file_of(names, map->object);
	struct place place = { map->object->id, map->start - map->bias, runtime_addr - map->start };
	u32 known = intern_find(&names->found.places, place);
	struct label label;

	if (known != NO_ID)
		return known;

	u32 stored =
		intern_find(&names->stored.places, { file->key, place.map_offset, place.distance });

	if (stored != NO_ID)
		label = names->stored.of_place.items[stored];
	else if (!ask_file(names, file, map, runtime_addr, &label))
		return NO_ID;
	vec_push(&names->found.of_place, label);
	return intern(&names->found.places, place);
}

/* Tries `tries` mappings of code from the one at index `at`, going up or down. */
static u32 find_along(struct data_names *names, const struct address_space *space, size_t at,
		      int step, u32 tries, u64 runtime_addr)
{
	u32 found = NO_ID;

	for (; at < space->maps.count && tries && found == NO_ID; at += (size_t)step) {
		const struct map *map = &space->maps.items[at];

		if (map->is_data || map->object->spec.kind != OBJECT_FILE)
			continue;
		found = find_by_map(names, map, runtime_addr);
		tries--;
	}
	return found;
}

static u32 find(struct data_names *names, const struct thread *thread, u64 runtime_addr)
{
	const struct address_space *space = &thread->leader->space;
	size_t above = address_space_first_after(space, runtime_addr);

	/* A loader first maps the whole object as its first segment, which may be the code. */
	above += above < space->maps.count && space->maps.items[above].start <= runtime_addr;

	u32 found = find_along(names, space, above - 1, -1, FILES_TRIED_BELOW, runtime_addr);

	return found != NO_ID ? found
			      : find_along(names, space, above, 1, FILES_TRIED_ABOVE, runtime_addr);
}

static struct object *object_of(const struct data_names *names, u32 found)
{
	return names->files.items[names->found.places.items[found].file].object;
}

const char *data_name(struct session *session, const struct thread *thread, u64 runtime_addr,
		      const struct object **object)
{
	struct data_names *names = names_of(&session->tasks);
	u32 found = find(names, thread, runtime_addr);
	struct label label = found == NO_ID ? (struct label){} : names->found.of_place.items[found];
	const char *name = label.spellings[objects_demangle(session->objects)];

	if (object)
		*object = name ? object_of(names, found) : NULL;
	return name && label.offset
		       ? arena_printf(&names->arena, "%s+%#" PRIx64, name, label.offset)
		       : name;
}

void data_names_note(struct tasks *tasks, const struct thread *thread, u64 runtime_addr)
{
	find(names_of(tasks), thread, runtime_addr);
}

static void write_entry(struct output *entry, const struct data_names *names, u32 found,
			const struct path_rewriter *rewriter)
{
	const struct object_spec *spec = &object_of(names, found)->spec;
	const struct place *place = &names->found.places.items[found];
	const struct label *label = &names->found.of_place.items[found];
	AUTO_FREE char *path = path_rewrite(rewriter, spec->path);

	output_sized(entry, spec->build_id.bytes, spec->build_id.size);
	output_bytes(entry, path, strlen(path) + 1);
	output_varint(entry, place->map_offset);
	output_varint(entry, place->distance);
	output_varint(entry, label->offset);
	output_bytes(entry, label->spellings[true], strlen(label->spellings[true]) + 1);
	output_bytes(entry, label->spellings[false], strlen(label->spellings[false]) + 1);
}

void data_names_encode(struct output *out, const struct data_names *names,
		       const struct path_rewriter *rewriter)
{
	CLEANUP(output_deinit) struct output entry = output_for_memory();

	output_str(out, DATA_NAMES_MAGIC);
	output_varint(out, DATA_NAMES_VERSION);
	for (u32 found = 0; found < names->found.of_place.count; found++) {
		if (!names->found.of_place.items[found].spellings[true] ||
		    object_has_rival(object_of(names, found)))
			continue;
		output_clear(&entry);
		write_entry(&entry, names, found, rewriter);
		output_sized(out, entry.start, output_size(&entry));
	}
}
