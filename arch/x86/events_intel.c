/* Intel's architectural events, and the cache events of Core 2, the first Atoms and Nehalem. */
#include "arch/x86/vendors.h"

/* The formatter cannot lay out macros of designators. */
/* clang-format off */

/* Reference cycles have no event select: 0x0300 is the kernel's name for fixed counter 2. */
#define ARCHITECTURAL_EVENTS(mispredicted) \
	GENERIC(CPU_CYCLES) = CODE(0x003c, "UNHALTED_CORE_CYCLES"), \
	GENERIC(INSTRUCTIONS) = CODE(0x00c0, "INSTRUCTION_RETIRED"), \
	GENERIC(CACHE_REFERENCES) = CODE(0x4f2e, "LLC_REFERENCES"), \
	GENERIC(CACHE_MISSES) = CODE(0x412e, "LLC_MISSES"), \
	GENERIC(BRANCH_INSTRUCTIONS) = CODE(0x00c4, "BRANCH_INSTRUCTIONS_RETIRED"), \
	GENERIC(BRANCH_MISSES) = CODE(0x00c5, mispredicted), \
	GENERIC(BUS_CYCLES) = CODE(0x013c, "CPU_CLK_UNHALTED:0x01"), \
	GENERIC(REF_CPU_CYCLES) = CODE(0x0300, "UNHALTED_REFERENCE_CYCLES")

static const generic_codes architectural_generic = { ARCHITECTURAL_EVENTS(
	"MISPREDICTED_BRANCH_RETIRED") };

static const generic_codes nehalem_generic = {
	ARCHITECTURAL_EVENTS("BR_MISP_RETIRED:0x00"),
	GENERIC(STALLED_CYCLES_FRONTEND) = CODE(0x180010e, "UOPS_ISSUED:STALLED_CYCLES"),
	GENERIC(STALLED_CYCLES_BACKEND) = CODE(0x1803fb1, "UOPS_EXECUTED:0x3f:c=1:i=1"),
};

static const cache_codes core2_cache = {
	CACHE(L1D, READ, ACCESS) = CODE(0x0f40, "L1D_CACHE_LD:MESI"),
	CACHE(L1D, READ, MISS) = CODE(0x0140, "L1D_CACHE_LD:I_STATE"),
	CACHE(L1D, WRITE, ACCESS) = CODE(0x0f41, "L1D_CACHE_ST:MESI"),
	CACHE(L1D, WRITE, MISS) = CODE(0x0141, "L1D_CACHE_ST:I_STATE"),
	CACHE(L1D, PREFETCH, ACCESS) = CODE(0x104e, "L1D_PREFETCH:REQUESTS"),
	CACHE(L1I, READ, ACCESS) = CODE(0x0080, "L1I_READS"),
	CACHE(L1I, READ, MISS) = CODE(0x0081, "L1I_MISSES"),
	CACHE(LL, READ, ACCESS) = CODE(0x4f29, "L2_LD:SELF:EXCL_PREFETCH:MESI"),
	CACHE(LL, READ, MISS) = CODE(0x4129, "L2_LD:SELF:EXCL_PREFETCH:I_STATE"),
	CACHE(LL, WRITE, ACCESS) = CODE(0x4f2a, "L2_ST:SELF:MESI"),
	CACHE(LL, WRITE, MISS) = CODE(0x412a, "L2_ST:SELF:I_STATE"),
	CACHE(DTLB, READ, ACCESS) = CODE(0x0f40, "L1D_CACHE_LD:MESI"),
	CACHE(DTLB, READ, MISS) = CODE(0x0208, "DTLB_MISSES:MISS_LD"),
	CACHE(DTLB, WRITE, ACCESS) = CODE(0x0f41, "L1D_CACHE_ST:MESI"),
	CACHE(DTLB, WRITE, MISS) = CODE(0x0808, "DTLB_MISSES:MISS_ST"),
	CACHE(ITLB, READ, ACCESS) = CODE(0x00c0, "INST_RETIRED:ANY_P"),
	CACHE(ITLB, READ, MISS) = CODE(0x1282, "ITLB:MISSES"),
	CACHE(BPU, READ, ACCESS) = CODE(0x00c4, "BRANCH_INSTRUCTIONS_RETIRED"),
	CACHE(BPU, READ, MISS) = CODE(0x00c5, "MISPREDICTED_BRANCH_RETIRED"),
	READ_ONLY_FRONT_END,
	NO_NODES,
};

