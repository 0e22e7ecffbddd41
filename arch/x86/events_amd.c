/* AMD's events, from the K7 on. Zen kept the core four and renumbered the rest. */
#include "arch/x86/vendors.h"

/* The formatter cannot lay out macros of designators. */
/* clang-format off */

/* Bits 11:8 of the event number lie above the low word. */
#define AMD_RAW_MASK (SELECT_RAW_MASK | UINT64_C(0xf) << 32)

/* 0xc4 and 0xc5, Intel's codes for branches, count only the taken ones here. */
#define CORE_EVENTS(cycles_name) \
	GENERIC(CPU_CYCLES) = CODE(0x0076, cycles_name), \
	GENERIC(INSTRUCTIONS) = CODE(0x00c0, "RETIRED_INSTRUCTIONS"), \
	GENERIC(BRANCH_INSTRUCTIONS) = CODE(0x00c2, "RETIRED_BRANCH_INSTRUCTIONS")
#define K7_EVENTS \
	CORE_EVENTS("CPU_CLK_UNHALTED"), \
	GENERIC(BRANCH_MISSES) = CODE(0x00c3, "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS")
#define ZEN_EVENTS \
	CORE_EVENTS("CYCLES_NOT_IN_HALT"), \
	GENERIC(BRANCH_MISSES) = CODE(0x00c3, "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED")
#define ZEN_L2_EVENTS \
	GENERIC(CACHE_REFERENCES) = CODE(0xff60, "REQUESTS_TO_L2_GROUP1:0xff"), \
	GENERIC(CACHE_MISSES) = \
		CODE(0x0964, "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C:IC_FILL_MISS")

static const generic_codes k7_generic = { K7_EVENTS };

static const generic_codes k8_generic = {
	K7_EVENTS,
	GENERIC(CACHE_REFERENCES) = CODE(0x077d, "REQUESTS_TO_L2:INSTRUCTIONS:DATA:TLB_WALK"),
	GENERIC(CACHE_MISSES) = CODE(0x077e, "L2_CACHE_MISS:INSTRUCTIONS:DATA:TLB_WALK"),
	GENERIC(STALLED_CYCLES_FRONTEND) = CODE(0x00d0, "DECODER_EMPTY"),
	GENERIC(STALLED_CYCLES_BACKEND) = CODE(0x00d1, "DISPATCH_STALLS"),
};

static const generic_codes zen1_generic = { ZEN_EVENTS, ZEN_L2_EVENTS };

static const generic_codes zen2_generic = {
	ZEN_EVENTS,
	ZEN_L2_EVENTS,
	GENERIC(STALLED_CYCLES_FRONTEND) = CODE(0x00a9, "UOPS_QUEUE_EMPTY"),
};

static const generic_codes later_generic = { ZEN_EVENTS };

/* The data cache's events do not tell loads from stores, and all go under loads. */
#define K7_CACHE_EVENTS \
	CACHE(L1D, READ, ACCESS) = CODE(0x0040, "DATA_CACHE_ACCESSES"), \
	CACHE(L1I, READ, ACCESS) = CODE(0x0080, "INSTRUCTION_CACHE_FETCHES"), \
	CACHE(L1I, READ, MISS) = CODE(0x0081, "INSTRUCTION_CACHE_MISSES"), \
	CACHE(DTLB, READ, ACCESS) = CODE(0x0040, "DATA_CACHE_ACCESSES"), \
	CACHE(ITLB, READ, ACCESS) = CODE(0x0080, "INSTRUCTION_CACHE_FETCHES"), \
	CACHE(BPU, READ, ACCESS) = CODE(0x00c2, "RETIRED_BRANCH_INSTRUCTIONS"), \
	CACHE(BPU, READ, MISS) = CODE(0x00c3, "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS"), \
	READ_ONLY_FRONT_END
#define K8_CACHE_EVENTS \
	K7_CACHE_EVENTS, \
	CACHE(L1D, PREFETCH, ACCESS) = CODE(0x0267, "DATA_PREFETCHES:ATTEMPTED"), \
	CACHE(LL, READ, ACCESS) = CODE(0x037d, "REQUESTS_TO_L2:INSTRUCTIONS:DATA"), \
	CACHE(LL, READ, MISS) = CODE(0x037e, "L2_CACHE_MISS:INSTRUCTIONS:DATA")
/* Until family 10h gave the TLB events a unit mask of page sizes. */
#define UNMASKED_MISSES \
	CACHE(L1D, READ, MISS) = CODE(0x0041, "DATA_CACHE_MISSES"), \
	CACHE(DTLB, READ, MISS) = CODE(0x0046, "L1_DTLB_AND_L2_DTLB_MISS"), \
	CACHE(ITLB, READ, MISS) = CODE(0x0085, "L1_ITLB_MISS_AND_L2_ITLB_MISS")

static const cache_codes k7_cache = { K7_CACHE_EVENTS, UNMASKED_MISSES, NO_NODES };
static const cache_codes k8_cache = { K8_CACHE_EVENTS, UNMASKED_MISSES };

