# perf list.
load helpers
load pmu

list() { with_pmu "$PERF" list "$@"; }

@test "categories choose the events" {
	fake_intel
	run -0 list sw
	assert_matches "$output" '^  page-faults OR faults +\[Software event\]$'
	assert_contains "$output" "[Page faults of all kinds]"
	assert_lacks "$output" Hardware
	assert_equal "$(list --no-desc hw | wc -l)" 10
	assert_matches "$(list HW cache)" '^  LLC-load-misses +\[Hardware cache event\]$'
}

@test "globs and parts of names match in any case, and options may follow them" {
	fake_intel
	assert_equal "$(list 'M??OR-*' --raw-dump 2>/dev/null)" "major-faults minor-faults"
	assert_equal "$(list --raw-dump Cpu-Migr 2>/dev/null)" cpu-migrations
}

@test "hardware events that would not open are left out" {
	sysfs_pmu software 1
	assert_equal "$(FAKE_PMU_REFUSE='0:*' list hw)" ""
	fake_intel 55
	assert_equal "$(FAKE_PMU_REFUSE='0:*' list --raw-dump hw)" \
		"branch-misses branches bus-cycles cache-misses cache-references cycles instructions ref-cycles"
}

@test "--details shows the codes of the CPU that PERF_CPUID names" {
	details() { PERF_CPUID=$1 FAKE_PMU_REFUSE='0:* 3:*' list --details hw cache; }
	sysfs_pmu software 1
	assert_matches "$(details GenuineIntel-6-8)" '^  bus-cycles .* raw=0x62$'
	assert_matches "$(details AuthenticAMD-25-1)" '^  branch-misses .* raw=0xc3$'
	run -0 details GenuineIntel-6-1A
	assert_matches "$output" '^  bus-cycles .* raw=0x13c$'
	assert_matches "$output" '^  LLC-loads .* raw=0x1b7 config1=0xff01$'
	assert_contains "$output" "UNHALTED_REFERENCE_CYCLES, on fixed counter 2"
	assert_contains "$output" "branch trace store at period 1"
	run -0 details GenuineIntel-6-17
	assert_matches "$output" '^  node-loads .* makes no sense on this CPU$'
	assert_matches "$output" '^  LLC-prefetches .* not supported on this CPU$'
}

@test "a malformed PERF_CPUID is an error" {
	PERF_CPUID=Intel-six run -1 list hw
	assert_contains "$output" "PERF_CPUID is 'Intel-six'"
}

@test "--json has a PMU's aliases with their scale and unit" {
	fake_intel
	fake_power
	assert_equal "$(list --json --unit power | jq -c .)" \
		'[{"Unit":"power","EventName":"power/energy-pkg/","ScaleUnit":"0.25Joules","EventType":"Kernel PMU event","Encoding":"power/event=0x02/"}]'
	assert_equal "$(list --json no-such-event 2>/dev/null | jq -c .)" "[]"
}

@test "every name that is listed can be recorded" {
	fake_intel
	export LIBPFM_FORCE_PMU=atom
	for name in $(list --raw-dump hw cache pmu) $(list --raw-dump pfm | cut -d' ' -f1-5); do
		with_pmu "$PERF" record -q -o /dev/null -e "$name:u" true
	done
}

@test "tracepoints are listed" {
	need_tracepoints
	assert_matches "$("$PERF" list tracepoint)" '^  sched:sched_switch +\[Tracepoint event\]$'
	assert_equal "$("$PERF" list --raw-dump 'sched:*_wakeup*' | cut -d' ' -f1)" sched:sched_wakeup
}
