/*
 * The layout of perf.data, as Linux's perf.data-file-format.txt gives it, and our one addition.
 * Documentation/file-format.md describes how the parts fit together.
 */
#pragma once

#include <linux/perf_event.h>

#include "util/base/types.h"

/* "PERFILE2" as a number, so that its bytes show the file's byte order. */
#define FILE_MAGIC UINT64_C(0x32454c4946524550)
/* "PERFFILE", before Linux 3.4. These bytes are the same in either byte order. */
#define FILE_MAGIC_V1 "PERFFILE"

#define FEATURE_BITS 256

struct file_section {
	u64 offset;
	u64 size;
};

struct file_header {
	u64 magic;
	u64 size;
	/* The size of one entry in `attrs`: an attr and the section of its ids. */
	u64 attr_size;
	struct file_section attrs;
	/* The size stays 0 until the recording is finished. */
	struct file_section data;
	struct file_section event_types;
	u64 features[FEATURE_BITS / 64];
};

/* A pipe has only the first two fields. */
#define PIPE_HEADER_SIZE offsetof(struct file_header, attr_size)

/*
 * The feature table follows the data, so a killed recording has none. The features that are known
 * at the start therefore also stand between the attrs and the data: this header directly after the
 * last attr, then `count` entries, then their contents. The final table points at the same bytes.
 */
#define EARLY_FEATURES_MAGIC "PERFEARL"
#define EARLY_FEATURES_VERSION 1

struct early_features_header {
	char magic[8];
	u32 version;
	u32 count;
};

struct early_feature {
	u64 feature;
	struct file_section section;
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUP_DESC = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_CACHE = 20,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_MEM_TOPOLOGY = 22,
	FEATURE_CLOCKID = 23,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_BPF_PROG_INFO = 25,
	FEATURE_BPF_BTF = 26,
	FEATURE_COMPRESSED = 27,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_HYBRID_TOPOLOGY = 30,
	FEATURE_PMU_CAPS = 31,
	/* Ours: the arguments of processes, and the variables that were waited on. */
	FEATURE_ARGUMENTS = 198,
	FEATURE_DATA_NAMES = 199,
	/* Ours: the names of every address that was hit. Linux perf ignores it in a file. */
	FEATURE_NAMES = 200,
};

/* The record types that <linux/perf_event.h> 6.1 lacks: the kernel's later ones, and the tools'. */
enum {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_FIRST_USER_TYPE = 64,
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_EVENT_TYPE = 65,
	RECORD_HEADER_TRACING_DATA = 66,
	RECORD_HEADER_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_AUXTRACE_ERROR = 72,
	RECORD_THREAD_MAP = 73,
	RECORD_CPU_MAP = 74,
	RECORD_STAT_CONFIG = 75,
	RECORD_STAT = 76,
	RECORD_STAT_ROUND = 77,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_HEADER_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_BPF_METADATA = 84,
	RECORD_SCHEDSTAT_CPU = 85,
	RECORD_SCHEDSTAT_DOMAIN = 86,
	/* simpleperf's own. It splits a record of more than 64 KiB into pieces. */
	RECORD_SIMPLEPERF_SPLIT = 32772,
	RECORD_SIMPLEPERF_SPLIT_END = 32773,
	RECORD_SIMPLEPERF_EVENT_ID = 32774,
	RECORD_SIMPLEPERF_TRACING_DATA = 32777,
};

/* In a build-id entry's misc: byte 20 of the id field holds the id's size. */
#define MISC_BUILD_ID_SIZE (1U << 15)

/* In a call chain: a cookie follows, and the user frames come in a later record. */
#define CONTEXT_USER_DEFERRED ((u64)-640)
/*
 * Ends a call chain that could not be finished. It is an ordinary address that nothing can map,
 * because Linux perf discards a chain with a context value that it does not know.
 */
#define CHAIN_TRUNCATED ((u64)INT64_MAX)
#define TRUNCATED_NAME "[truncated]"
/* The sample_max_stack of an event whose stored chains we unwound, by which readers know them. */
#define UNWOUND_MAX_STACK 1024
/* In branch_sample_type, from Linux 6.8: a counter word for each branch follows the branches. */
#define BRANCH_SAMPLE_COUNTERS (UINT64_C(1) << 19)
