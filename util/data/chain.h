/* A sample's stack: its call chain, and which kind of code each address in it belongs to. */
#pragma once

#include "util/base/vec.h"
#include "util/data/record.h"

typedef VEC(u64) chain_buffer;

/*
 * The sample's call chain. Where the CPU's branch records hold the user stack (--call-graph lbr),
 * the chain is put together in `buffer`.
 */
struct chain sample_chain(const struct record *record, chain_buffer *buffer);

enum chain_source {
	/* None, or none that reach the start of a thread. */
	CHAINS_PARTIAL,
	/* The kernel's walk, which does not say whether it got to the end. */
	CHAINS_FRAME_POINTERS,
	/* Ours. It ends in CHAIN_TRUNCATED if it did not. */
	CHAINS_UNWOUND,
};

enum chain_source event_chain_source(const struct recorded_event *event);
/* Whether a chain is marked as cut, or has as many frames as the kernel would give it. */
bool chain_is_cut(const struct recorded_event *event, struct chain chain);

static inline bool chain_is_marker(u64 ip)
{
	return ip >= (u64)PERF_CONTEXT_MAX;
}

/* The cpumode of the addresses after a marker. Before any marker they are user addresses. */
static inline u32 chain_marker_cpumode(u64 marker)
{
	switch (marker) {
	case (u64)PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case (u64)PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case (u64)PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case (u64)PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case (u64)PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}
