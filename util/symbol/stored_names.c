#include "util/symbol/stored_names.h"

#include <zstd.h>

#include "util/base/sort.h"
#include "util/base/workers.h"
#include "util/symbol/source.h"
#include "util/symbol/stored_format.h"

/* Keys are object addresses, and a value is 1 for a return address. */
typedef VEC(struct sort_item) address_list;

struct job {
	struct object *object;
	/* Ascending, for JIT code. */
	address_list hits;
	/* For a jitdump being recorded: the hits in its process's code, by runtime address. */
	const address_list *runtime_hits;
	/* Empty if the object has no names. */
	struct output entry;
};

struct encoding {
	const struct path_rewriter *rewriter;
	/* By object id. */
	struct job *jobs;
	/* The ids of the jobs with work to do, in the values, longest first. */
	VEC(struct sort_item) order;
};

/* Writes one object's block. */
struct encoder {
	const struct path_rewriter *rewriter;
	struct object *object;
	struct symbol_source *source;
	/* The addresses that need a symbol, ascending. Those whose value is 0 need lines too. */
	address_list wanted;
	struct strings strings;
	/* Strings that have been seen, by address, and their numbers. */
	INTERN(const char *) seen;
	VEC(u32) number_of_seen;
};

char *path_rewrite(const struct path_rewriter *rewriter, const char *text)
{
	return rewriter ? rewriter->rewrite(rewriter->context, text) : xstrdup(text);
}

static void output_string_number(struct encoder *encoder, struct output *out, const char *text,
				 bool has_path)
{
	u32 id = intern(&encoder->seen, text);

	if (id == encoder->number_of_seen.count) {
		AUTO_FREE char *copy =
			text ? path_rewrite(has_path ? encoder->rewriter : NULL, text) : NULL;

		vec_push(&encoder->number_of_seen,
			 copy ? strings_intern(&encoder->strings, copy) + 1 : 0);
	}
	output_varint(out, encoder->number_of_seen.items[id]);
}

static void output_range(struct output *out, u64 start, u64 size, u64 *last_end)
{
	output_varint(out, start - *last_end);
	output_varint(out, size);
	*last_end = start + size;
}

/* The index of the first address from `addr` on. */
static size_t first_from(const address_list *list, u64 addr)
{
	return FIRST_NOT(i, list->count, list->items[i].key < addr);
}

static bool is_within(const address_list *list, size_t index, u64 start, u64 size)
{
	return index < list->count && list->items[index].key - start < size;
}

/* A return address is looked up less 1, and then as it is; see object_find_caller. */
static void want(struct encoder *encoder, u64 addr, bool is_return)
{
	if (is_return)
		vec_push(&encoder->wanted, { addr - 1, false });
	vec_push(&encoder->wanted,
		 { addr, is_return && object_find_symbol(encoder->object, addr - 1) });
}

/* Hits carry no time, so every function that was ever at a runtime address is kept. */
static void want_runtime_hits(struct encoder *encoder, const address_list *hits)
{
	vec_for_each(load, &encoder->source->loads.all) {
		for (size_t i = first_from(hits, load->runtime_addr);
		     is_within(hits, i, load->runtime_addr, load->size); i++)
			want(encoder, hits->items[i].key - load->runtime_addr + load->object_addr,
			     hits->items[i].value);
	}
}

static void write_symbol(struct encoder *encoder, struct output *out,
			 const struct symbol_range *range)
{
	struct symbol_table *table = &encoder->source->table;
	const struct symbol *symbol = &table->symbols.items[range->symbol];
	const char *shown = symbol_table_name(table, symbol, true);
	const char *mangled = symbol_table_name(table, symbol, false);
	bool has_path = encoder->object->spec.kind == OBJECT_JIT;
	u64 before = range->start - symbol->start;

	output_varint(out, before);
	output_varint(out, symbol->size - before - range->size);
	output_varint(out, symbol->is_unnamed ? STORED_UNNAMED : 0);
	output_string_number(encoder, out, shown, has_path);
	output_string_number(encoder, out, strcmp(mangled, shown) != 0 ? mangled : NULL, has_path);
}

static void write_symbols(struct encoder *encoder, struct output *out)
{
	INTERN(u32) written = {};
	u64 end = 0;

	vec_for_each(addr, &encoder->wanted) {
		const struct symbol_range *range =
			addr->key < end
				? NULL
				: symbol_table_find_range(&encoder->source->table, addr->key);

		if (!range)
			continue;

		size_t count = written.count;
		size_t back = count - intern(&written, range->symbol);

		output_range(out, range->start, range->size, &end);
		output_varint(out, back);
		if (!back)
			write_symbol(encoder, out, range);
	}
	intern_deinit(&written);
}