static const cache_codes atom_cache = {
	CACHE(L1D, READ, ACCESS) = CODE(0x2140, "L1D_CACHE:LD"),
	CACHE(L1D, WRITE, ACCESS) = CODE(0x2240, "L1D_CACHE:ST"),
	CACHE(L1I, READ, ACCESS) = CODE(0x0380, "ICACHE:ACCESSES"),
	CACHE(L1I, READ, MISS) = CODE(0x0280, "ICACHE:MISSES"),
	CACHE(LL, READ, ACCESS) = CODE(0x4f29, "L2_LD:0x4f"),
	CACHE(LL, READ, MISS) = CODE(0x4129, "L2_LD:0x41"),
	CACHE(LL, WRITE, ACCESS) = CODE(0x4f2a, "L2_ST:SELF:MESI"),
	CACHE(LL, WRITE, MISS) = CODE(0x412a, "L2_ST:SELF:I_STATE"),
	CACHE(DTLB, READ, ACCESS) = CODE(0x2140, "L1D_CACHE:LD"),
	CACHE(DTLB, READ, MISS) = CODE(0x0508, "DATA_TLB_MISSES:DTLB_MISS_LD"),
	CACHE(DTLB, WRITE, ACCESS) = CODE(0x2240, "L1D_CACHE:ST"),
	CACHE(DTLB, WRITE, MISS) = CODE(0x0608, "DATA_TLB_MISSES:DTLB_MISS_ST"),
	CACHE(ITLB, READ, ACCESS) = CODE(0x00c0, "INST_RETIRED:ANY_P"),
	CACHE(ITLB, READ, MISS) = CODE(0x0282, "ITLB:MISSES"),
	CACHE(BPU, READ, ACCESS) = CODE(0x00c4, "BRANCH_INSTRUCTIONS_RETIRED"),
	CACHE(BPU, READ, MISS) = CODE(0x00c5, "MISPREDICTED_BRANCH_RETIRED"),
	READ_ONLY_FRONT_END,
	NO_NODES,
};

/* One event counts all that leaves the core. config1 picks the requests and who answered them. */
enum {
	DEMAND_READ = 0x0001,
	DEMAND_WRITE = 0x0002,
	PREFETCHES = 0x0030,
	ANY_RESPONSE = 0xff00,
	L3_MISS = 0xf000,
	REMOTE_NODE = 0x3000,
	ANY_NODE = 0x7000,
};

#define OFFCORE(request, response, names) \
	{ HW_SUPPORTED, "OFFCORE_RESPONSE_0:" names, 0x01b7, (request) | (response) }
#define FROM_REMOTE_NODE ":REMOTE_CACHE_FWD:REMOTE_DRAM"
#define FROM_ANY_NODE FROM_REMOTE_NODE ":LOCAL_DRAM"
#define OFFCORE_OP(op, request, names) \
	CACHE(LL, op, ACCESS) = OFFCORE(request, ANY_RESPONSE, names ":ANY_RESPONSE"), \
	CACHE(LL, op, MISS) = OFFCORE(request, L3_MISS, names FROM_ANY_NODE ":NON_DRAM"), \
	CACHE(NODE, op, ACCESS) = OFFCORE(request, ANY_NODE, names FROM_ANY_NODE), \
	CACHE(NODE, op, MISS) = OFFCORE(request, REMOTE_NODE, names FROM_REMOTE_NODE)