static const cache_codes k10_cache = {
	K8_CACHE_EVENTS,
	CACHE(L1D, READ, MISS) = CODE(0x0041, "DATA_CACHE_MISSES"),
	CACHE(LL, WRITE, ACCESS) = CODE(0x017f, "L2_FILL_WRITEBACK:L2_FILLS"),
	CACHE(DTLB, READ, MISS) = CODE(0x0746, "L1_DTLB_AND_L2_DTLB_MISS:ALL"),
	CACHE(ITLB, READ, MISS) = CODE(0x0385, "L1_ITLB_MISS_AND_L2_ITLB_MISS:ALL"),
	CACHE(NODE, READ, ACCESS) = CODE(0xb8e9, "CPU_IO_REQUESTS_TO_MEMORY_IO:CPU_TO_MEM:"
						 "FROM_LOCAL_NODE:TO_LOCAL_NODE:TO_REMOTE_NODE"),
	CACHE(NODE, READ, MISS) = CODE(0x98e9, "CPU_IO_REQUESTS_TO_MEMORY_IO:CPU_TO_MEM:"
					       "FROM_LOCAL_NODE:TO_REMOTE_NODE"),
};

static const cache_codes bulldozer_cache = {
	K7_CACHE_EVENTS,
	CACHE(L1D, READ, MISS) = CODE(0x0141, "DATA_CACHE_MISSES:DC_MISS_STREAMING_STORE"),
	CACHE(DTLB, READ, MISS) = CODE(0x0746, "UNIFIED_TLB_MISS:4K_DATA:2M_DATA:1GB_DATA"),
	CACHE(ITLB, READ, MISS) = CODE(0x0785, "L1_ITLB_MISS_AND_L2_ITLB_MISS:ALL"),
};

/* The TLB events are those of the second level, which sees the first level's misses. */
static const cache_codes zen_cache = {
	CACHE(L1D, READ, MISS) =
		CODE(0xc860, "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:CHANGE_TO_X"),
	CACHE(DTLB, READ, ACCESS) = CODE(0xff45, "L1_DTLB_MISS:0xff"),
	CACHE(DTLB, READ, MISS) = CODE(0xf045, "L1_DTLB_MISS:0xf0"),
	CACHE(ITLB, READ, ACCESS) = CODE(0x0084, "L1_ITLB_MISS_L2_ITLB_HIT"),
	CACHE(ITLB, READ, MISS) = CODE(0x0785, "L1_ITLB_MISS_L2_ITLB_MISS:IF4K:IF2M:IF1G"),
	CACHE(BPU, READ, ACCESS) = CODE(0x00c2, "RETIRED_BRANCH_INSTRUCTIONS"),
	CACHE(BPU, READ, MISS) = CODE(0x00c3, "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED"),
	READ_ONLY_FRONT_END,
};
/* clang-format on */

/* The name, the generic and cache codes, and the raw mask. */
static const struct event_table k7 = { "AMD K7", &k7_generic, &k7_cache, .raw_mask = AMD_RAW_MASK };
static const struct event_table k8 = { "AMD K8", &k8_generic, &k8_cache, .raw_mask = AMD_RAW_MASK };
static const struct event_table k10 = { "AMD family 10h", &k8_generic, &k10_cache,
					.raw_mask = AMD_RAW_MASK };
static const struct event_table bulldozer = { "AMD family 15h", &k8_generic, &bulldozer_cache,
					      .raw_mask = AMD_RAW_MASK };
static const struct event_table mobile = { "AMD mobile", &k7_generic, NULL,
					   .raw_mask = AMD_RAW_MASK };
static const struct event_table zen1 = { "AMD Zen", &zen1_generic, &zen_cache,
					 .raw_mask = AMD_RAW_MASK };
static const struct event_table zen2 = { "AMD Zen 2 or 3", &zen2_generic, &zen_cache,
					 .raw_mask = AMD_RAW_MASK };
static const struct event_table zen4 = { "AMD Zen 4", &zen1_generic, &zen_cache,
					 .raw_mask = AMD_RAW_MASK };
static const struct event_table later = { "AMD Zen 5 or later", &later_generic, NULL,
					  .raw_mask = AMD_RAW_MASK };

const struct event_table *amd_event_table(u32 family, u32 model)
{
	switch (family) {
	case 0x06:
		return &k7;
	case 0x0f:
		return &k8;
	case 0x10:
		return &k10;
	case 0x11:
	case 0x12:
	case 0x14:
	case 0x16:
		return &mobile;
	case 0x15:
		return &bulldozer;
	case 0x17:
		return model < 0x30 || (model >= 0x50 && model < 0x60) ? &zen1 : &zen2;
	/* Hygon's. */
	case 0x18:
		return &zen1;
	case 0x19:
		return model < 0x10 || (model >= 0x20 && model < 0x60) ? &zen2 : &zen4;
	default:
		return family > 0x19 ? &later : NULL;
	}
}
