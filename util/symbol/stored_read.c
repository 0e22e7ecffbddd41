#include "util/symbol/stored_read.h"

#include <inttypes.h>
#include <zstd.h>

#include "util/base/text.h"
#include "util/symbol/stored_format.h"

/* Reads one block. A value that cannot be right sets `damaged`. */
struct decoder {
	struct symbol_source *source;
	VEC(const char *) strings;
	bool damaged;
};

char *stored_key(u64 kind, u64 pid, struct build_id id, const char *path)
{
	char text[BUILD_ID_TEXT_SIZE];

	id.size = BUILD_ID_MAX_SIZE;
	return xasprintf("%" PRIu64 " %" PRIu64 " %s %s", kind, pid, build_id_format(&id, text),
			 path);
}

static bool read_entry(struct stored_index *index, struct cursor entry)
{
	u64 kind = cursor_varint(&entry);
	u64 pid = cursor_varint(&entry);
	struct cursor id = take_sized(&entry);
	const char *path = cursor_string(&entry);
	struct stored_block block = { .size = cursor_varint(&entry) };

	block.compressed = take_sized(&entry);
	if (entry.overrun || block.size > cursor_left(&block.compressed) * STORED_MAX_RATIO)
		return false;

	AUTO_FREE char *key = stored_key(kind, pid, build_id_from(id.at, cursor_left(&id)), path);
	u32 number = strings_intern(&index->keys, key);

	/* Redaction can give two objects one key, and there is then no telling which is meant. */
	if (number < index->blocks.count)
		index->blocks.items[number] = (struct stored_block){};
	else
		vec_push(&index->blocks, block);
	return true;
}

struct error *stored_section_open(struct cursor *section, const char *magic, u64 version,
				  const char *contents)
{
	const char *found = cursor_take(section, STORED_MAGIC_SIZE);

	/* Another tool may have taken the same feature bit. */
	if (!found || memcmp(found, magic, STORED_MAGIC_SIZE) != 0) {
		*section = (struct cursor){};
		return NULL;
	}

	u64 stated = cursor_varint(section);

	if (section->overrun)
		return error_new("the recording's %s are damaged", contents);
	if (stated != version)
		return error_new("the recording's %s have version %" PRIu64
				 ", which needs a newer perf",
				 contents, stated);
	return NULL;
}

struct error *stored_index_read(struct stored_index *index, struct cursor section)
{
	TRY(stored_section_open(&section, STORED_MAGIC, STORED_VERSION, "names"));
	if (!section.at)
		return NULL;

	u64 count = cursor_varint(&section);

	while (count && read_entry(index, take_sized(&section)))
		count--;
	return count || section.overrun ? error_new("the recording's names are damaged") : NULL;
}

void stored_index_deinit(struct stored_index *index)
{
	strings_deinit(&index->keys);
	vec_deinit(&index->blocks);
}

static u32 find_key(const struct strings *keys, const struct object_spec *spec, struct build_id id)
{
	AUTO_FREE char *key = stored_key(stored_kind_of(spec), (u32)spec->pid, id, spec->path);

	return strings_find(keys, key);
}

u32 stored_key_find(const struct strings *keys, const struct object_spec *spec)
{
	u32 number = find_key(keys, spec, spec->build_id);

	/* Where mappings carry no build-ids, the recorder lists them only after the names. */
	return number != NO_ID ? number : find_key(keys, spec, (struct build_id){});
}

const struct stored_block *stored_index_find(const struct stored_index *index,
					     const struct object_spec *spec)
{
	u32 number = stored_key_find(&index->keys, spec);

	return number != NO_ID && index->blocks.items[number].compressed.at
		       ? &index->blocks.items[number]
		       : NULL;
}

static u64 take_at_most(struct decoder *decoder, struct cursor *part, u64 limit)
{
	u64 value = cursor_varint(part);

	decoder->damaged |= value > limit;
	return value > limit ? 0 : value;
}

static const char *take_string(struct decoder *decoder, struct cursor *part)
{
	u64 number = take_at_most(decoder, part, decoder->strings.count);

	return number ? decoder->strings.items[number - 1] : NULL;
}

/* Reads a gap and a size, and moves `end` past the range. Returns its start. */
static u64 take_range(struct decoder *decoder, struct cursor *part, u64 *end)
{
	u64 start = *end + take_at_most(decoder, part, UINT64_MAX - *end);

	*end = start + take_at_most(decoder, part, MIN(UINT32_MAX, UINT64_MAX - start));
	decoder->damaged |= *end == start;
	return start;
}

static bool has_more(const struct decoder *decoder, const struct cursor *part)
{
	return cursor_left(part) && !decoder->damaged;
}

