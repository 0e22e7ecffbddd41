/*
 * pprof's gzipped protocol buffer. The entries of a message's lists may come in any order, so each
 * sample and location is written as it is met, and none is kept.
 */
#include <zlib.h>

#include "util/base/relay.h"
#include "util/view/export/export.h"
#include "util/view/export/pprof.pb-c.h"

#define CHUNK_SIZE (64 << 10)
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
/* zlib goes through all its hash table for each 32 KB, so a small one is quicker. */
#define GZIP_MEMORY_LEVEL 7
/* In a protocol buffer, a field that has a length starts with this and its number. */
#define LENGTH_DELIMITED 2
/* Files are given addresses this far apart, at which their offset 0 is mapped. */
#define FILE_SPACING_BITS 36

/* Field numbers, as in pprof.proto. */
enum profile_list {
	QUANTITIES = 1,
	SAMPLES,
	MAPPINGS,
	LOCATIONS,
	FUNCTIONS,
	TEXTS,
};

enum sample_list {
	SAMPLE_LOCATION_IDS = 1,
	SAMPLE_VALUES,
};

/* A function's frame, and the innermost of those that were inlined there. */
struct location_key {
	u32 outer;
	u32 inner;
};

struct function_key {
	u32 name;
	u32 file;
};

struct pprof {
	const struct export *export;
	struct output *out;
	/* Compresses beside the packing. */
	struct relay relay;
	z_stream gzip;
	struct strings texts;
	INTERN(struct location_key) locations;
	INTERN(struct function_key) functions;
	/* By object. The id is 0 until a location is in it. */
	VEC(Pprof__Mapping) mappings;
	/* The channels that are written. Each has two values: its samples and its period. */
	INTERN(u32) channels;
	/* The entry of a list that is being written, and one of a sample's fields. */
	struct output entry;
	struct output field;
	/* Room for the lines of a location. */
	VEC(Pprof__Line) lines;
	VEC(Pprof__Line *) listed_lines;
};

static void compress_bytes(struct pprof *pprof, const char *bytes, size_t size, int flush)
{
	z_stream *gzip = &pprof->gzip;

	gzip->next_in = (Bytef *)bytes;
	gzip->avail_in = (uInt)size;
	do {
		gzip->next_out = (Bytef *)output_reserve(pprof->out, CHUNK_SIZE);
		gzip->avail_out = CHUNK_SIZE;
		deflate(gzip, flush);
		pprof->out->at = (char *)gzip->next_out;
	} while (!gzip->avail_out);
}

static void compress_chunk(void *pprof, const char *bytes, size_t size)
{
	compress_bytes(pprof, bytes, size, Z_NO_FLUSH);
}

static void pack(struct output *out, const ProtobufCMessage *message)
{
	char *room = output_reserve(out, protobuf_c_message_get_packed_size(message));

	out->at = room + protobuf_c_message_pack(message, (u8 *)room);
}

/* Appends a field, and empties `bytes`. */
static void put_field(struct output *out, u8 number, struct output *bytes)
{
	output_char(out, (char)(number << 3 | LENGTH_DELIMITED));
	output_varint(out, output_size(bytes));
	output_bytes(out, bytes->start, output_size(bytes));
	output_clear(bytes);
}

/* Writes pprof->entry as one more in a list of the Profile. */
static void end_entry(struct pprof *pprof, enum profile_list list)
{
	put_field(&pprof->relay.filling, (u8)list, &pprof->entry);
	if (output_size(&pprof->relay.filling) >= CHUNK_SIZE)
		relay_pass(&pprof->relay);
}

static void write_entry(struct pprof *pprof, enum profile_list list, const ProtobufCMessage *entry)
{
	pack(&pprof->entry, entry);
	end_entry(pprof, list);
}

static u32 find_text(struct pprof *pprof, const char *text)
{
	return strings_intern(&pprof->texts, text);
}

static u64 find_function(struct pprof *pprof, const struct frame *frame)
{
	struct function_key key = { find_text(pprof, frame->name),
				    find_text(pprof, frame->file ?: "") };

	return intern(&pprof->functions, key) + 1;
}

/* Gives a location its mapping and its address there. */
static void place_location(struct pprof *pprof, Pprof__Location *location,
			   const struct frame *frame)
{
	const struct object *object = frame->object;

	location->addr = frame->sampled_addr;
	if (!object || object_is_marker(object))
		return;

	Pprof__Mapping *mapping = vec_at_grown(&pprof->mappings, object->id);
	bool is_absolute = object->spec.kind == OBJECT_KERNEL || object->spec.kind == OBJECT_JIT;
	u64 base = is_absolute ? 0 : (u64)(object->id + 1) << FILE_SPACING_BITS;

	location->addr += base;
	if (!mapping->id) {
		pprof__mapping__init(mapping);
		mapping->id = object->id + 1;
		mapping->start = base ?: location->addr;
	}
	location->mapping_id = mapping->id;
	mapping->start = MIN(mapping->start, location->addr);
	mapping->end = MAX(mapping->end, location->addr + 1);
	mapping->has_functions |= !frame->is_unnamed;
	mapping->has_files |= frame->file != NULL;
	mapping->has_lines |= frame->file != NULL;
	mapping->has_inlines |=
		frame->file && pprof->export->profile->options.detail & DETAIL_INLINE;
}

