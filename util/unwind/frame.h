/* A frame's registers, the copy of the stack, and the general steps from a frame to its caller. */
#pragma once

#include <elfutils/libdw.h>

#include "arch/arch.h"
#include "util/base/cursor.h"

struct stack_copy {
	/* The address of the first byte, which was the sample's sp. */
	u64 start;
	const u8 *bytes;
	size_t size;
	bool swap;
};

static ALWAYS_INLINE bool stack_read(const struct stack_copy *stack, u64 addr, u64 *value)
{
	u64 offset = addr - stack->start;

	if (UNLIKELY(offset >= stack->size || stack->size - offset < sizeof(u64)))
		return false;
	*value = load_u64(stack->bytes + offset, stack->swap);
	return true;
}

/* By DWARF number. */
struct frame_registers {
	/* A bit for each of the values. */
	u64 known;
	u64 values[ARCH_MAX_REGISTERS];
};

static inline u64 register_bit(u32 number)
{
	return UINT64_C(1) << number;
}

/*
 * These turn a frame's registers into its caller's, in which the pc and sp are known. They return
 * false and change nothing if that takes a register or a part of the stack that is missing.
 */
bool frame_step_by_cfi(struct frame_registers *registers, const struct arch *arch,
		       const struct stack_copy *stack, Dwarf_Frame *cfi);
bool frame_step_over_signal(struct frame_registers *registers, const struct arch *arch,
			    const struct stack_copy *stack);
