#include "util/view/script_frames.h"

#define CACHE_BITS 18
#define MAX_CACHED_BYTES ((size_t)32 << 20)
#define NAME_FIELDS (FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO))

struct text_key {
	u64 object_addr;
	u32 object_id;
	/* Among NAME_FIELDS. With FIELD(IP), the text is a whole line of a stack. Never 0. */
	field_set fields;
};

struct cached_text {
	struct text_key key;
	u32 offset;
	u32 length;
};

void frame_printer_init(struct frame_printer *printer, struct tasks *tasks, u32 max_stack)
{
	*printer = (struct frame_printer){
		.tasks = tasks,
		.max_stack = max_stack,
		.cache = xcalloc((size_t)1 << CACHE_BITS, sizeof(struct cached_text)),
		.cached_texts = output_for_memory(),
		.scratch = output_for_memory(),
	};
}

void frame_printer_deinit(struct frame_printer *printer)
{
	for (size_t i = 0; i < ARRAY_SIZE(printer->stacks); i++) {
		vec_deinit(&printer->stacks[i].frames);
		free(printer->stacks[i].buffer);
	}
	vec_deinit(&printer->keys);
	output_deinit(&printer->scratch);
	output_deinit(&printer->cached_texts);
	free(printer->cache);
}

const struct symbol *map_find_symbol(const struct map *map, u64 runtime_addr)
{
	return map ? object_find_symbol(map->object, runtime_addr - map->bias) : NULL;
}

void print_symbol_at(struct output *out, const struct map *map, u64 runtime_addr, bool offset)
{
	const struct symbol *symbol = map_find_symbol(map, runtime_addr);

	if (!symbol) {
		output_str(out, "[unknown]");
		return;
	}
	output_str(out, object_symbol_name(map->object, symbol));
	if (offset) {
		output_str(out, "+0x");
		output_hex(out, runtime_addr - map->bias - symbol->start, 0);
	}
}

void print_object_of(struct output *out, const struct map *map)
{
	output_char(out, '(');
	output_str(out, map ? map->object->long_name : "[unknown]");
	output_char(out, ')');
}

static void print_names(struct output *out, const struct map *map, u64 runtime_addr,
			field_set fields)
{
	if (fields & FIELD(SYM)) {
		output_char(out, ' ');
		print_symbol_at(out, map, runtime_addr, fields & FIELD(SYMOFF));
	}
	if (fields & FIELD(DSO)) {
		output_char(out, ' ');
		print_object_of(out, map);
	}
}

/* All the lines of a stack for one address. Linux perf shows the object address in them. */
static void print_frame(struct output *out, const struct map *map, u64 runtime_addr,
			field_set fields)
{
	output_char(out, '\t');
	output_hex(out, runtime_addr - (map ? map->bias : 0), 16);
	print_names(out, map, runtime_addr, fields);
	output_char(out, '\n');
}

static void fill_entry(struct frame_printer *printer, struct cached_text *entry,
		       const struct map *map, struct text_key key)
{
	struct output *texts = &printer->cached_texts;

	if (output_size(texts) > MAX_CACHED_BYTES) {
		memset(printer->cache, 0, sizeof(*entry) << CACHE_BITS);
		output_clear(texts);
	}

	size_t offset = output_size(texts);

	if (key.fields & FIELD(IP))
		print_frame(texts, map, key.object_addr + map->bias, key.fields);
	else
		print_names(texts, map, key.object_addr + map->bias, key.fields);
	*entry = (struct cached_text){ key, (u32)offset, (u32)(output_size(texts) - offset) };
}

/* The text lasts until the next call. */
static ALWAYS_INLINE struct string find_text(struct frame_printer *printer, const struct map *map,
					     u64 runtime_addr, field_set fields)
{
	struct text_key key = { runtime_addr - map->bias, map->object->id, fields };
	struct cached_text *entry =
		&printer->cache[hash_words(&key, sizeof(key)) >> (32 - CACHE_BITS)];

	if (UNLIKELY(memcmp(&entry->key, &key, sizeof(key)) != 0))
		fill_entry(printer, entry, map, key);
	return (struct string){ printer->cached_texts.start + entry->offset, entry->length };
}

