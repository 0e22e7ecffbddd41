/* The build-ids of files and of the running kernel. The size is 0 where there is none to read. */
#pragma once

#include "util/base/build_id.h"

struct Elf;

/* Opens only regular files. */
struct build_id build_id_of_file(const char *path);
/* `elf` may be NULL. */
struct build_id build_id_of_elf(struct Elf *elf);
struct build_id build_id_of_kernel(void);
/* A loaded module, by its name in /proc/modules. */
struct build_id build_id_of_module(const char *name);
/* The vDSO that the running kernel gives to programs of our own word size. */
struct build_id build_id_of_vdso(void);
