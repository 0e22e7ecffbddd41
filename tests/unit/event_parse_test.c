#include "tests/unit/unit.h"
#include "util/event/event_name.h"
#include "util/event/event_parse.h"

#define AUTO_EVENTS CLEANUP(event_list_deinit) struct event_list

static void names_give_the_kernels_codes(void **state)
{
	static const struct {
		const char *typed;
		const char *name;
		u32 type;
		u64 config;
	} cases[] = {
		{ "CYCLES", "cycles", PERF_TYPE_HARDWARE, 0 },
		{ " branch-misses ", "branch-misses", PERF_TYPE_HARDWARE, 5 },
		{ "Faults", "faults", PERF_TYPE_SOFTWARE, 2 },
		{ "l1-DCACHE-load-misses", "L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000 },
		{ "LLC-stores", "LLC-stores", PERF_TYPE_HW_CACHE, 0x102 },
		{ "branch-load-misses", "branch-load-misses", PERF_TYPE_HW_CACHE, 0x10005 },
		{ "dtlb-miss", "dtlb-miss", PERF_TYPE_HW_CACHE, 0x10003 },
		{ "r1A8", "r1a8", PERF_TYPE_RAW, 0x1a8 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_EVENTS events = {};

		assert_ok(event_list_parse(&events, cases[i].typed));
		assert_int_equal(events.count, 1);
		assert_string_equal(events.items[0].name, cases[i].name);
		assert_int_equal(events.items[0].attr.type, cases[i].type);
		assert_int_equal(events.items[0].attr.config, cases[i].config);
	}
}

static void a_groups_modifiers_add_to_its_events(void **state)
{
	AUTO_EVENTS events = {};

	assert_ok(event_list_parse(&events, "cs, pair{cycles:kpp, instructions}:uD"));
	assert_int_equal(events.count, 3);

	const struct event *leader = &events.items[1];
	const struct event *member = &events.items[2];

	assert_false(events.items[0].attr.exclude_kernel);
	assert_string_equal(leader->group_name, "pair");
	assert_int_equal(leader->group_size, 2);
	assert_int_equal(member->group_position, 1);
	assert_int_equal(leader->attr.precise_ip, 2);
	assert_true(leader->attr.pinned && !member->attr.pinned);
	assert_false(leader->attr.exclude_kernel || leader->attr.exclude_user);
	assert_true(member->attr.exclude_kernel && !member->attr.exclude_user);
}

static void errors_point_at_the_place(void **state)
{
	static const char *const cases[][2] = {
		{ "cs,cyclez:u", "did you mean 'cycles'?\n  cs,cyclez:u\n     ^~~~~~" },
		{ "cycles:ux", "\n  cycles:ux\n          ^" },
		{ "{cs,faults", "expected ',' or '}'\n  {cs,faults\n            ^" },
		{ "cs,,faults", "expected an event\n  cs,,faults\n     ^" },
		{ "", "expected an event" },
		{ "{{cs}}", "expected an event" },
		{ "cs faults", "expected ',' or the end" },
		{ "cycles:", "expected a modifier" },
		{ "cycles:pppp", "highest precision" },
		{ "iTLB-stores", "unknown event" },
		{ "r10000000000000000", "unknown event" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_EVENTS events = {};

		assert_fails(event_list_parse(&events, cases[i][0]), cases[i][1]);
	}
}

static void an_attr_is_named_as_it_is_typed(void **state)
{
	static const char *const names[] = { "cycles", "cpu-clock", "node-prefetch-misses",
					     "instructions:kppH" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		AUTO_EVENTS events = {};

		assert_ok(event_list_parse(&events, names[i]));

		AUTO_FREE char *name = event_attr_name(&events.items[0].attr);

		assert_string_equal(name, names[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_give_the_kernels_codes),
		cmocka_unit_test(a_groups_modifiers_add_to_its_events),
		cmocka_unit_test(errors_point_at_the_place),
		cmocka_unit_test(an_attr_is_named_as_it_is_typed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
