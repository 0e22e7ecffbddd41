#include "arch/x86/event_table.h"

#include <ctype.h>
#include <strings.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "arch/x86/vendors.h"
#include "util/base/memory.h"
#include "util/base/text.h"

#define INTEL "GenuineIntel"

/* In the order of their bits in EBX of CPUID leaf 10. */
static const u8 architectural_events[] = {
	PERF_COUNT_HW_CPU_CYCLES,    PERF_COUNT_HW_INSTRUCTIONS,
	PERF_COUNT_HW_BUS_CYCLES,    PERF_COUNT_HW_CACHE_REFERENCES,
	PERF_COUNT_HW_CACHE_MISSES,  PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	PERF_COUNT_HW_BRANCH_MISSES,
};

static const u8 fixed_counter_events[] = {
	PERF_COUNT_HW_INSTRUCTIONS,
	PERF_COUNT_HW_CPU_CYCLES,
	PERF_COUNT_HW_REF_CPU_CYCLES,
};

static void choose_table(struct x86_cpu *cpu, const char *vendor, u32 family, u32 model)
{
	if (!strcasecmp(vendor, INTEL))
		cpu->table = intel_event_table(family, model);
	else if (!strcasecmp(vendor, "AuthenticAMD") || !strcasecmp(vendor, "HygonGenuine"))
		cpu->table = amd_event_table(family, model);
	cpu->fixed_counters = cpu->table ? cpu->table->fixed_counters : 0;
}

/* VENDOR-FAMILY-MODEL has its model in hexadecimal, and a header's VENDOR,FAMILY,MODEL does not. */
static bool parse_cpuid(const char *text, struct x86_cpu *cpu)
{
	AUTO_FREE char *copy = xstrdup(text);
	const char *vendor = text_trim(copy);
	char *at = strpbrk(vendor, "-,");

	if (!at || !isdigit((u8)at[1]))
		return false;

	char separator = *at;

	*at = '\0';

	u64 family = strtoull(at + 1, &at, 10);

	if (*at != separator || !isxdigit((u8)at[1]))
		return false;

	u64 model = strtoull(at + 1, &at, separator == '-' ? 16 : 10);

	/* A stepping may follow. */
	if ((*at && *at != separator) || family > UINT16_MAX || model > UINT8_MAX)
		return false;
	choose_table(cpu, vendor, (u32)family, (u32)model);
	return true;
}

void x86_cpu_apply_leaf10(struct x86_cpu *cpu, u32 eax, u32 ebx, u32 edx)
{
	u32 version = eax & 0xff;
	u32 events_listed = eax >> 24;

	for (u32 bit = 0; bit < ARRAY_SIZE(architectural_events); bit++)
		if (bit >= events_listed || ebx >> bit & 1)
			cpu->absent |= 1U << architectural_events[bit];
	cpu->fixed_counters = version > 1 ? edx & 0x1f : 0;
}

static void identify_host(struct x86_cpu *cpu)
{
#ifdef __x86_64__
	u32 vendor[4] = {};
	u32 last_leaf;
	u32 eax;
	u32 ebx;
	u32 ecx;
	u32 edx;

	__cpuid(0, last_leaf, vendor[0], vendor[2], vendor[1]);
	__cpuid(1, eax, ebx, ecx, edx);

	u32 family = eax >> 8 & 0xf;
	u32 model = (eax >> 4 & 0xf) | (family >= 6 ? eax >> 12 & 0xf0 : 0);

	choose_table(cpu, (char *)vendor, family + (family == 0xf ? eax >> 20 & 0xff : 0), model);
	if (strcmp((char *)vendor, INTEL) != 0 || last_leaf < 10)
		return;
	__cpuid(10, eax, ebx, ecx, edx);
	/* A virtual machine without a PMU says nothing here, which tells nothing of the model. */
	if (eax)
		x86_cpu_apply_leaf10(cpu, eax, ebx, edx);
#endif
}

struct error *x86_cpu_identify(const char *recorded, struct x86_cpu *cpu)
{
	const char *forced = getenv("PERF_CPUID");

	*cpu = (struct x86_cpu){ .is_forced = forced && *forced };
	if (forced && *forced)
		return parse_cpuid(forced, cpu)
			       ? NULL
			       : error_new(
					 "PERF_CPUID is '%s', but should be a vendor, a decimal "
					 "family and a hexadecimal model, as in GenuineIntel-6-1A",
					 forced);
	if (recorded)
		parse_cpuid(recorded, cpu);
	else
		identify_host(cpu);
	return NULL;
}

int x86_fixed_counter(const struct x86_cpu *cpu, u64 hw_event)
{
	for (u32 i = 0; i < ARRAY_SIZE(fixed_counter_events) && i < cpu->fixed_counters; i++)
		if (fixed_counter_events[i] == hw_event)
			return (int)i;
	return -1;
}

static struct hw_code generic_code(const struct x86_cpu *cpu, u64 hw_event)
{
	struct hw_code code = (*cpu->table->generic)[hw_event];
	bool lacks_counter =
		hw_event == PERF_COUNT_HW_REF_CPU_CYCLES && x86_fixed_counter(cpu, hw_event) < 0;

	if (code.support == HW_SUPPORTED && (cpu->absent >> hw_event & 1 || lacks_counter))
		code.support = HW_ABSENT;
	return code;
}

struct hw_code x86_event_code(const struct x86_cpu *cpu, u32 type, u64 config)
{
	u64 level = config & 0xff;
	u64 op = config >> 8 & 0xff;
	u64 result = config >> 16;

	if (cpu->table && type == PERF_TYPE_HARDWARE && config < PERF_COUNT_HW_MAX)
		return generic_code(cpu, config);
	if (cpu->table && cpu->table->cache && type == PERF_TYPE_HW_CACHE &&
	    level < PERF_COUNT_HW_CACHE_MAX && op < PERF_COUNT_HW_CACHE_OP_MAX &&
	    result < PERF_COUNT_HW_CACHE_RESULT_MAX)
		return (*cpu->table->cache)[level][op][result];
	return (struct hw_code){ .support = HW_UNSUPPORTED };
}

const char *hw_support_text(enum hw_support support)
{
	static const char *const texts[] = {
		[HW_UNSUPPORTED] = "not supported on this CPU",
		[HW_MEANINGLESS] = "makes no sense on this CPU",
		[HW_ABSENT] = "absent from this CPU, by its CPUID",
	};

	return texts[support];
}

bool x86_uses_branch_trace_store(const struct x86_cpu *cpu, const struct perf_event_attr *attr)
{
	if (!cpu->table || !cpu->table->has_branch_trace_store || attr->freq ||
	    attr->sample_period != 1)
		return false;
	if (attr->type == PERF_TYPE_RAW)
		return (attr->config & (SELECT_EVENT | SELECT_UNIT_MASK)) ==
		       (*cpu->table->generic)[PERF_COUNT_HW_BRANCH_INSTRUCTIONS].config;
	return attr->type == PERF_TYPE_HARDWARE &&
	       (attr->config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
}
