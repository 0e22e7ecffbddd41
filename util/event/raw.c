#include "util/event/raw.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "util/base/output.h"

bool raw_parse(const char *name, u64 *config)
{
	char *end;

	if (tolower((u8)name[0]) != 'r' || !isxdigit((u8)name[1]))
		return false;
	errno = 0;
	*config = strtoull(name + 1, &end, 16);
	return !errno && !*end;
}

struct error *raw_check(const struct pmu *pmu, const struct x86_cpu *cpu, u64 config)
{
	CLEANUP(output_deinit) struct output bits = output_for_memory();
	u64 from_sysfs = pmu ? pmu_config_mask(pmu) : 0;

	if (!from_sysfs && !cpu->table)
		return NULL;

	u64 valid = from_sysfs ?: cpu->table->raw_mask;
	u64 dropped = config & ~(valid | SELECT_KERNEL_BITS);

	if (!dropped)
		return NULL;
	for (u64 left = dropped; left; left &= left - 1)
		output_printf(&bits, "%s %d", left == dropped ? "" : ",", __builtin_ctzll(left));
	return error_usage("the kernel would drop bit%s%s of the raw event %#" PRIx64
			   "; %s takes the bits %#" PRIx64,
			   dropped & (dropped - 1) ? "s" : "", output_string(&bits), config,
			   from_sysfs ? pmu->name : cpu->table->name, valid);
}

static const struct generic_event *keep(struct arena *arena, struct generic_event generic)
{
	return memcpy(arena_alloc(arena, sizeof(generic)), &generic, sizeof(generic));
}

void event_remember_generic(struct event *event, struct arena *arena)
{
	if (!event->generic)
		event->generic =
			keep(arena, (struct generic_event){ event->name, .type = event->attr.type,
							    .config = event->attr.config });
}

const struct generic_event *
raw_find_generic(const struct x86_cpu *cpu, const struct perf_event_attr *attr, struct arena *arena)
{
	AUTO_VEC generic_event_list all = {};

	generic_events_list(arena, &all);
	vec_for_each(event, &all) {
		struct hw_code code = x86_event_code(cpu, event->type, event->config);

		if (code.support == HW_SUPPORTED && code.config1 == attr->config1 &&
		    code.config == (attr->config & ~SELECT_KERNEL_BITS))
			return keep(arena, *event);
	}
	return NULL;
}

struct hw_code raw_code_of(const struct perf_event_attr *attr)
{
	struct x86_cpu cpu;

	/* The parser has refused a malformed PERF_CPUID. */
	error_free(x86_cpu_identify(NULL, &cpu));
	return x86_event_code(&cpu, attr->type, attr->config & PERF_HW_EVENT_MASK);
}

bool raw_substitute(struct perf_event_attr *attr)
{
	if (!attr_is_generic_hardware(attr) || !kernel_has_core_pmu())
		return false;

	struct hw_code code = raw_code_of(attr);

	if (code.support != HW_SUPPORTED)
		return false;
	attr->type = (u32)(attr->config >> PERF_PMU_TYPE_SHIFT) ?: PERF_TYPE_RAW;
	attr->config = code.config;
	attr->config1 = code.config1;
	return true;
}
