/*
 * Holds on to what a running process has mapped, so that it can still be read when the file has
 * been deleted or the process's container has gone. A program or library is held as a mapping,
 * which costs no descriptor, or as a copy if it might be overwritten in place. A runtime's map or
 * dump is still growing, so it is held open.
 */
#pragma once

#include <sys/types.h>

#include "util/symbol/elf_file.h"
#include "util/symbol/object.h"

struct pin;

/*
 * NULL unless a regular ELF file with the spec's build-id can be reached. It takes SIGBUS. A copy
 * takes its size from `copy_room`.
 */
struct pin *pin_file(const struct object_spec *spec, s32 pid, u64 start, u64 end,
		     size_t *copy_room);
/* For each later mapping: without a build-id, two files at one path pass for one object. */
void pin_look_for_rival(struct pin *pin, const struct object_spec *spec, s32 pid);
/* `pin` may be NULL. */
bool pin_has_rival(const struct pin *pin);
/* Never NULL. The file need not exist yet. */
struct pin *pin_jit(const struct object_spec *spec, s32 pid);
void pin_destroy(struct pin *pin);

/* Whether the file has been overwritten in place since it was pinned. `pin` may be NULL. */
bool pin_is_spoiled(const struct pin *pin);
/* A handle that must be closed before the pin is destroyed, or NULL. Any thread may ask. */
Elf *pin_open_elf(struct pin *pin);
/* Each handle leaves a mapping behind. They can go once all handles are closed. */
size_t pin_count_views(const struct pin *pin);
void pin_close_views(struct pin *pin);

/* A new descriptor at the start of the runtime's file, or -1 with errno set. */
int pin_open_jit(const struct pin *pin);
/* Whether the process ran as this user. `pin` may be NULL. */
bool pin_ran_as(const struct pin *pin, uid_t user);
