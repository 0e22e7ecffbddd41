#include "util/view/build_ids.h"

#include "util/unwind/chains.h"

struct id_list {
	struct session *session;
	bool only_hits;
	/* By object id. */
	VEC(bool) is_hit;
	struct chains chains;
	/* What identifies an object is its build-id as text, or its path if it has none. */
	struct strings hit_keys;
	struct strings listed_keys;
};

static void id_list_deinit(struct id_list *list)
{
	vec_deinit(&list->is_hit);
	chains_deinit(&list->chains);
	strings_deinit(&list->hit_keys);
	strings_deinit(&list->listed_keys);
}

static const char *key_of(const struct object *object, char text[BUILD_ID_TEXT_SIZE])
{
	const struct object_spec *spec = &object->spec;

	return spec->build_id.size ? build_id_format(&spec->build_id, text) : spec->path;
}

/* Returns the map that holds it, or NULL. */
static const struct map *mark_address(struct id_list *list, u32 cpumode, u64 runtime_addr)
{
	struct session *session = list->session;
	const struct map *map = address_space_find(
		tasks_space(&session->tasks, session->thread, cpumode), runtime_addr);
	bool *is_hit = map ? vec_at_grown(&list->is_hit, map->object->id) : NULL;
	char text[BUILD_ID_TEXT_SIZE];

	if (!is_hit || *is_hit)
		return map;
	*is_hit = true;
	strings_intern(&list->hit_keys, key_of(map->object, text));
	return map;
}

static void mark_sample(struct id_list *list, const struct record *record)
{
	struct chain chain =
		chains_read(&list->chains, &list->session->tasks, list->session->thread, record);
	u32 cpumode = PERF_RECORD_MISC_USER;

	mark_address(list, record_cpumode(record), record->sample.ip);
	for (size_t i = 0; i < chain.count;) {
		if (chain_is_marker(chain.ips[i])) {
			cpumode = chain_marker_cpumode(chain.ips[i++]);
			continue;
		}

		const struct map *map = mark_address(list, cpumode, chain.ips[i++]);
		u64 start = map ? map->start : 0;
		u64 size = map ? MIN(map->end, (u64)PERF_CONTEXT_MAX) -
					   MIN(start, (u64)PERF_CONTEXT_MAX)
			       : 0;

		while (i < chain.count && chain.ips[i] - start < size)
			i++;
	}
}

static struct error *mark_hits(struct id_list *list)
{
	for (const struct record *record;;) {
		TRY(session_next(list->session, &record));
		if (!record)
			return NULL;
		if (record->type == PERF_RECORD_SAMPLE)
			mark_sample(list, record);
	}
}

static void print_line(struct output *out, const struct build_id *id, const char *path)
{
	char text[BUILD_ID_TEXT_SIZE];

	output_padded(out, build_id_format(id, text), -2 * BUILD_ID_MAX_SIZE);
	output_char(out, ' ');
	output_text(out, path);
	output_char(out, '\n');
}

static void print_stored_list(struct output *out, struct id_list *list)
{
	char text[BUILD_ID_TEXT_SIZE];

	vec_for_each(entry, &list->session->recording->build_ids) {
		build_id_format(&entry->id, text);
		if (list->only_hits && strings_find(&list->hit_keys, text) == NO_ID &&
		    strings_find(&list->hit_keys, entry->path) == NO_ID)
			continue;
		strings_intern(&list->listed_keys, text);
		strings_intern(&list->listed_keys, entry->path);
		print_line(out, &entry->id, entry->path);
	}
}

static void print_mapped_objects(struct output *out, struct id_list *list)
{
	const struct objects *objects = list->session->objects;
	char text[BUILD_ID_TEXT_SIZE];

	for (u32 id = 0; id < objects_count(objects); id++) {
		const struct object *object = objects_at(objects, id);
		bool wanted = *vec_at_grown(&list->is_hit, id) ||
			      (!list->only_hits && object->spec.build_id.size);

		if (wanted && strings_find(&list->listed_keys, key_of(object, text)) == NO_ID)
			print_line(out, &object->spec.build_id, object->spec.path);
	}
}

struct error *build_ids_print(struct output *out, struct session *session, bool only_hits)
{
	CLEANUP(id_list_deinit) struct id_list list = { session, .only_hits = only_hits };
	const struct recording *recording = session->recording;

	/* A list in the header of a finished file is the recorder's whole answer. */
	if (only_hits || recording->is_pipe || recording->unfinished || !recording->build_ids.count)
		TRY(mark_hits(&list));
	print_stored_list(out, &list);
	print_mapped_objects(out, &list);
	return NULL;
}
