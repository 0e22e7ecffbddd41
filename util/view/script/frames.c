#include "util/view/script/frames.h"

#include "util/data/off_cpu.h"
#include "util/symbol/source_lines.h"

#define RUNTIME_CACHE_BITS 17
#define OBJECT_CACHE_BITS 18
#define MAX_TEXT_BYTES ((size_t)32 << 20)
/*
 * Most lines are shorter. Copying this much, up to a line's end, takes no call and no branch on its
 * length. Both buffers have this much spare room at their start.
 */
#define COPY_SIZE 128
#define NAME_FIELDS (FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO) | FIELD(SRCLINE))
#define CONTEXT_IS_RETURN (UINT64_C(1) << 63)

struct text_span {
	u32 offset;
	u32 length;
};

struct cached_text {
	struct text_key key;
	struct text_span span;
};

/* An address, and what is known of it. */
struct place {
	/* NULL outside every map. */
	const struct map *map;
	u64 runtime_addr;
	const struct symbol *symbol;
	struct source_frames source;
};

void frame_printer_init(struct frame_printer *printer, struct tasks *tasks,
			const struct frame_options *options)
{
	*printer = (struct frame_printer){
		.tasks = tasks,
		.options = *options,
		.by_runtime_addr = xcalloc(1, sizeof(struct cached_text) << RUNTIME_CACHE_BITS),
		.by_object_addr = xcalloc(1, sizeof(struct cached_text) << OBJECT_CACHE_BITS),
		.texts = output_for_memory(),
		.held = output_for_memory(),
	};
	output_repeat(&printer->texts, ' ', COPY_SIZE);
}

void frame_printer_deinit(struct frame_printer *printer)
{
	for (size_t i = 0; i < ARRAY_SIZE(printer->stacks); i++) {
		vec_deinit(&printer->stacks[i].frames);
		free(printer->stacks[i].buffer);
	}
	vec_deinit(&printer->keys);
	vec_deinit(&printer->gaps);
	output_deinit(&printer->held);
	output_deinit(&printer->texts);
	free(printer->by_object_addr);
	free(printer->by_runtime_addr);
}

const struct symbol *map_find_symbol(const struct map *map, u64 runtime_addr)
{
	return map ? object_find_symbol(map->object, runtime_addr - map->bias) : NULL;
}

/* `inlined` is the name to show in place of the symbol's, or NULL. */
static void print_function(struct output *out, const struct place *place, const char *inlined,
			   bool offset)
{
	if (!place->symbol) {
		output_str(out, inlined
					?: place->runtime_addr == CHAIN_TRUNCATED ? TRUNCATED_NAME
				   : place->runtime_addr == CHAIN_UNCAUGHT	  ? UNCAUGHT_NAME
										  : "[unknown]");
		return;
	}
	output_str(out, inlined ?: object_symbol_name(place->map->object, place->symbol));
	if (offset) {
		output_str(out, "+0x");
		output_hex(out, place->runtime_addr - place->map->bias - place->symbol->start, 0);
	}
}

void print_symbol_at(struct output *out, const struct map *map, u64 runtime_addr, bool offset)
{
	struct place place = { map, runtime_addr, .symbol = map_find_symbol(map, runtime_addr) };

	print_function(out, &place, NULL, offset);
}

void print_object_of(struct output *out, const struct map *map)
{
	output_char(out, '(');
	output_str(out, map ? map->object->long_name : "[unknown]");
	output_char(out, ')');
}

static void print_names(const struct frame_printer *printer, struct output *out,
			const struct place *place, struct source_frame frame, field_set fields)
{
	if (fields & FIELD(SYM)) {
		output_char(out, ' ');
		print_function(out, place, frame.function, fields & FIELD(SYMOFF));
	}
	if (fields & FIELD(DSO) && !frame.function) {
		output_char(out, ' ');
		print_object_of(out, place->map);
	}
	if (fields & FIELD(SRCLINE)) {
		const char *file = frame.file ?: "??";

		output_str(out, "\n  ");
		output_str(out, printer->options.full_source_path ? file : basename(file));
		output_char(out, ':');
		output_u64(out, frame.line, 0);
	}
	if (frame.function)
		output_str(out, " (inlined)");
}