static const cache_codes nehalem_cache = {
	CACHE(L1D, READ, ACCESS) = CODE(0x010b, "MEM_INST_RETIRED:LOADS"),
	CACHE(L1D, READ, MISS) = CODE(0x0151, "L1D:REPL"),
	CACHE(L1D, WRITE, ACCESS) = CODE(0x020b, "MEM_INST_RETIRED:STORES"),
	CACHE(L1D, WRITE, MISS) = CODE(0x0251, "L1D:M_REPL"),
	CACHE(L1D, PREFETCH, ACCESS) = CODE(0x014e, "L1D_PREFETCH:REQUESTS"),
	CACHE(L1D, PREFETCH, MISS) = CODE(0x024e, "L1D_PREFETCH:MISS"),
	CACHE(L1I, READ, ACCESS) = CODE(0x0380, "L1I:READS"),
	CACHE(L1I, READ, MISS) = CODE(0x0280, "L1I:MISSES"),
	CACHE(DTLB, READ, ACCESS) = CODE(0x0f40, "L1D_CACHE_LD:MESI"),
	CACHE(DTLB, READ, MISS) = CODE(0x0108, "DTLB_LOAD_MISSES:ANY"),
	CACHE(DTLB, WRITE, ACCESS) = CODE(0x0f41, "L1D_CACHE_ST:MESI"),
	CACHE(DTLB, WRITE, MISS) = CODE(0x010c, "MEM_STORE_RETIRED:DTLB_MISS"),
	CACHE(ITLB, READ, ACCESS) = CODE(0x01c0, "INST_RETIRED:0x01"),
	CACHE(ITLB, READ, MISS) = CODE(0x20c8, "ITLB_MISS_RETIRED"),
	CACHE(BPU, READ, ACCESS) = CODE(0x00c4, "BRANCH_INSTRUCTIONS_RETIRED"),
	CACHE(BPU, READ, MISS) = CODE(0x03e8, "BPU_CLEARS:0x03"),
	OFFCORE_OP(READ, DEMAND_READ, "DMND_DATA_RD"),
	OFFCORE_OP(WRITE, DEMAND_WRITE, "DMND_RFO"),
	OFFCORE_OP(PREFETCH, PREFETCHES, "PF_DATA_RD:PF_RFO"),
	READ_ONLY_FRONT_END,
};
/* clang-format on */

/* The name, the generic and cache codes, the raw mask, fixed counters, the branch trace store. */
static const struct event_table core_duo = {
	"Intel Core Duo", &architectural_generic, NULL, SELECT_RAW_MASK, 0, false
};
static const struct event_table core2 = {
	"Intel Core 2", &architectural_generic, &core2_cache, SELECT_RAW_MASK, 3, true
};
static const struct event_table atom = {
	"Intel Atom", &architectural_generic, &atom_cache, SELECT_RAW_MASK, 3, true
};
static const struct event_table nehalem = {
	"Intel Nehalem", &nehalem_generic, &nehalem_cache, SELECT_RAW_MASK, 3, true
};
static const struct event_table later = {
	"Intel architectural", &architectural_generic, NULL, SELECT_RAW_MASK, 3, true
};

static const struct {
	u32 model;
	const struct event_table *table;
} family6[] = {
	{ 0x0e, &core_duo }, { 0x0f, &core2 },	 { 0x16, &core2 },   { 0x17, &core2 },
	{ 0x1d, &core2 },    { 0x1c, &atom },	 { 0x26, &atom },    { 0x27, &atom },
	{ 0x35, &atom },     { 0x36, &atom },	 { 0x1a, &nehalem }, { 0x1e, &nehalem },
	{ 0x1f, &nehalem },  { 0x2e, &nehalem },
};

/* The families from 7 to 15 are Itanium, the first Xeon Phi and NetBurst, with other PMUs. */
const struct event_table *intel_event_table(u32 family, u32 model)
{
	if (family != 6)
		return family > 15 ? &later : NULL;
	for (size_t i = 0; i < ARRAY_SIZE(family6); i++)
		if (family6[i].model == model)
			return family6[i].table;
	return p6_event_table(family, model) ?: &later;
}