/* Counts from the outermost. */
static const struct source_frame *frame_at(struct source_frames frames, size_t depth)
{
	return &frames.items[frames.count - 1 - depth];
}

static bool same_frame(const struct source_frame *a, const struct source_frame *b)
{
	return a->function == b->function && a->file == b->file && a->line == b->line;
}

static void write_lines(struct encoder *encoder, struct output *out)
{
	struct source_frames last = {};
	u64 end = 0;

	vec_for_each(addr, &encoder->wanted) {
		if (addr->value || addr->key < end || addr->key == UINT64_MAX)
			continue;

		struct source_frames frames =
			object_find_source(encoder->object, addr->key, SOURCE_LINES);
		size_t depth = MIN(frames.count, STORED_MAX_DEPTH);
		size_t kept = 0;

		if (!depth)
			continue;
		while (kept < MIN(depth, last.count) &&
		       same_frame(frame_at(frames, kept), frame_at(last, kept)))
			kept++;
		output_range(out, addr->key, 1, &end);
		output_varint(out, kept);
		output_varint(out, depth - kept);
		for (size_t i = kept; i < depth; i++) {
			const struct source_frame *frame = frame_at(frames, i);

			output_string_number(encoder, out, i ? frame->function ?: "" : NULL, false);
			output_string_number(encoder, out, frame->file, true);
			output_varint(out, frame->line);
		}
		last = frames;
	}
}

static void write_loads(struct encoder *encoder, struct output *out)
{
	const struct code_loads *loads = &encoder->source->loads;
	const address_list *wanted = &encoder->wanted;
	u64 time = 0;

	if (!loads->all.count)
		return;
	output_varint(out, loads->counts_cycles ? STORED_COUNTS_CYCLES : 0);
	output_varint(out, loads->start_time);
	vec_for_each(load, &loads->all) {
		if (!is_within(wanted, first_from(wanted, load->object_addr), load->object_addr,
			       load->size))
			continue;
		output_varint(out, load->time - time);
		output_varint(out, load->runtime_addr);
		output_varint(out, load->object_addr);
		output_varint(out, load->size);
		time = load->time;
	}
}

static void write_strings(struct encoder *encoder, struct output *out)
{
	vec_for_each(string, &encoder->strings.all)
		output_bytes(out, string->text, string->length + 1);
}

static void add_part(struct encoder *encoder, struct output *block, enum stored_part type,
		     void (*write_part)(struct encoder *, struct output *))
{
	CLEANUP(output_deinit) struct output part = output_for_memory();

	write_part(encoder, &part);
	if (!output_size(&part))
		return;
	output_varint(block, type);
	output_sized(block, part.start, output_size(&part));
}

static void write_block(struct encoder *encoder, struct output *block)
{
	CLEANUP(output_deinit) struct output rest = output_for_memory();

	add_part(encoder, &rest, PART_SYMBOLS, write_symbols);
	add_part(encoder, &rest, PART_LINES, write_lines);
	add_part(encoder, &rest, PART_LOADS, write_loads);
	add_part(encoder, block, PART_STRINGS, write_strings);
	output_bytes(block, rest.start, output_size(&rest));
}

static void output_compressed(struct output *out, const struct output *block)
{
	size_t size = output_size(block);
	size_t room = ZSTD_compressBound(size);
	AUTO_FREE char *bytes = xcalloc(room, 1);
	ZSTD_CCtx *zstd = xcheck(ZSTD_createCCtx());

	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, true);

	size_t used = ZSTD_compress2(zstd, bytes, room, block->start, size);

	ZSTD_freeCCtx(zstd);
	/* With that much room, only memory can run out. */
	xcheck(ZSTD_isError(used) ? NULL : bytes);
	output_varint(out, size);
	output_sized(out, bytes, MAX(used, size / STORED_MAX_RATIO + 1));
}

