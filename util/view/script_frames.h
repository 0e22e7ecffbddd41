/*
 * Code addresses as `perf script` prints them. The text for an address in an object is made once
 * and then copied, and so are the outer frames that a stack shares with its thread's last one.
 * Memory is bounded: text that has been pushed out is made again.
 */
#pragma once

#include "util/base/output.h"
#include "util/data/chain.h"
#include "util/task/tasks.h"
#include "util/view/script_fields.h"

/* What decides the text of a frame in a stack. */
struct frame_key {
	u64 runtime_addr;
	u32 space_stamp;
	u32 cpumode;
};

/* A stack's text. It ends where the buffer ends, so that inner frames can be replaced in place. */
struct printed_stack {
	field_set fields;
	/* Outermost first. */
	VEC(struct printed_frame {
		struct frame_key key;
		/* The size of its text and that of all its callers. */
		size_t size_to_end;
	}) frames;
	char *buffer;
	size_t capacity;
};

struct frame_printer {
	struct tasks *tasks;
	u32 max_stack;
	struct cached_text *cache;
	struct output cached_texts;
	struct output scratch;
	VEC(struct frame_key) keys;
	/* By the thread's index. */
	struct printed_stack stacks[64];
};

void frame_printer_init(struct frame_printer *printer, struct tasks *tasks, u32 max_stack);
void frame_printer_deinit(struct frame_printer *printer);

/* The symbol at an address in a map, or NULL. Here and below, `map` may be NULL. */
const struct symbol *map_find_symbol(const struct map *map, u64 runtime_addr);
/* Writes "NAME" or "NAME+0xOFFSET". */
void print_symbol_at(struct output *out, const struct map *map, u64 runtime_addr, bool offset);
/* Writes "(PATH)". */
void print_object_of(struct output *out, const struct map *map);

/* Writes an address in 16 columns, then its symbol and object as far as `fields` has them. */
void frame_print_address(struct frame_printer *printer, struct output *out, const struct map *map,
			 u64 runtime_addr, field_set fields);
/* Writes a line for each frame, innermost first. */
void frame_print_stack(struct frame_printer *printer, struct output *out, struct thread *thread,
		       struct chain chain, field_set fields);