/* `ids` are the frames at one address, outermost first. */
static u64 find_location(struct pprof *pprof, const u32 *ids, size_t count)
{
	const struct frame *frames = pprof->export->profile->frames.items;
	size_t known = pprof->locations.count;
	Pprof__Location location = PPROF__LOCATION__INIT;

	location.id = intern(&pprof->locations, { ids[0], ids[count - 1] }) + 1;
	if (location.id <= known)
		return location.id;
	vec_reserve(&pprof->lines, count);
	vec_reserve(&pprof->listed_lines, count);
	location.lines = pprof->listed_lines.items;
	for (size_t i = count; i-- && frames[ids[i]].name;) {
		Pprof__Line *line = location.lines[location.n_lines++] = &pprof->lines.items[i];

		pprof__line__init(line);
		line->function_id = find_function(pprof, &frames[ids[i]]);
		line->number = frames[ids[i]].line;
	}
	place_location(pprof, &location, &frames[ids[0]]);
	write_entry(pprof, LOCATIONS, &location.base);
	return location.id;
}

/*
 * Samples are most of a profile, and protobuf-c would take longer over them than all the rest
 * takes. pprof->field has the ids of the locations, and `labels` the rest of a packed Sample.
 */
static void write_sample(struct pprof *pprof, size_t column, struct weight weight,
			 const struct output *labels)
{
	put_field(&pprof->entry, SAMPLE_LOCATION_IDS, &pprof->field);
	for (size_t i = 0; i < pprof->channels.count; i++) {
		output_varint(&pprof->field, i == column ? weight.samples : 0);
		output_varint(&pprof->field, i == column ? weight.period : 0);
	}
	put_field(&pprof->entry, SAMPLE_VALUES, &pprof->field);
	output_bytes(&pprof->entry, labels->start, output_size(labels));
	end_entry(pprof, SAMPLES);
}

static void write_stacks(struct pprof *pprof, const struct export_tree *tree,
			 const struct output *labels)
{
	const struct frame *frames = pprof->export->profile->frames.items;
	size_t column = intern(&pprof->channels, tree->context->channel);
	/* By depth: the location whose frames start there, or 0. */
	AUTO_VEC VEC(u64) starts = {};

	for (struct export_stack stack = {};
	     export_next_stack(pprof->export, tree->root, &stack);) {
		size_t end = stack.frames.count;

		for (size_t i = end; i--;) {
			u64 *start = vec_at_grown(&starts, i);

			/* A location is known only if the frame after its last is shared too. */
			if (end >= stack.shared)
				*start = i && frames[stack.frames.items[i]].is_inlined
						 ? 0
						 : find_location(pprof, stack.frames.items + i,
								 end - i);
			if (*start) {
				output_varint(&pprof->field, *start);
				end = i;
			}
		}
		write_sample(pprof, column, stack.weight, labels);
	}
}

/* Labels are all text, since Pyroscope and Parca index only those. */
static void write_tree(struct pprof *pprof, const struct export_tree *tree)
{
	static const char *const keys[] = { "comm", "pid", "tid", "cpu" };
	AUTO_FREE char *pid = xasprintf("%d", tree->identity->pid);
	AUTO_FREE char *tid = xasprintf("%d", tree->identity->tid);
	AUTO_FREE char *cpu = xasprintf("%u", tree->context->cpu);
	const char *texts[] = { tree->identity->comm, pid, tid, cpu };
	CLEANUP(output_deinit) struct output packed = output_for_memory();
	Pprof__Label labels[ARRAY_SIZE(keys)];
	Pprof__Label *listed[ARRAY_SIZE(keys)];
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	sample.labels = listed;
	sample.n_labels = ARRAY_SIZE(keys) - (tree->context->cpu == NO_CPU);
	for (size_t i = 0; i < sample.n_labels; i++) {
		pprof__label__init(listed[i] = &labels[i]);
		labels[i].key_text = find_text(pprof, keys[i]);
		labels[i].value_text = find_text(pprof, texts[i]);
	}
	pack(&packed, &sample.base);
	write_stacks(pprof, tree, &packed);
}

