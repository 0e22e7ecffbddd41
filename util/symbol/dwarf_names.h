/* The qualified names of the functions that DWARF describes, each worked out once. */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/intern.h"

/* A zeroed one is empty. Entries are known by where they lie in memory. */
struct dwarf_names {
	bool no_demangle;
	INTERN(const void *) functions;
	VEC(const char *) names;
	/* The entries that have been searched, and of each the children that have children. */
	INTERN(const void *) parents;
	VEC(struct child_span {
		size_t first;
		size_t count;
	}) spans;
	VEC(Dwarf_Die) children;
	struct arena arena;
};

void dwarf_names_deinit(struct dwarf_names *names);

/*
 * The name of the function that was inlined at `call`, safe to print. `has_scopes` is false for a
 * language such as C, whose names need no qualifying.
 */
const char *dwarf_names_of_call(struct dwarf_names *names, Dwarf_Die *call, bool has_scopes);
