#include <perfmon/pfmlib.h>
#include <stdlib.h>

#include "tests/unit/unit.h"
#include "util/event/raw.h"

static struct x86_cpu cpu_of(const char *cpuid)
{
	struct x86_cpu cpu;

	assert_ok(x86_cpu_identify(cpuid, &cpu));
	return cpu;
}

static struct hw_code code_of(struct x86_cpu cpu, const char *name)
{
	struct perf_event_attr attr = {};

	assert_true(event_name_lookup(name, &attr));
	return x86_event_code(&cpu, attr.type, attr.config);
}

static void check_with_libpfm(const char *pmu, struct hw_code code)
{
	AUTO_FREE char *name = xasprintf("%s::%s", pmu, code.name);
	u64 codes[4] = {};
	pfm_pmu_encode_arg_t encoding = { codes, .size = sizeof(encoding), .count = 4 };
	int status = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &encoding);
	/* AMD's guest and host bits, and Intel's for counting both threads of a core. */
	u64 config = codes[0] & ~(SELECT_KERNEL_BITS | UINT64_C(3) << 40 | 1 << 21);

	if (status || config != code.config || codes[1] != code.config1)
		fail_msg("%s::%s: %s, %#lx %#lx", pmu, code.name, pfm_strerror(status), config,
			 codes[1]);
}

/* A 64-bit libpfm4 has no P6. */
static void every_code_is_libpfm4s(void **state)
{
	static const char *const models[][2] = {
		{ "GenuineIntel-6-F", "core" },
		{ "GenuineIntel-6-1C", "atom" },
		{ "GenuineIntel-6-1A", "nhm" },
		{ "GenuineIntel-6-2E", "nhm_ex" },
		{ "GenuineIntel-6-2C", "wsm_dp" },
		{ "AuthenticAMD-6-8", "amd64_k7" },
		{ "AuthenticAMD-15-41", "amd64_k8_revf" },
		{ "AuthenticAMD-16-2", "amd64_fam10h_barcelona" },
		{ "AuthenticAMD-17-3", "amd64_fam11h_turion" },
		{ "AuthenticAMD-18-1", "amd64_fam12h_llano" },
		{ "AuthenticAMD-20-1", "amd64_fam14h_bobcat" },
		{ "AuthenticAMD-21-1", "amd64_fam15h_interlagos" },
		{ "AuthenticAMD-22-0", "amd64_fam16h" },
		{ "AuthenticAMD-23-1", "amd64_fam17h_zen1" },
		{ "AuthenticAMD-23-31", "amd64_fam17h_zen2" },
		{ "AuthenticAMD-25-1", "amd64_fam19h_zen3" },
		{ "AuthenticAMD-25-11", "amd64_fam19h_zen4" },
	};
	CLEANUP(arena_deinit) struct arena arena = {};
	AUTO_VEC generic_event_list events = {};

#ifndef __x86_64__
	skip();
#endif
	generic_events_list(&arena, &events);
	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		struct x86_cpu cpu = cpu_of(models[i][0]);
		size_t checked = 0;

		setenv("LIBPFM_FORCE_PMU", models[i][1], true);
		assert_int_equal(pfm_initialize(), PFM_SUCCESS);
		vec_for_each(event, &events) {
			struct hw_code code = x86_event_code(&cpu, event->type, event->config);

			if (code.support != HW_SUPPORTED)
				continue;
			check_with_libpfm(models[i][1], code);
			assert_ok(raw_check(NULL, &cpu, code.config));
			checked++;
		}
		pfm_terminate();
		assert_true(checked >= 4);
	}
}

static void codes_differ_by_vendor_and_model(void **state)
{
	static const struct {
		const char *cpuid;
		const char *name;
		u64 config;
	} cases[] = {
		{ "GenuineIntel-6-8", "cycles", 0x79 },
		{ "GenuineIntel-6-8", "bus-cycles", 0x62 },
		{ "GenuineIntel-6-D", "branch-misses", 0xc5 },
		{ "GenuineIntel-6-8", "cache-references", 0xf2e },
		{ "genuineintel-6-8f-4", "bus-cycles", 0x13c },
		{ "GenuineIntel,6,26,5", "L1-dcache-loads", 0x10b },
		{ "GenuineIntel,6,38,1", "L1-dcache-loads", 0x2140 },
		{ "GenuineIntel-6-26", "L1-dcache-loads", 0x2140 },
		{ "AuthenticAMD-16-2", "branch-misses", 0xc3 },
		{ "AuthenticAMD-16-2", "L1-dcache-load-misses", 0x41 },
		{ "AuthenticAMD-25-1", "L1-dcache-load-misses", 0xc860 },
		{ "AuthenticAMD-26-2", "L1-dcache-load-misses", 0 },
		{ "GenuineIntel-6-55", "L1-dcache-loads", 0 },
		{ "GenuineIntel-15-4", "cycles", 0 },
		{ "0x00000000410fd0c0", "cycles", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(code_of(cpu_of(cases[i].cpuid), cases[i].name).config,
				 cases[i].config);
}

static void unsupported_differs_from_meaningless(void **state)
{
	struct x86_cpu core2 = cpu_of("GenuineIntel-6-F");

	assert_int_equal(code_of(core2, "LLC-prefetches").support, HW_UNSUPPORTED);
	assert_int_equal(code_of(core2, "node-loads").support, HW_MEANINGLESS);
	assert_int_equal(code_of(cpu_of("GenuineIntel-6-1A"), "node-loads").support, HW_SUPPORTED);
}

static void leaf_10_marks_events_absent(void **state)
{
	struct x86_cpu cpu = cpu_of("GenuineIntel-6-1A");

	assert_int_equal(x86_fixed_counter(&cpu, PERF_COUNT_HW_REF_CPU_CYCLES), 2);
	/* Version 3, six events listed, the third of them absent, and two fixed counters. */
	x86_cpu_apply_leaf10(&cpu, 0x06300403, 0x04, 0x602);
	assert_int_equal(code_of(cpu, "branches").support, HW_SUPPORTED);
	assert_int_equal(code_of(cpu, "bus-cycles").support, HW_ABSENT);
	assert_int_equal(code_of(cpu, "branch-misses").support, HW_ABSENT);
	assert_int_equal(code_of(cpu, "ref-cycles").support, HW_ABSENT);
	assert_int_equal(x86_fixed_counter(&cpu, PERF_COUNT_HW_INSTRUCTIONS), 0);
	assert_int_equal(x86_fixed_counter(&cpu, PERF_COUNT_HW_CPU_CYCLES), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_code_is_libpfm4s),
		cmocka_unit_test(codes_differ_by_vendor_and_model),
		cmocka_unit_test(unsupported_differs_from_meaningless),
		cmocka_unit_test(leaf_10_marks_events_absent),
	};

	unsetenv("PERF_CPUID");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
