/*
 * The kernel takes longer to print /proc/kallsyms, and we to parse it, than most commands need for
 * all the rest. So each user keeps one private copy of the indexed symbols, which holds until the
 * machine restarts or its modules change.
 */
#pragma once

#include "util/symbol/source.h"

#define LIVE_KALLSYMS "/proc/kallsyms"

/* What tells a current copy from a stale one, or NULL if nothing can. The caller frees it. */
char *kallsyms_stamp(void);
/* Fills the empty tables of the kernel and its modules, or leaves them empty and returns false. */
bool kallsyms_copy_read(struct symbol_source *kernel, const char *stamp);
/* The kernel's table is indexed, and all were read after the stamp was taken. Failing is no error.
 */
void kallsyms_copy_write(const struct symbol_source *kernel, const char *stamp);
