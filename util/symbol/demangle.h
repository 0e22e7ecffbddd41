/* Function names as their programmers wrote them, and shortened to fit a terminal. */
#pragma once

#include "util/base/output.h"

/*
 * Appends to memory a C++ or Rust name, without parameters or Rust's hash, and not yet escaped.
 * False, with nothing appended, for any other name and for one that is too costly to be real.
 * It takes SIGVTALRM for itself.
 */
bool demangle(struct output *out, const char *mangled, size_t length);

/* Appends a name with its template arguments left out, as in "std::vector<...>::push_back". */
void name_collapse_templates(struct output *out, const char *name);
