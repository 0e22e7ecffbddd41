/* The instructions of a function, through libopcodes, with names for the addresses in them. */
#pragma once

#include <time.h>

#include "util/base/arena.h"
#include "util/base/vec.h"
#include "util/symbol/elf_file.h"
#include "util/symbol/object.h"

struct instruction {
	u64 object_addr;
	u64 elf_addr;
	/* Safe to print. */
	const char *text;
	/* For a jump whose target is in the instruction: the target's elf_addr. Otherwise 0. */
	u64 jump_addr;
};

struct disassembly {
	/* Has names and lines for all of the code, as from object_on_disk. */
	struct object *object;
	/* In order, and without gaps. */
	VEC(struct instruction) instructions;
	struct arena arena;
};

/*
 * Decodes the function that holds an object address. `recorded_at` is as for object_on_disk. The
 * disassembly must be zeroed beforehand, and needs disassembly_deinit even on failure.
 */
MUST_CHECK struct error *disassemble(struct disassembly *disassembly, struct object *object,
				     u64 object_addr, time_t recorded_at, bool intel_syntax);
/* Decodes part of a file, without names. There are no instructions if that cannot be done. */
void disassemble_bytes(struct disassembly *disassembly, Elf *elf, u64 file_offset, u64 elf_addr,
		       u64 size);
void disassembly_deinit(struct disassembly *disassembly);