/* The frame to show where there is room for one: the symbol's function, at the innermost line. */
static struct source_frame sole_frame(const struct place *place)
{
	const struct source_frame *inner = place->source.items;

	return place->source.count ? (struct source_frame){ NULL, inner->file, inner->line }
				   : (struct source_frame){};
}

/* Linux perf's stacks show an offset in user code, and the runtime address otherwise. */
static bool shows_offset(const struct map *map)
{
	return map && map->object->spec.kind != OBJECT_MODULE &&
	       map->object->spec.kind != OBJECT_KSYMBOL;
}

/* All the lines of a stack for one address. */
static void print_frames(const struct frame_printer *printer, struct output *out,
			 const struct place *place, field_set fields, bool shows_inlined)
{
	struct source_frame sole = sole_frame(place);
	struct source_frames frames = shows_inlined && place->source.count
					      ? place->source
					      : (struct source_frames){ &sole, 1 };
	const struct map *map = place->map;
	u64 bias = map && shows_offset(map) ? map->bias : 0;

	for (size_t i = 0; i < frames.count; i++) {
		output_char(out, '\t');
		output_hex(out, place->runtime_addr - bias, 16);
		print_names(printer, out, place, frames.items[i], fields);
		output_char(out, '\n');
	}
}

static void print_place(const struct frame_printer *printer, struct output *out, struct place place,
			field_set fields, bool is_return)
{
	bool shows_inlined =
		printer->options.shows_inlined && fields & FIELD(IP) && fields & FIELD(SYM);

	if (place.map) {
		struct object *object = place.map->object;
		u64 addr = place.runtime_addr - place.map->bias;

		if (fields & FIELD(SYM))
			place.symbol = is_return ? object_find_caller(object, addr)
						 : object_find_symbol(object, addr);
		if (shows_inlined || fields & FIELD(SRCLINE))
			place.source = object_find_source(
				object, addr - is_return,
				fields & FIELD(SRCLINE) ? SOURCE_LINES : SOURCE_FUNCTIONS);
	}
	if (fields & FIELD(IP))
		print_frames(printer, out, &place, fields, shows_inlined);
	else
		print_names(printer, out, &place, sole_frame(&place), fields);
}

static field_set key_fields(struct text_key key)
{
	return (field_set)((key.context & ~CONTEXT_IS_RETURN) >> 35);
}

/* May empty both caches. */
static struct text_span make_text(struct frame_printer *printer, const struct map *map,
				  u64 runtime_addr, struct text_key key)
{
	struct output *texts = &printer->texts;

	if (output_size(texts) > MAX_TEXT_BYTES) {
		memset(printer->by_runtime_addr, 0,
		       sizeof(struct cached_text) << RUNTIME_CACHE_BITS);
		memset(printer->by_object_addr, 0, sizeof(struct cached_text) << OBJECT_CACHE_BITS);
		texts->at = texts->start + COPY_SIZE;
	}

	size_t offset = output_size(texts);

	print_place(printer, texts, (struct place){ .map = map, .runtime_addr = runtime_addr },
		    key_fields(key), key.context & CONTEXT_IS_RETURN);
	return (struct text_span){ (u32)offset, (u32)(output_size(texts) - offset) };
}

static ALWAYS_INLINE u64 make_context(u32 owner, u32 cpumode, field_set fields)
{
	_Static_assert(FIELD_COUNT <= 28, "the fields must fit in a context");
	return owner | (u64)cpumode << 32 | (u64)fields << 35;
}

static u32 key_cpumode(struct text_key key)
{
	return key.context >> 32 & PERF_RECORD_MISC_CPUMODE_MASK;
}

