/*
 * One record, decoded into host byte order. Pointers lead into the record's bytes or the decoder's
 * scratch space, and last until the next record is decoded. Strings end in a NUL but are otherwise
 * as the file has them.
 */
#pragma once

#include "util/base/build_id.h"
#include "util/data/format.h"

#define NO_CPU UINT32_MAX

struct recorded_event;

struct branch {
	unaligned_u64 from;
	unaligned_u64 to;
	/* Laid out as on a little-endian machine. Read it with the functions below. */
	unaligned_u64 flags;
};

enum {
	BRANCH_MISPREDICTED = 1,
	BRANCH_PREDICTED = 2,
	BRANCH_IN_TX = 4,
	BRANCH_ABORT = 8,
};

static inline u32 branch_cycles(const struct branch *branch)
{
	return branch->flags >> 4 & 0xffff;
}

static inline u32 branch_type(const struct branch *branch)
{
	return branch->flags >> 20 & 0xf;
}

/* Addresses, innermost first, with PERF_CONTEXT_* markers among them. */
struct chain {
	const unaligned_u64 *ips;
	size_t count;
};

struct registers {
	/* PERF_SAMPLE_REGS_ABI_*. There are no values when it is NONE. */
	u64 abi;
	/* From the event that took the sample, which in a group may count for another. */
	u64 mask;
	/* One for each bit in the mask, lowest bit first. */
	const unaligned_u64 *values;
};

/* Who, when and where. Absent fields are -1 for pid and tid, NO_CPU, and otherwise 0. */
struct sample_id {
	s32 pid;
	s32 tid;
	u64 time_ns;
	u64 id;
	u32 cpu;
};

/* The fields that few events have. Each is set only if the event's sample_type has it. */
struct sample_extras {
	u64 addr;
	u64 stream_id;
	/* The PERF_SAMPLE_READ block, in the file's byte order. */
	const void *counts;
	size_t counts_size;
	struct registers user_regs;
	struct registers intr_regs;
	/* The part of the user stack that the kernel could copy, in the file's byte order. */
	const u8 *user_stack;
	size_t user_stack_size;
	u64 weight;
	u64 data_src;
	u64 transaction;
	u64 phys_addr;
	u64 cgroup;
	u64 data_page_size;
	u64 code_page_size;
};

/* Absent fields are 0, except in `extras`. An empty array's pointer means nothing. */
struct sample {
	u64 ip;
	/* The event's fixed period where samples carry none, and 1 if it has neither. */
	u64 period;
	struct chain chain;
	/* A tracepoint's fields, in the file's byte order. */
	const u8 *raw;
	size_t raw_size;
	const struct branch *branches;
	size_t branch_count;
	struct sample_extras extras;
};

/* MMAP and MMAP2. */
struct mmap_record {
	s32 pid;
	s32 tid;
	u64 start;
	u64 size;
	u64 file_offset;
	u32 major;
	u32 minor;
	u64 inode;
	u64 inode_generation;
	struct build_id build_id;
	/* An MMAP record has neither: prot is then inferred from its misc, and flags is 0. */
	u32 prot;
	u32 flags;
	const char *path;
};

struct comm_record {
	s32 pid;
	s32 tid;
	const char *name;
};

/* FORK and EXIT. */
struct task_record {
	s32 pid;
	s32 parent_pid;
	s32 tid;
	s32 parent_tid;
	u64 time_ns;
};

/* LOST, and LOST_SAMPLES, which has no id. */
struct lost_record {
	u64 id;
	u64 count;
};

/* SWITCH_CPU_WIDE: the next task when switching out, the previous one when switching in. */
struct switch_record {
	s32 other_pid;
	s32 other_tid;
};

/* THROTTLE and UNTHROTTLE. */
struct throttle_record {
	u64 time_ns;
	u64 id;
	u64 stream_id;
};

struct ksymbol_record {
	u64 start;
	u32 size;
	u16 type;
	u16 flags;
	const char *name;
};

/* CALLCHAIN_DEFERRED. */
struct deferred_record {
	u64 cookie;
	struct chain chain;
};

/* A run of samples, in the form that the reader's digester gave them. */
struct digests_record {
	const void *items;
	size_t count;
};

struct record {
	u32 type;
	u16 misc;
	u16 size;
	/* The whole record, header included, in the file's byte order. */
	const u8 *bytes;
	/* NULL for the types from RECORD_FIRST_USER_TYPE on, and for types that we don't know. */
	const struct recorded_event *event;
	/* From the sample itself, or from the trailer of another kernel record. */
	struct sample_id id;
	union {
		struct sample sample;
		struct mmap_record mmap;
		struct comm_record comm;
		struct task_record task;
		struct lost_record lost;
		struct switch_record context_switch;
		struct throttle_record throttle;
		struct ksymbol_record ksymbol;
		struct deferred_record deferred;
		struct digests_record digests;
	};
};

/* The reader makes these up for a caller with a digester. Only they have no bytes, and no type. */
static inline bool record_has_digests(const struct record *record)
{
	return !record->bytes;
}

/* One of PERF_RECORD_MISC_KERNEL, _USER and so on. */
static inline u32 record_cpumode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* As in "MMAP2", or NULL for a type that we don't know. */
const char *record_type_name(u32 type);