static void read_strings(struct decoder *decoder, struct cursor *part)
{
	while (has_more(decoder, part))
		vec_push(&decoder->strings,
			 text_printable(&decoder->source->table.names, cursor_string(part)));
}

static void read_symbol(struct decoder *decoder, struct cursor *part, u64 start, u64 end)
{
	struct symbol_table *table = &decoder->source->table;
	u64 before = take_at_most(decoder, part, MIN(start, UINT32_MAX));
	u64 after = take_at_most(decoder, part, MIN(UINT64_MAX - end, UINT32_MAX));
	u64 size = before + (end - start) + after;
	u64 flags = cursor_varint(part);
	const char *shown = take_string(decoder, part);
	const char *mangled = take_string(decoder, part) ?: shown;

	decoder->damaged |= !shown || size > UINT32_MAX;
	vec_push(&table->spellings[true], shown);
	vec_push(&table->spellings[false], mangled);
	vec_push(&table->symbols, { .start = start - before,
				    .size = (u32)size,
				    .is_unnamed = !!(flags & STORED_UNNAMED),
				    .name = mangled });
}

static void read_symbols(struct decoder *decoder, struct cursor *part)
{
	struct symbol_table *table = &decoder->source->table;

	for (u64 end = 0; has_more(decoder, part);) {
		u64 start = take_range(decoder, part, &end);
		u64 back = take_at_most(decoder, part, table->symbols.count);

		if (!back)
			read_symbol(decoder, part, start, end);
		vec_push(&table->ranges,
			 { start, (u32)(end - start), (u32)(table->symbols.count - MAX(back, 1)) });
	}
}

static void read_lines(struct decoder *decoder, struct cursor *part)
{
	struct line_table *table = &decoder->source->lines;
	/* The last range's nodes from the outermost, after a 0 that stands for no caller. */
	u32 path[STORED_MAX_DEPTH + 1] = {};
	u64 depth = 0;

	for (u64 end = 0; has_more(decoder, part);) {
		u64 start = take_range(decoder, part, &end);

		depth = take_at_most(decoder, part, depth);
		for (u64 more = take_at_most(decoder, part, STORED_MAX_DEPTH - depth); more;
		     more--) {
			struct source_frame frame = { .function = take_string(decoder, part) };

			frame.file = take_string(decoder, part);
			frame.line = (u32)take_at_most(decoder, part, UINT32_MAX);
			/* Every frame but the outermost has a name. */
			decoder->damaged |= !frame.function != !depth;
			path[depth + 1] = line_table_add_frame(table, path[depth], frame);
			depth++;
		}
		decoder->damaged |= !depth;
		vec_push(&table->ranges, { start, (u32)(end - start), path[depth] });
	}
}

static void read_loads(struct decoder *decoder, struct cursor *part)
{
	struct code_loads *loads = &decoder->source->loads;
	struct code_load load = {};

	loads->counts_cycles = cursor_varint(part) & STORED_COUNTS_CYCLES;
	loads->start_time = cursor_varint(part);
	while (has_more(decoder, part)) {
		load.time += take_at_most(decoder, part, UINT64_MAX - load.time);
		load.runtime_addr = cursor_varint(part);
		load.object_addr = cursor_varint(part);
		load.size = (u32)take_at_most(decoder, part, UINT32_MAX);
		vec_push(&loads->all, load);
	}
}

static void read_parts(struct decoder *decoder, struct cursor block)
{
	static void (*const readers[])(struct decoder *, struct cursor *) = {
		[PART_STRINGS] = read_strings,
		[PART_SYMBOLS] = read_symbols,
		[PART_LINES] = read_lines,
		[PART_LOADS] = read_loads,
	};

	for (u64 last = 0; has_more(decoder, &block);) {
		u64 type = cursor_varint(&block);
		struct cursor part = take_sized(&block);

		if (type > last && type < ARRAY_SIZE(readers))
			readers[type](decoder, &part);
		decoder->damaged |= part.overrun || type <= last;
		last = type;
	}
}

bool source_load_stored(struct symbol_source *source, const struct stored_block *block)
{
	struct decoder decoder = { .source = source };
	size_t frame_size =
		ZSTD_findFrameCompressedSize(block->compressed.at, cursor_left(&block->compressed));

	vec_reserve(&source->listing.text, block->size);

	char *bytes = source->listing.text.items;

	if (ZSTD_isError(frame_size) ||
	    ZSTD_decompress(bytes, block->size, block->compressed.at, frame_size) != block->size)
		return false;
	read_parts(&decoder, cursor_over(bytes, block->size, false));
	vec_deinit(&decoder.strings);
	if (decoder.damaged)
		return false;
	symbol_table_index_ranges(&source->table);
	source->is_stored = true;
	return true;
}
