/*
 * Finds the frame pointer of a frame when the sample has none and no callee saved it, as for a
 * blocked thread that was read through /proc. The function's code says where its frame record is,
 * and the record must then bear that out. The stack is never searched.
 */
#pragma once

#include "util/unwind/frame.h"
#include "util/unwind/rules.h"
#include "util/unwind/stack_use.h"

struct fp_site {
	/* An index in `functions`, or NO_ID if the distance is not known. */
	u32 function;
	u64 fp_distance;
};

struct function_key {
	u64 object_id;
	struct elf_range range;
};

struct return_key {
	struct code_place place;
	u32 function;
};

/* Zeroed at first. Each table of keys has its answers in the vector that follows it. */
struct fp_finder {
	INTERN(struct function_key) functions;
	VEC(struct stack_use) of_function;
	INTERN(struct code_place) sites;
	VEC(struct fp_site) of_site;
	INTERN(struct return_key) returns;
	VEC(bool) of_return;
};

void fp_finder_deinit(struct fp_finder *finder);

/* For a frame whose pc follows a call or a system call. 0 if it cannot be known. */
u64 fp_finder_find(struct fp_finder *finder, struct rules *rules, struct address_space *space,
		   const struct stack_copy *stack, u64 pc, u64 sp);
