# perf stat's scaling and derived figures, on the fake PMU.
load helpers
load pmu
load record
load stat

# The event's line, with single spaces and no :u.
line_of() { grep -E " $1(:u)? " <<<"$output" | sed s/:u// | squeeze; }

@test "IPC and miss rates come from the counts" {
	fake_intel
	export FAKE_PMU_COUNTS="0:0=2000000 0:1=5000000 0:4=800000 0:5=10000 3:0=4000 3:0x10000=100"
	run -0 with_pmu "$PERF" stat -d true
	assert_equal "$(line_of instructions)" "5000000 instructions # 2.50 insn per cycle"
	assert_equal "$(line_of branch-misses)" "10000 branch-misses # 1.25% of all branches"
	assert_equal "$(line_of L1-dcache-load-misses)" \
		"100 L1-dcache-load-misses # 2.50% of all L1-dcache accesses"
}

@test "GHz and rates are over the CPU time" {
	fake_intel
	FAKE_PMU_COUNTS="0:*=300000000" run -0 with_pmu csv -e task-clock,cycles,branches "$SPLIT" 100
	ms=$(column 1 <<<"${lines[0]}")
	assert_near "$(column 6 <<<"${lines[1]}")" "300 / $ms" 1
	assert_equal "$(column 7 <<<"${lines[1]}")" GHz
	assert_matches "${lines[2]}" ',[GM]/sec$'
}

@test "a ratio needs both events at the same levels" {
	need_root
	fake_intel
	run -0 with_pmu csv -e cycles:k,instructions:u true
	assert_lacks "$output" "insn per cycle"
}

@test "an event that took turns is scaled, and shows its share" {
	fake_intel
	export FAKE_PMU_COUNTS="0:*=8000" FAKE_PMU_SHARES="0:0=25 0:1=0"
	assert_equal "$(with_pmu csv -e cycles,instructions,branches true | column 1,5)" \
		"8000,25.00 <not counted>,0.00 8000,100.00"
	assert_equal "$(with_pmu count cycles --no-scale true)" 2000
	run -0 with_pmu "$PERF" stat -e cycles true
	assert_equal "$(line_of cycles)" "8000 cycles (25.00%)"
}

@test "a task's time on the other kind of core is not scaled for" {
	fake_hybrid
	export FAKE_PMU_COUNTS="0:*=8000"
	export FAKE_PMU_SHARES="0:0x400000000=75 0:0x6c00000000=25"
	assert_equal "$(with_pmu count cycles true)" "6000 2000"
	export FAKE_PMU_SHARES="0:0x400000000=40 0:0x6c00000000=10"
	assert_equal "$(with_pmu count cycles true)" "6400 1600"
}

@test "a package's counter is read once, in its own unit" {
	need_root
	fake_power
	assert_equal "$(FAKE_PMU_COUNTS="120:2=10" with_pmu csv -e power/energy-pkg/ true |
		column 1-3)" "2.50,Joules,power/energy-pkg/"
}

@test "text names a raw code, and CSV keeps it as typed" {
	fake_intel
	run -0 with_pmu "$PERF" stat -e r00c5:u true
	assert_contains "$output" "r00c5:u (branch-misses)"
	assert_equal "$(with_pmu csv -e r00c5:u true | column 3)" r00c5:u
}

@test "a real PMU counts at least the instructions of a known loop" {
	need_pmu
	assert_between "$(count instructions:u "$COUNTED" spins 10000)" 30000000 200000000
}
