/*
 * `mem memcpy` and `mem memset`. mem_routines.c lists and checks the routines, mem_timing.c times
 * one at one size, and mem.c and mem_sweep.c choose what to time and print it.
 */
#pragma once

#include "arch/x86/mem_routines.h"
#include "bench/bench.h"
#include "bench/cycles.h"
#include "bench/machine.h"

#define BYTES_PER_GB 0x1p30

struct mem_kind {
	/* 2 for a copy, 1 for a fill. */
	u32 buffers;
	const char *verb;
	struct mem_routine from_libc;
	const struct mem_routine *from_arch;
};

extern const struct mem_kind mem_copy, mem_fill;

typedef VEC(struct mem_routine) routine_list;

/* Finds the routine of that name, or for "all" each one that this CPU can run. */
MUST_CHECK struct error *mem_routines_find(const struct mem_kind *kind, const char *name,
					   routine_list *routines);
/* Tries odd sizes and alignments, and looks for wrong bytes inside and around the target. */
MUST_CHECK struct error *mem_routine_check(const struct mem_kind *kind,
					   const struct mem_routine *routine);

struct mem_bench {
	const struct mem_kind *kind;
	routine_list routines;
	/* In a sweep, the largest. */
	u64 size;
	/* Calls in a timed run, and timed runs. 0 leaves each to mem_time. */
	u32 loops;
	u32 runs;
	bool small_pages;
	bool count_cycles;
	struct cycles cycles;
	struct region region;
	u8 *to;
	u8 *from;
};

/* The figures are all those of one run, the median, so they agree with each other. */
struct mem_result {
	double bytes_per_second;
	double cycles_per_byte;
	/* Half of the runs are within this of the median. */
	double spread_percent;
	u64 loops;
	size_t runs;
};

/* Maps buffers of mem->size, and touches every page. */
MUST_CHECK struct error *mem_buffers_map(struct mem_bench *mem);
/* Left to itself, takes about `budget_ns`, or some times that if the runs disagree. */
struct mem_result mem_time(const struct mem_bench *mem, const struct mem_routine *routine,
			   size_t size, u64 budget_ns);
/* Appends it to a JSON array. */
void mem_result_keep(json_object *array, const struct mem_bench *mem,
		     const struct mem_routine *routine, const struct mem_result *result);

/* A size that is well past the last cache, if memory allows. */
u64 mem_sweep_default_size(const struct mem_kind *kind);
MUST_CHECK struct error *mem_sweep(struct bench *bench, const struct mem_bench *mem);
