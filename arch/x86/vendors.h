/* The vendors' event tables, and the shorthand that they are written in. */
#pragma once

#include "arch/x86/event_table.h"

/* Each gives NULL for a CPU that it has no table for. */
const struct event_table *p6_event_table(u32 family, u32 model);
const struct event_table *intel_event_table(u32 family, u32 model);
const struct event_table *amd_event_table(u32 family, u32 model);

/* clang-format off */
#define CODE(code, vendor_name) { HW_SUPPORTED, vendor_name, code, 0 }
#define MEANINGLESS { .support = HW_MEANINGLESS }
/* clang-format on */

/* Designators. What a table leaves out is HW_UNSUPPORTED. */
#define GENERIC(hw_event) [PERF_COUNT_HW_##hw_event]
#define CACHE(level, op, result) \
	[PERF_COUNT_HW_CACHE_##  \
		level][PERF_COUNT_HW_CACHE_OP_##op][PERF_COUNT_HW_CACHE_RESULT_##result]
#define NO_SUCH_OP(level, op) \
	CACHE(level, op, ACCESS) = MEANINGLESS, CACHE(level, op, MISS) = MEANINGLESS

/* Code is never stored through the front end, and only the L1 cache there is prefetched into. */
#define READ_ONLY_FRONT_END                                                          \
	NO_SUCH_OP(L1I, WRITE), NO_SUCH_OP(ITLB, WRITE), NO_SUCH_OP(ITLB, PREFETCH), \
		NO_SUCH_OP(BPU, WRITE), NO_SUCH_OP(BPU, PREFETCH)
/* For a CPU that reaches all memory over one front-side bus. */
#define NO_NODES NO_SUCH_OP(NODE, READ), NO_SUCH_OP(NODE, WRITE), NO_SUCH_OP(NODE, PREFETCH)
