/*
 * What an x86-64 function does with its stack, from its instructions. A compiler gives every
 * instruction one depth, whichever path leads to it, unless the function moves sp by an amount that
 * only the run decides. A function that does, or whose paths disagree, has no depths at all.
 */
#pragma once

#include "util/unwind/code_file.h"

/* The target of a call or jump that takes it from a register or from memory. */
#define ANY_TARGET UINT64_MAX

struct call_depth {
	/* What follows a call or a system call. */
	u64 elf_addr;
	/* How far the frame pointer is above sp there. */
	u64 fp_distance;
};

struct stack_use {
	/* Empty unless the function keeps a frame record directly under its return address. */
	VEC(struct call_depth) calls;
	/* The targets of the jumps that may leave it. */
	VEC(u64) exits;
};

struct stack_use stack_use_read(const struct code_file *file, struct elf_range function);
void stack_use_deinit(struct stack_use *use);

/* Whether the `size` bytes before an address are one call, and if so its target. */
bool code_ends_in_call(const struct code_file *file, u64 elf_addr, u64 size, u64 *target);