static ALWAYS_INLINE struct text_key object_key(const struct map *map, u64 runtime_addr,
						field_set fields)
{
	return (struct text_key){ runtime_addr - map->bias,
				  make_context(map->object->id, 0, fields) };
}

static ALWAYS_INLINE bool same_key(struct text_key a, struct text_key b)
{
	return a.addr == b.addr && a.context == b.context;
}

static ALWAYS_INLINE struct cached_text *cache_entry(struct cached_text *cache, u32 bits,
						     struct text_key key)
{
	u64 mixed = key.addr ^ __builtin_bswap64(key.context);

	return &cache[hash_words(&mixed, sizeof(mixed)) >> (32 - bits)];
}

static ALWAYS_INLINE struct cached_text *object_entry(struct frame_printer *printer,
						      struct text_key key)
{
	return cache_entry(printer->by_object_addr, OBJECT_CACHE_BITS, key);
}

static ALWAYS_INLINE struct text_span find_in_object(struct frame_printer *printer,
						     const struct map *map, struct text_key key)
{
	struct cached_text *entry = object_entry(printer, key);

	if (UNLIKELY(!same_key(entry->key, key))) {
		entry->span = make_text(printer, map, key.addr + map->bias, key);
		entry->key = key;
	}
	return entry->span;
}

void frame_hold_address(struct frame_printer *printer, const struct map *map, u64 runtime_addr,
			field_set fields)
{
	output_hex(&printer->held, runtime_addr, 16);
	if (!map || !(fields & (FIELD(SYM) | FIELD(SRCLINE)))) {
		print_names(printer, &printer->held,
			    &(struct place){ .map = map, .runtime_addr = runtime_addr },
			    (struct source_frame){}, fields);
		return;
	}

	struct text_key key = object_key(map, runtime_addr, fields & NAME_FIELDS);

	__builtin_prefetch(object_entry(printer, key));
	vec_push(&printer->gaps, { output_size(&printer->held), *map, key });
}

void frame_release_held(struct frame_printer *printer, struct output *out)
{
	const char *held = output_string(&printer->held);
	size_t done = 0;

	vec_for_each(gap, &printer->gaps) {
		struct text_span names = object_entry(printer, gap->key)->span;

		__builtin_prefetch(printer->texts.start + names.offset);
		__builtin_prefetch(printer->texts.start + names.offset + names.length);
	}
	vec_for_each(gap, &printer->gaps) {
		struct text_span names = find_in_object(printer, &gap->map, gap->key);

		output_bytes(out, held + done, gap->offset - done);
		output_bytes(out, printer->texts.start + names.offset, names.length);
		done = gap->offset;
	}
	output_bytes(out, held + done, output_size(&printer->held) - done);
	output_clear(&printer->held);
	printer->gaps.count = 0;
}

static void fill_frame_entry(struct frame_printer *printer, struct thread *thread,
			     struct text_key key, struct cached_text *entry)
{
	struct address_space *space = tasks_space(printer->tasks, thread, key_cpumode(key));
	const struct map *map = address_space_find(space, key.addr);

	if (shows_offset(map)) {
		struct text_key shared = object_key(map, key.addr, key_fields(key));

		shared.context |= key.context & CONTEXT_IS_RETURN;
		entry->span = find_in_object(printer, map, shared);
	} else {
		entry->span = make_text(printer, map, key.addr, key);
	}
	entry->key = key;
}

static u64 frame_context(struct tasks *tasks, struct thread *thread, u32 cpumode, field_set fields)
{
	const struct address_space *space = tasks_space(tasks, thread, cpumode);

	return make_context(space ? space->stamp : 0, cpumode, (fields & NAME_FIELDS) | FIELD(IP));
}