void frame_print_address(struct frame_printer *printer, struct output *out, const struct map *map,
			 u64 runtime_addr, field_set fields)
{
	output_hex(out, runtime_addr, 16);
	if (map && fields & FIELD(SYM)) {
		struct string names = find_text(printer, map, runtime_addr, fields & NAME_FIELDS);

		output_bytes(out, names.text, names.length);
	} else {
		print_names(out, map, runtime_addr, fields);
	}
}

static u32 space_stamp(struct tasks *tasks, struct thread *thread, u32 cpumode)
{
	const struct address_space *space = tasks_space(tasks, thread, cpumode);

	return space ? space->stamp : 0;
}

/* Fills printer->keys, innermost first. */
static void collect_keys(struct frame_printer *printer, struct thread *thread, struct chain chain)
{
	u32 cpumode = PERF_RECORD_MISC_USER;
	u32 stamp = space_stamp(printer->tasks, thread, cpumode);
	size_t count = 0;

	vec_reserve(&printer->keys, chain.count);

	struct frame_key *keys = printer->keys.items;

	for (size_t i = 0; i < chain.count; i++) {
		u64 ip = chain.ips[i];

		if (UNLIKELY(chain_is_marker(ip))) {
			cpumode = chain_marker_cpumode(ip);
			stamp = space_stamp(printer->tasks, thread, cpumode);
		} else {
			keys[count++] = (struct frame_key){ ip, stamp, cpumode };
		}
	}
	printer->keys.count = MIN(count, printer->max_stack);
}

static size_t stack_text_size(const struct printed_stack *stack)
{
	return stack->frames.count ? vec_last(&stack->frames)->size_to_end : 0;
}

static ALWAYS_INLINE void stack_add_callee(struct printed_stack *stack, struct frame_key key,
					   struct string text)
{
	size_t old_size = stack_text_size(stack);
	size_t size = old_size + text.length;

	if (UNLIKELY(size > stack->capacity)) {
		stack->buffer = xreallocarray(stack->buffer, size, 2);
		memmove(stack->buffer + 2 * size - old_size,
			stack->buffer + stack->capacity - old_size, old_size);
		stack->capacity = 2 * size;
	}
	memcpy(stack->buffer + stack->capacity - size, text.text, text.length);
	vec_push(&stack->frames, { key, size });
}

static ALWAYS_INLINE struct string frame_text(struct frame_printer *printer, struct thread *thread,
					      struct frame_key key, field_set fields)
{
	const struct map *map = address_space_find(tasks_space(printer->tasks, thread, key.cpumode),
						   key.runtime_addr);

	if (LIKELY(map))
		return find_text(printer, map, key.runtime_addr, fields);
	/* Garbage rarely repeats, and would push real frames out of the cache. */
	output_clear(&printer->scratch);
	print_frame(&printer->scratch, NULL, key.runtime_addr, fields);
	return (struct string){ printer->scratch.start, output_size(&printer->scratch) };
}

void frame_print_stack(struct frame_printer *printer, struct output *out, struct thread *thread,
		       struct chain chain, field_set fields)
{
	struct printed_stack *stack = &printer->stacks[thread->index % ARRAY_SIZE(printer->stacks)];

	fields = (fields & NAME_FIELDS) | FIELD(IP);
	collect_keys(printer, thread, chain);

	const struct frame_key *keys = printer->keys.items;
	size_t count = printer->keys.count;
	size_t limit = stack->fields == fields ? MIN(count, stack->frames.count) : 0;
	size_t shared = 0;

	while (shared < limit &&
	       !memcmp(&stack->frames.items[shared].key, &keys[count - 1 - shared], sizeof(*keys)))
		shared++;
	stack->fields = fields;
	stack->frames.count = shared;
	for (size_t i = count - shared; i--;)
		stack_add_callee(stack, keys[i], frame_text(printer, thread, keys[i], fields));
	if (count)
		output_bytes(out, stack->buffer + stack->capacity - stack_text_size(stack),
			     stack_text_size(stack));
}
