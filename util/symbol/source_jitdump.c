/*
 * The functions, lines and loads of a jit-PID.dump, as jitdump-specification.txt in the Linux tree
 * lays it out. A dump that is cut short is normal: its runtime may be running, or have been killed.
 */
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/symbol/source.h"

#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_HEADER_SIZE 40
#define JITDUMP_COUNTS_CYCLES 1
/* In a table of lines, this name stands for the one before. */
#define SAME_FILE "\xff"
#define RECORD_HEADER_SIZE 16
/* V8 signs the header's padding, and shifts its lines to where Linux perf's inject puts code. */
#define V8_PADDING 0xdeadbeef
#define V8_LINE_SHIFT 0x40
/* A header whose time is further than this before the first record's is on another clock. */
#define MAX_START_DELAY (60 * NSEC_PER_SEC)

enum jitdump_record {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE,
	JIT_CODE_DEBUG_INFO,
};

struct parser {
	struct symbol_source *source;
	u64 line_shift;
	/* The lines for a load that is still to come, and the address that it will have. */
	struct cursor lines;
	u64 lines_addr;
	/* For moves: each function's code_index, and its load. */
	INTERN(u64) indexes;
	VEC(struct code_load) load_of_index;
};

/*
 * Node.js 20 at times writes freed memory in place of a file's name. A NUL in that also hides where
 * the next entry starts, so such a table is of no use.
 */
static bool lines_are_sound(struct cursor lines)
{
	for (u64 count = cursor_u64(&lines); count && !lines.overrun; count--) {
		cursor_take(&lines, sizeof(u64) + 2 * sizeof(u32));

		const char *file = cursor_string(&lines);

		if (strcmp(file, SAME_FILE) != 0 && file[text_plain_length(file, strlen(file))])
			return false;
	}
	/* What is left can only be padding. */
	return !lines.overrun && cursor_left(&lines) < sizeof(u64);
}

/* Each line runs up to the next one's address. */
static void add_lines(struct parser *parser, const struct code_load *load)
{
	struct line_table *table = &parser->source->lines;
	struct cursor lines = parser->lines;
	size_t first = table->ranges.count;
	struct source_frame frame = {};

	if (!lines_are_sound(lines))
		return;
	for (u64 count = cursor_u64(&lines); count; count--) {
		u64 offset = cursor_u64(&lines) - parser->line_shift - load->runtime_addr;
		u64 start = load->object_addr + offset;

		frame.line = cursor_u32(&lines);
		cursor_u32(&lines); /* The discriminator. */

		const char *file = cursor_string(&lines);

		if (strcmp(file, SAME_FILE) != 0)
			frame.file = *file ? text_printable(&table->arena, file) : NULL;
		if (offset >= load->size)
			continue;
		if (table->ranges.count > first) {
			struct line_range *last = vec_last(&table->ranges);

			if (start < last->start)
				continue;
			last->size = (u32)(start - last->start);
			table->ranges.count -= !last->size;
		}
		vec_push(&table->ranges, { start, (u32)(load->size - offset),
					   line_table_add_frame(table, 0, frame) });
	}
}

static void parse_load(struct parser *parser, struct cursor body, u64 time)
{
	struct symbol_source *source = parser->source;

	cursor_take(&body, 2 * sizeof(u32) + sizeof(u64)); /* pid, tid and vma. */

	u64 addr = cursor_u64(&body);
	u64 size = cursor_u64(&body);
	u64 index = cursor_u64(&body);
	const char *name = cursor_string(&body);
	const char *code = cursor_take(&body, size);

	if (body.overrun || !size)
		return;

	struct code_load load = { time, addr, (u64)(code - source->listing.text.items), (u32)size };

	symbol_table_add(
		&source->table,
		(struct symbol){ .start = load.object_addr, .size = load.size, .name = name });
	vec_push(&source->loads.all, load);
	*vec_at_grown(&parser->load_of_index, intern(&parser->indexes, index)) = load;
	if (parser->lines_addr == addr) {
		add_lines(parser, &load);
		parser->lines = (struct cursor){};
	}
}

static void parse_move(struct parser *parser, struct cursor body, u64 time)
{
	cursor_take(&body, 2 * sizeof(u32) + 2 * sizeof(u64)); /* pid, tid, vma, the old address. */

	u64 addr = cursor_u64(&body);

	cursor_u64(&body); /* The size, which cannot change. */

	u32 id = intern_find(&parser->indexes, cursor_u64(&body));

	if (body.overrun || id == NO_ID)
		return;

	struct code_load load = parser->load_of_index.items[id];

	load.time = time;
	load.runtime_addr = addr;
	vec_push(&parser->source->loads.all, load);
}

/* False if a record's size is impossible. */
static bool parse_records(struct parser *parser, struct cursor file)
{
	for (;;) {
		u32 type = cursor_u32(&file);
		u32 size = cursor_u32(&file);
		u64 time = cursor_u64(&file);

		/* A runtime that writes through a mapping leaves zeros at the end. */
		if (size < RECORD_HEADER_SIZE)
			return file.overrun || !size;

		struct cursor body = cursor_slice(&file, size - RECORD_HEADER_SIZE);

		if (body.overrun)
			return true;
		if (type == JIT_CODE_LOAD) {
			parse_load(parser, body, time);
		} else if (type == JIT_CODE_MOVE) {
			parse_move(parser, body, time);
		} else if (type == JIT_CODE_DEBUG_INFO) {
			parser->lines_addr = cursor_u64(&body);
			parser->lines = body;
		}
	}
}

/* Threads may write their records in another order than they timed them. */
static void order_loads(struct code_loads *loads)
{
	size_t count = loads->all.count;

	if (!count)
		return;

	AUTO_FREE struct code_load *written = xmemdup(loads->all.items, count * sizeof(*written));
	AUTO_FREE struct sort_item *order = xreallocarray(NULL, count, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (struct sort_item){ written[i].time, i };
	sort_by_key(order, count);
	for (size_t i = 0; i < count; i++)
		loads->all.items[i] = written[order[i].value];
	if (order[0].key - loads->start_time > MAX_START_DELAY)
		loads->start_time = order[0].key;
}

void source_parse_jitdump(struct symbol_source *source, const char *path)
{
	struct cursor file = cursor_over(source->listing.text.items, source->listing.text.count, 0);
	struct parser parser = { .source = source };
	u32 magic = cursor_u32(&file);

	file.swap = magic != JITDUMP_MAGIC;
	cursor_u32(&file); /* The version. All have this layout. */

	u32 header_size = cursor_u32(&file);

	cursor_u32(&file); /* The machine. */
	parser.line_shift = cursor_u32(&file) == V8_PADDING ? V8_LINE_SHIFT : 0;
	cursor_u32(&file); /* The pid. */
	source->loads.start_time = cursor_u64(&file);
	source->loads.counts_cycles = cursor_u64(&file) & JITDUMP_COUNTS_CYCLES;
	cursor_take(&file, (u64)header_size - JITDUMP_HEADER_SIZE);
	if (file.overrun || (file.swap && magic != __builtin_bswap32(JITDUMP_MAGIC))) {
		source_complain(source, "no symbols from %s: it has no jitdump header", path);
		return;
	}
	if (!parse_records(&parser, file))
		source_complain(source, "%s is damaged: only its first %zu functions are named",
				path, source->table.symbols.count);
	order_loads(&source->loads);
	symbol_table_index(&source->table, LAST_ADDED_WINS);
	intern_deinit(&parser.indexes);
	vec_deinit(&parser.load_of_index);
}
