/*
 * Code addresses as `perf script` prints them. The text for an address in an object is made once
 * and then copied, and so are the outer frames that a stack shares with its thread's last one.
 * Memory is bounded: text that has been pushed out is made again.
 */
#pragma once

#include "util/base/output.h"
#include "util/data/chain.h"
#include "util/task/tasks.h"
#include "util/view/script/fields.h"

struct frame_options {
	/* Counts addresses, whatever was inlined at them. */
	u32 max_stack;
	/* Stacks end after the first frame in one of these symbols. Borrowed. */
	string_list last_symbols;
	bool shows_inlined;
	bool full_source_path;
};

/* All that decides a piece of text. */
struct text_key {
	u64 addr;
	/*
	 * From the lowest bits up: the stamp of a runtime address's space or the id of an object
	 * address's object, the cpumode, the fields, and whether it is a return address. With
	 * FIELD_IP, the text is lines of a stack.
	 */
	u64 context;
};

/* A place in the held text where the names of an address belong. */
struct name_gap {
	size_t offset;
	struct map map;
	struct text_key key;
};

/* A stack's text. It ends where the buffer ends, so that inner frames can be replaced in place. */
struct printed_stack {
	/* Outermost first. */
	VEC(struct printed_frame {
		struct text_key key;
		/* The size of its text and that of all its callers. */
		size_t size_to_end;
	}) frames;
	char *buffer;
	size_t capacity;
};

struct frame_printer {
	struct tasks *tasks;
	struct frame_options options;
	/* Direct-mapped. The first needs no search for a map; the second serves every process. */
	struct cached_text *by_runtime_addr;
	struct cached_text *by_object_addr;
	struct output texts;
	/*
	 * Lines without their names. Finding names takes two loads from main memory, and those of
	 * many lines take no longer than those of one.
	 */
	struct output held;
	VEC(struct name_gap) gaps;
	/* Of the stack being printed, innermost first. */
	VEC(struct text_key) keys;
	/* By the thread's index. */
	struct printed_stack stacks[64];
};

void frame_printer_init(struct frame_printer *printer, struct tasks *tasks,
			const struct frame_options *options);
void frame_printer_deinit(struct frame_printer *printer);

/* The symbol at an address in a map, or NULL. Here and below, `map` may be NULL. */
const struct symbol *map_find_symbol(const struct map *map, u64 runtime_addr);
/* Writes "NAME" or "NAME+0xOFFSET". */
void print_symbol_at(struct output *out, const struct map *map, u64 runtime_addr, bool offset);
/* Writes "(PATH)". */
void print_object_of(struct output *out, const struct map *map);

/*
 * Adds to printer->held an address in 16 columns, then its symbol, object and source line as far as
 * `fields` has them.
 */
void frame_hold_address(struct frame_printer *printer, const struct map *map, u64 runtime_addr,
			field_set fields);
/* Moves printer->held, with its names, to `out`. */
void frame_release_held(struct frame_printer *printer, struct output *out);
/* Writes what is held, and then a line for each frame, innermost first. */
void frame_print_stack(struct frame_printer *printer, struct output *out, struct thread *thread,
		       struct chain chain, field_set fields);
