/* The Pentium Pro, II, III and M, which came before architectural events. */
#include "arch/x86/vendors.h"

static const generic_codes p6_generic = {
	GENERIC(CPU_CYCLES) = CODE(0x0079, "CPU_CLK_UNHALTED"),
	GENERIC(INSTRUCTIONS) = CODE(0x00c0, "INST_RETIRED"),
	GENERIC(CACHE_REFERENCES) = CODE(0x0f2e, "L2_RQSTS:M:E:S:I"),
	GENERIC(CACHE_MISSES) = CODE(0x012e, "L2_RQSTS:I"),
	GENERIC(BRANCH_INSTRUCTIONS) = CODE(0x00c4, "BR_INST_RETIRED"),
	GENERIC(BRANCH_MISSES) = CODE(0x00c5, "BR_MISS_PRED_RETIRED"),
	GENERIC(BUS_CYCLES) = CODE(0x0062, "BUS_DRDY_CLOCKS:SELF"),
	GENERIC(STALLED_CYCLES_FRONTEND) = CODE(0x00a2, "RESOURCE_STALLS"),
};

static const struct event_table p6 = {
	.name = "Intel P6",
	.generic = &p6_generic,
	.raw_mask = SELECT_RAW_MASK,
};

const struct event_table *p6_event_table(u32 family, u32 model)
{
	return family == 6 && model <= 0x0d ? &p6 : NULL;
}
