/*
 * What the kernel's generic events are on each x86 CPU. A model gets a code only where its manual
 * has one, never an older model's. The tables build on every host, since recordings travel.
 */
#pragma once

#include <linux/perf_event.h>

#include "util/base/error.h"

/* The fields of an event select register that a raw event may set. */
#define SELECT_EVENT UINT64_C(0xff)
#define SELECT_UNIT_MASK UINT64_C(0xff00)
#define SELECT_EDGE (UINT64_C(1) << 18)
#define SELECT_INVERT (UINT64_C(1) << 23)
#define SELECT_COUNTER_MASK UINT64_C(0xff000000)
#define SELECT_RAW_MASK \
	(SELECT_EVENT | SELECT_UNIT_MASK | SELECT_EDGE | SELECT_INVERT | SELECT_COUNTER_MASK)
/* User, kernel, interrupt and enable, which the kernel sets for itself. */
#define SELECT_KERNEL_BITS (UINT64_C(1) << 16 | 1 << 17 | 1 << 20 | 1 << 22)

enum hw_support {
	/* The CPU has the thing, but the table has no event that counts it. */
	HW_UNSUPPORTED,
	HW_SUPPORTED,
	/* The CPU has no such thing. */
	HW_MEANINGLESS,
	/* The model has the event, but CPUID says that this CPU does not. */
	HW_ABSENT,
};

struct hw_code {
	enum hw_support support;
	/* The vendor's name for it, as libpfm4 spells that. */
	const char *name;
	u64 config;
	u64 config1;
};

typedef struct hw_code generic_codes[PERF_COUNT_HW_MAX];
typedef struct hw_code cache_codes[PERF_COUNT_HW_CACHE_MAX][PERF_COUNT_HW_CACHE_OP_MAX]
				  [PERF_COUNT_HW_CACHE_RESULT_MAX];

struct event_table {
	const char *name;
	const generic_codes *generic;
	/* NULL for a model without cache events. */
	const cache_codes *cache;
	u64 raw_mask;
	u32 fixed_counters;
	bool has_branch_trace_store;
};

struct x86_cpu {
	/* NULL for a CPU that no table describes. */
	const struct event_table *table;
	/* A bit for each generic hw_event that CPUID marks as absent. */
	u32 absent;
	u32 fixed_counters;
	/* PERF_CPUID chose it. */
	bool is_forced;
};

/*
 * Takes the CPU from PERF_CPUID, or else from `recorded`, the text of a recording's header, or else
 * if that is NULL from this machine. Only a malformed PERF_CPUID is an error.
 */
MUST_CHECK struct error *x86_cpu_identify(const char *recorded, struct x86_cpu *cpu);
/* Narrows an Intel CPU to what the registers of CPUID leaf 10 say that it has. */
void x86_cpu_apply_leaf10(struct x86_cpu *cpu, u32 eax, u32 ebx, u32 edx);

/* The code of a PERF_TYPE_HARDWARE or PERF_TYPE_HW_CACHE event. */
struct hw_code x86_event_code(const struct x86_cpu *cpu, u32 type, u64 config);
/* Why there is no code, as in "not supported on this CPU". NULL for HW_SUPPORTED. */
const char *hw_support_text(enum hw_support support);
/* The fixed counter that can count a generic hw_event, or -1. */
int x86_fixed_counter(const struct x86_cpu *cpu, u64 hw_event);
/* Whether the kernel would take the event's samples from the branch trace store. */
bool x86_uses_branch_trace_store(const struct x86_cpu *cpu, const struct perf_event_attr *attr);
