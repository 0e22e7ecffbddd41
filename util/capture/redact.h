/*
 * Takes home folders out of what a recording says: /home/NAME, /root, /Users/NAME, and $HOME
 * wherever that is. Each becomes REDACTED_HOME, so that a path stays absolute.
 */
#pragma once

#include "util/base/output.h"
#include "util/data/record.h"

#define REDACTED_HOME "/~"

/* The text may hold any number of paths. The caller frees the result. */
char *redact_text(const char *text);
/* The same in place, for the fields of a tracepoint, which cannot move: slashes fill the gaps. */
void redact_in_place(char *bytes, size_t size);
/* Appends an MMAP or MMAP2 record with its path redacted. */
void put_redacted_map(struct output *out, const struct record *map);
