/*
 * Which thread and counter a live record came from, and when. These are the kernel's own records,
 * aligned and in the layout that sampling.h fixes, so they need no checks.
 */
#pragma once

#include "util/base/output.h"
#include "util/data/format.h"

/* Declares `record` as each record in turn of an output that holds only whole ones. */
#define for_each_live_record(record, records)                                           \
	for (const struct perf_event_header *(record) = (const void *)(records)->start; \
	     (const char *)(record) < (records)->at;                                    \
	     (record) = (const void *)((const char *)(record) + (record)->size))

struct origin {
	u32 pid;
	u32 tid;
	u64 time_ns;
	/* 0 where records carry none. */
	u64 id;
};

/* `sample_type` is that of any of the capture's events. */
static inline struct origin record_origin(const struct perf_event_header *record, u64 sample_type)
{
	bool has_id = sample_type & PERF_SAMPLE_IDENTIFIER;
	bool has_cpu = sample_type & PERF_SAMPLE_CPU;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const unaligned_u64 *body = (const unaligned_u64 *)(record + 1);
	const unaligned_u64 *end = (const unaligned_u64 *)((const u8 *)record + record->size);
	/* A sample starts [id] ip task time. Other records end with task time [cpu] [id]. */
	const unaligned_u64 *task = is_sample ? body + has_id + 1 : end - has_id - has_cpu - 2;
	const unaligned_u32 *ids = (const unaligned_u32 *)task;

	return (struct origin){ ids[0], ids[1], task[1],
				has_id ? *(is_sample ? body : end - 1) : 0 };
}

/* For a record other than a sample, where records have both a CPU and an id. */
static inline u32 trailer_cpu(const struct perf_event_header *record)
{
	return *(const unaligned_u32 *)((const u8 *)record + record->size - 2 * sizeof(u64));
}

/* The trailer of a record of our own making. */
static inline void put_origin(struct output *out, struct origin origin, u64 sample_type)
{
	output_bytes(out, &origin, offsetof(struct origin, id));
	if (sample_type & PERF_SAMPLE_CPU)
		output_repeat(out, '\0', sizeof(u64));
	if (sample_type & PERF_SAMPLE_IDENTIFIER)
		output_bytes(out, &origin.id, sizeof(origin.id));
}

/* The start of a FORK or EXIT record. */
struct task_fields {
	u32 pid;
	u32 parent_pid;
	u32 tid;
	u32 parent_tid;
};

/* A COMM record up to its trailer. */
struct comm_fields {
	u32 pid;
	u32 tid;
	char name[];
};

/* An MMAP2 record up to its path. */
struct mmap2_fields {
	u32 pid;
	u32 tid;
	u64 start;
	u64 size;
	u64 file_offset;
	union {
		struct {
			u32 major;
			u32 minor;
			u64 inode;
			u64 inode_generation;
		};
		/* With PERF_RECORD_MISC_MMAP_BUILD_ID. */
		struct {
			u8 build_id_size;
			u8 reserved[3];
			u8 build_id[20];
		};
	};
	u32 prot;
	u32 flags;
};