static void collect_keys(struct frame_printer *printer, struct thread *thread, struct chain chain,
			 field_set fields)
{
	u64 context = frame_context(printer->tasks, thread, PERF_RECORD_MISC_USER, fields);
	size_t count = 0;

	vec_reserve(&printer->keys, chain.count);

	struct text_key *keys = printer->keys.items;

	for (size_t i = 0; i < chain.count; i++) {
		u64 ip = chain.ips[i];

		if (UNLIKELY(chain_is_marker(ip))) {
			context = frame_context(printer->tasks, thread, chain_marker_cpumode(ip),
						fields);
			continue;
		}
		keys[count++] = (struct text_key){ ip, context };
		context |= CONTEXT_IS_RETURN;
	}
	printer->keys.count = MIN(count, printer->options.max_stack);
}

static NOINLINE void cut_keys_at_symbol(struct frame_printer *printer, struct thread *thread)
{
	vec_for_each(key, &printer->keys) {
		const struct map *map = address_space_find(
			tasks_space(printer->tasks, thread, key_cpumode(*key)), key->addr);
		const struct symbol *symbol =
			map && key->context & CONTEXT_IS_RETURN
				? object_find_caller(map->object, key->addr - map->bias)
				: map_find_symbol(map, key->addr);

		if (!map || !symbol)
			continue;
		vec_for_each(name, &printer->options.last_symbols)
			if (!strcmp(*name, object_symbol_name(map->object, symbol)))
				printer->keys.count = (size_t)(key - printer->keys.items) + 1;
	}
}

static void grow_stack(struct printed_stack *stack, size_t used, size_t wanted)
{
	size_t capacity = 2 * (wanted + COPY_SIZE);

	stack->buffer = xreallocarray(stack->buffer, capacity, 1);
	memmove(stack->buffer + capacity - used, stack->buffer + stack->capacity - used, used);
	stack->capacity = capacity;
}

/* Puts text before the `used` bytes of a stack. */
static ALWAYS_INLINE void prepend_text(struct printed_stack *stack, size_t used, const char *text,
				       size_t length)
{
	if (UNLIKELY(used + length + COPY_SIZE > stack->capacity))
		grow_stack(stack, used, used + length);

	char *end = stack->buffer + stack->capacity - used;

	if (LIKELY(length <= COPY_SIZE))
		memcpy(end - COPY_SIZE, text + length - COPY_SIZE, COPY_SIZE);
	else
		memcpy(end - length, text, length);
}

void frame_print_stack(struct frame_printer *printer, struct output *out, struct thread *thread,
		       struct chain chain, field_set fields)
{
	struct printed_stack *stack = &printer->stacks[thread->index % ARRAY_SIZE(printer->stacks)];

	frame_release_held(printer, out);
	collect_keys(printer, thread, chain, fields);
	if (UNLIKELY(printer->options.last_symbols.count))
		cut_keys_at_symbol(printer, thread);
	vec_reserve(&stack->frames, printer->keys.count);

	const struct text_key *keys = printer->keys.items;
	struct cached_text *cache = printer->by_runtime_addr;
	struct printed_frame *frames = stack->frames.items;
	size_t count = printer->keys.count;
	size_t shared = 0;

	while (shared < MIN(count, stack->frames.count) &&
	       same_key(frames[shared].key, keys[count - 1 - shared]))
		shared++;

	size_t size = shared ? frames[shared - 1].size_to_end : 0;

	for (size_t i = count - shared; i--;)
		__builtin_prefetch(cache_entry(cache, RUNTIME_CACHE_BITS, keys[i]));
	for (size_t i = count - shared; i--;) {
		struct cached_text *entry = cache_entry(cache, RUNTIME_CACHE_BITS, keys[i]);

		if (UNLIKELY(!same_key(entry->key, keys[i])))
			fill_frame_entry(printer, thread, keys[i], entry);

		struct text_span span = entry->span;

		prepend_text(stack, size, printer->texts.start + span.offset, span.length);
		size += span.length;
		frames[count - 1 - i] = (struct printed_frame){ keys[i], size };
	}
	stack->frames.count = count;
	if (count)
		output_bytes(out, stack->buffer + stack->capacity - size, size);
}
