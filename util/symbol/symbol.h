/* A named stretch of an object. It lives in that object's symbol table and never moves. */
#pragma once

#include "util/base/types.h"

/* Among symbols that start at one address, a later binding in this list is preferred. */
enum symbol_binding {
	BINDING_WEAK,
	BINDING_LOCAL,
	BINDING_GLOBAL,
};

#define SYMBOL_INDEX_BITS 25
#define UNNAMED_PREFIX "fun_"

/* A change here needs a new LAYOUT_VERSION in kallsyms_copy.c. */
struct symbol {
	/* An object address. */
	u64 start;
	u32 size;
	/* A function of stripped code, known only by its range. It is shown as in "fun_1a2b0". */
	u32 is_unnamed : 1;

	/* The rest is private to util/symbol/. Use object_symbol_name. */
	u32 binding : 2;
	/* It runs up to the next symbol, and `size` is at first only a limit. */
	u32 unsized : 1;
	/* It is the resolver that picks the code for its name at run time. */
	u32 is_ifunc : 1;
	/* It is a stub that jumps to the function of this name. */
	u32 is_plt : 1;
	/* The index of another name that is as good for this address, or 0. */
	u32 next_alias : SYMBOL_INDEX_BITS;
	union {
		const char *name;
		/* In a table that has an image. */
		u64 name_offset;
	};
};
