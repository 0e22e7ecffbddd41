/* One walk up a user stack: through the copy, and then along the kernel's frame-pointer chain. */
#pragma once

#include "util/data/record.h"
#include "util/unwind/fp_finder.h"

struct walk_input {
	struct rules *rules;
	struct fp_finder *fp_finder;
	struct address_space *space;
	struct stack_copy stack;
	/* The sample's. The pc and sp are known. */
	struct frame_registers registers;
	/* The user addresses that the kernel found by frame pointers, from the pc on, if any. */
	struct chain kernel_frames;
	/* The kernel stopped at its limit. */
	bool kernel_frames_cut;
};

/* Puts the pc and up to `limit` - 1 callers in `frames`. Returns whether the stack is whole. */
bool walk_stack(const struct walk_input *input, u64 *frames, size_t limit, size_t *count);
