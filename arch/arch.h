/*
 * What differs between architectures. All of it is data and builds on every host, since recordings
 * travel. Registers go by their DWARF numbers, except where a comment names the kernel's.
 */
#pragma once

#include "util/base/types.h"

/* The registers that an unwinder follows have DWARF numbers below this. */
#define ARCH_MAX_REGISTERS 33

struct arch_register {
	/* The bit in sample_regs_user, as <asm/perf_regs.h> numbers it. */
	u8 sample_bit;
	/* The word that it is saved in, counted from `signal_registers_offset`. */
	u8 signal_slot;
};

/* Instructions that show where a frame is in code without CFI. */
struct code_pattern {
	const char *bytes;
	u8 size;
	/* Where among them the pc is. */
	u8 pc_offset;
	/* For a frame that is being made or left: how far above sp the caller's frame starts. */
	u8 cfa_offset;
};

#define CODE_PATTERN(bytes, pc_offset, cfa_offset)              \
	{                                                       \
		bytes, sizeof(bytes) - 1, pc_offset, cfa_offset \
	}

struct arch {
	/* By the kernel's numbers. */
	const char *const *register_names;

	/* The rest is 0 where stacks cannot be unwound. */
	u16 elf_machine;
	const struct arch_register *registers;
	u8 register_count;
	u8 pc;
	u8 sp;
	u8 fp;
	/* Where a call leaves the return address, or 0 if it pushes it. */
	u8 link_register;
	/* The top bits of a return address may hold a signature. */
	bool signs_addresses;
	/* The code that a signal handler returns to, and where the registers then lie above sp. */
	struct code_pattern sigreturn;
	u16 signal_registers_offset;
	/* Where a function that keeps a frame pointer has not yet set it, or has restored it. */
	const struct code_pattern *frame_edges;
	u8 frame_edge_count;
	/*
	 * The end of glibc's clone and clone3, from the system call to the parent's return. It has
	 * no CFI, since the child runs it too, on a new stack. A branch's distance lies between the
	 * parts.
	 */
	struct code_pattern clone_call;
	struct code_pattern clone_return;
	/* Where a system call leaves its result. */
	u8 result_register;
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64;

/* By the name that `uname -m` or a recording gives. NULL if that is NULL or not known. */
const struct arch *arch_find(const char *name);