/* An empty entry keeps readers from trusting a file on disk that has no build-id. */
static void write_entry(struct encoder *encoder, struct output *entry, bool even_if_empty)
{
	const struct object_spec *spec = &encoder->object->spec;
	CLEANUP(output_deinit) struct output block = output_for_memory();
	AUTO_FREE char *path = path_rewrite(encoder->rewriter, spec->path);

	write_block(encoder, &block);
	if (!output_size(&block) && !even_if_empty)
		return;
	output_varint(entry, stored_kind_of(spec));
	output_varint(entry, (u32)spec->pid);
	output_sized(entry, spec->build_id.bytes, spec->build_id.size);
	output_bytes(entry, path, strlen(path) + 1);
	output_compressed(entry, &block);
}

/* Why the source's names may not be those of the code that ran, or NULL. */
static const char *find_doubt(const struct symbol_source *source)
{
	if (pin_has_rival(source->pin))
		return "two different files ran from that path; link with --build-id to tell them "
		       "apart";
	/* The symbols may have been loaded earlier, and point into what has been overwritten. */
	if (source->elf_is_pinned && pin_is_spoiled(source->pin))
		return "it was overwritten in place";
	return NULL;
}

static void run_job(void *context, size_t index, size_t worker)
{
	const struct encoding *encoding = context;
	struct job *job = &encoding->jobs[encoding->order.items[index].value];
	struct encoder encoder = { .rewriter = encoding->rewriter,
				   .object = job->object,
				   .source = object_source(job->object) };

	const char *doubt = find_doubt(encoder.source);

	if (doubt) {
		source_complain(encoder.source, NO_SYMBOLS "%s: %s", job->object->spec.path, doubt);
		encoder.source->problem_is_minor = false;
		write_entry(&encoder, &job->entry, true);
		return;
	}
	vec_for_each(hit, &job->hits)
		want(&encoder, hit->key, hit->value);
	if (job->runtime_hits)
		want_runtime_hits(&encoder, job->runtime_hits);
	sort_by_key(encoder.wanted.items, encoder.wanted.count);
	write_entry(&encoder, &job->entry, false);
	vec_deinit(&encoder.wanted);
	strings_deinit(&encoder.strings);
	intern_deinit(&encoder.seen);
	vec_deinit(&encoder.number_of_seen);
}

static const address_list *find_runtime_hits(const struct job *jobs, size_t count, s32 pid)
{
	for (const struct job *job = jobs; job < jobs + count; job++) {
		if (job->hits.count && stored_kind_of(&job->object->spec) == STORED_PERF_MAP &&
		    job->object->spec.pid == pid)
			return &job->hits;
	}
	return NULL;
}

static void plan_jobs(struct encoding *encoding, struct objects *objects, const struct hits *hits)
{
	size_t count = objects_count(objects);
	struct job *jobs = encoding->jobs;

	for (u32 id = 0; id < count; id++)
		jobs[id] = (struct job){ objects_at(objects, id), .entry = output_for_memory() };
	vec_for_each(hit, &hits->all)
		vec_push(&jobs[hit->object].hits, { hit->object_addr, hit->is_return });
	for (u32 id = 0; id < count; id++) {
		struct job *job = &jobs[id];
		const struct object_spec *spec = &job->object->spec;

		if (spec->is_jitdump && object_is_pinned(job->object))
			job->runtime_hits = find_runtime_hits(jobs, count, spec->pid);
		if (spec->kind == OBJECT_JIT)
			sort_by_key(job->hits.items, job->hits.count);
		if (stored_kind_of(spec) && (job->hits.count || job->runtime_hits))
			vec_push(&encoding->order, { UINT64_MAX - job->hits.count, id });
	}
	sort_by_key(encoding->order.items, encoding->order.count);
}

void stored_names_encode(struct output *out, struct objects *objects, const struct hits *hits,
			 const struct path_rewriter *rewriter)
{
	size_t count = objects_count(objects);
	AUTO_FREE struct job *jobs = xcalloc(count + 1, sizeof(*jobs));
	struct encoding encoding = { .rewriter = rewriter, .jobs = jobs };
	size_t entries = 0;

	plan_jobs(&encoding, objects, hits);
	workers_run(encoding.order.count, run_job, &encoding);
	vec_deinit(&encoding.order);
	for (size_t i = 0; i < count; i++)
		entries += output_size(&jobs[i].entry) > 0;
	output_str(out, STORED_MAGIC);
	output_varint(out, STORED_VERSION);
	output_varint(out, entries);
	for (struct job *job = jobs; job < jobs + count; job++) {
		if (output_size(&job->entry))
			output_sized(out, job->entry.start, output_size(&job->entry));
		output_deinit(&job->entry);
		vec_deinit(&job->hits);
	}
}
