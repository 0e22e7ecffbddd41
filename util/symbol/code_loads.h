/*
 * When and where a runtime put each function of its jitdump. One address may hold many functions in
 * turn, so a jitdump's object addresses are the offsets of the code in the dump, which are
 * distinct.
 */
#pragma once

#include "util/base/vec.h"
#include "util/symbol/object.h"

/* A function that was loaded or moved. */
struct code_load {
	u64 time;
	u64 runtime_addr;
	u64 object_addr;
	u32 size;
};

struct code_loads {
	/* In order of time. */
	VEC(struct code_load) all;
	/* About when the runtime mapped the dump. */
	u64 start_time;
	/* Times are in the CPU's cycle counter, and not in nanoseconds of CLOCK_MONOTONIC. */
	bool counts_cycles;
};

/* The loads of a jitdump's object. NULL while it is being recorded, as the dump lags behind. */
const struct code_loads *object_code_loads(struct object *object);
