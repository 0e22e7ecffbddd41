/*
 * Inline frames and source lines, from an object's DWARF. Debug information is opened when an
 * object is first asked about, and a unit is read when an address in it is.
 */
#pragma once

#include "util/symbol/object.h"

/* The strings are safe to print. */
struct source_frame {
	/* An inlined function's qualified name. NULL for the function that the symbol names. */
	const char *function;
	/* The path on the machine that compiled it, or NULL. */
	const char *file;
	/* Where the code is in this function: for an outer frame, the call. 0 if unknown. */
	u32 line;
};

/* Innermost first. All but the last are inlined. Empty without debug information. */
struct source_frames {
	const struct source_frame *items;
	size_t count;
};

/*
 * The result lasts as long as the objects. For a return address, pass that address minus 1. One
 * thread at a time may ask about an object, and it need not always be the same one.
 */
struct source_frames object_find_source(struct object *object, u64 object_addr,
					enum source_detail detail);
