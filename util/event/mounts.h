/* Where the kernel's own file systems are mounted. */
#pragma once

/* The first mount of a type that has `option`, if that is given, or NULL. The caller frees it. */
char *mount_point_of(const char *type, const char *option);
