/* The kernel's list of tracepoints and their formats. */
#pragma once

#include "util/base/parse.h"

/* NULL where it is not mounted. The caller frees it. */
char *tracefs_mount_point(void);
bool tracefs_is_readable(const char *root);
/*
 * Finds tracefs and checks that this user can read it. Where it is not mounted, this tries to mount
 * it in the usual place. The caller frees *root.
 */
MUST_CHECK struct error *tracefs_find(char **root);
/* Appends each tracepoint as "system:name", in order, whose system matches a glob in any case. */
void tracefs_list(const char *root, const char *system_glob, string_list *names);
/* Reads a file such as "id" or "format" of one tracepoint. The caller frees *text. */
MUST_CHECK struct error *tracefs_read(const char *root, const char *system, const char *tracepoint,
				      const char *file, char **text);