static Pprof__Quantity make_quantity(struct pprof *pprof, const char *name, const char *unit)
{
	Pprof__Quantity quantity = PPROF__QUANTITY__INIT;
	AUTO_FREE char *plain = xstrdup(name);

	/* Servers join the names of types with colons. */
	for (char *colon = plain; (colon = strchr(colon, ':'));)
		*colon = '_';
	quantity.name_text = find_text(pprof, plain);
	quantity.unit_text = find_text(pprof, unit);
	return quantity;
}

static void write_summary(struct pprof *pprof, Pprof__Quantity *quantity, struct weight total)
{
	const struct recording *recording = pprof->export->profile->session->recording;
	struct cursor times = recording->features[FEATURE_SAMPLE_TIME];
	u64 first_ns = cursor_u64(&times);
	u64 last_ns = cursor_u64(&times);
	Pprof__Profile part = PPROF__PROFILE__INIT;

	part.duration_ns = (s64)(MAX(last_ns, first_ns) - first_ns);
	if (!recording->is_pipe)
		part.start_ns =
			(s64)((u64)recording->modified * NSEC_PER_SEC - (u64)part.duration_ns);
	part.period_quantity = quantity;
	part.period = (s64)(total.period / (total.samples ?: 1));
	part.default_quantity_text = quantity->name_text;
	pack(&pprof->relay.filling, &part.base);
}

/* A lone clock gets the names that servers know a CPU profile by. */
static void write_quantities(struct pprof *pprof)
{
	bool alone = pprof->channels.count == 1;

	vec_for_each(id, &pprof->channels) {
		const struct channel *channel = &pprof->export->profile->channels.all.items[*id];
		bool is_time = channel_counts_time(channel);
		bool is_cpu = channel_is_cpu_clock(channel);
		AUTO_FREE char *counted = xasprintf("%s_samples", channel->name);
		Pprof__Quantity samples =
			make_quantity(pprof, alone ? "samples" : counted, "count");
		Pprof__Quantity period =
			make_quantity(pprof, alone && is_cpu ? "cpu" : channel->name,
				      is_time ? "nanoseconds" : "count");

		write_entry(pprof, QUANTITIES, &samples.base);
		write_entry(pprof, QUANTITIES, &period.base);
		if (id == pprof->channels.items)
			write_summary(pprof, &period, channel->total);
	}
}

/* The first is taken for the program, so files come before the kernel. */
static void write_mappings(struct pprof *pprof, bool files)
{
	vec_for_each(mapping, &pprof->mappings) {
		const struct object *object = objects_at(pprof->export->profile->session->objects,
							 (u32)(mapping - pprof->mappings.items));
		char build_id[BUILD_ID_TEXT_SIZE];

		if (!mapping->id || (object->spec.kind == OBJECT_FILE) != files)
			continue;
		mapping->path_text = find_text(pprof, object->long_name);
		mapping->build_id_text =
			find_text(pprof, build_id_format(&object->spec.build_id, build_id));
		write_entry(pprof, MAPPINGS, &mapping->base);
	}
}

static void write_names(struct pprof *pprof)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;

	vec_for_each(key, &pprof->functions) {
		function.id++;
		function.name_text = key->name;
		function.file_text = key->file;
		write_entry(pprof, FUNCTIONS, &function.base);
	}
	vec_for_each(text, &pprof->texts.all) {
		output_bytes(&pprof->entry, text->text, text->length);
		end_entry(pprof, TEXTS);
	}
}

void export_pprof(struct output *out, const struct export *export)
{
	AUTO_VEC export_tree_list trees = export_find_trees(export);
	struct pprof pprof = { .export = export,
			       .out = out,
			       .entry = output_for_memory(),
			       .field = output_for_memory() };

	if (deflateInit2(&pprof.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		xcheck(NULL);
	/* As its quickest level, but with one try at a match in place of four. */
	deflateTune(&pprof.gzip, 4, 4, 8, 1);
	relay_init(&pprof.relay, compress_chunk, &pprof);
	find_text(&pprof, "");
	for (u32 id = 0; id < export->profile->channels.all.count; id++)
		if (export->channel == NO_ID ? export->profile->channels.all.items[id].total.samples
					     : export->channel == id)
			(void)intern(&pprof.channels, id);
	write_quantities(&pprof);
	vec_for_each(tree, &trees)
		write_tree(&pprof, tree);
	write_mappings(&pprof, true);
	write_mappings(&pprof, false);
	write_names(&pprof);
	relay_finish(&pprof.relay);
	compress_bytes(&pprof, NULL, 0, Z_FINISH);
	deflateEnd(&pprof.gzip);
	strings_deinit(&pprof.texts);
	intern_deinit(&pprof.locations);
	intern_deinit(&pprof.functions);
	vec_deinit(&pprof.mappings);
	intern_deinit(&pprof.channels);
	output_deinit(&pprof.entry);
	output_deinit(&pprof.field);
	vec_deinit(&pprof.lines);
	vec_deinit(&pprof.listed_lines);
}
