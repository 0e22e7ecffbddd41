/*
 * Turns the loads of a process's jitdump into maps as the recording's time passes them, so that a
 * sample finds the function that was at its address then.
 */
#pragma once

#include "util/data/record.h"
#include "util/data/recording.h"
#include "util/symbol/code_loads.h"
#include "util/task/address_space.h"

struct jit_code {
	/* NULL in a process without a jitdump. */
	struct object *dump;
	/* When the dump was mapped, or 0 if that was before the recording. */
	u64 mapped_ns;
	/* There is nothing to do before this time. */
	u64 due_ns;
	size_t next_load;
	bool warned;
};

/* Applies the loads up to a sample's time. Returns whether the space has changed. */
bool jit_code_advance(struct jit_code *code, struct address_space *space,
		      const struct cycle_clock *cycles, const struct record *sample);
/* As address_space_insert, for anonymous memory, which leaves the functions in it in place. */
bool jit_code_insert_memory(struct address_space *space, struct map map);
