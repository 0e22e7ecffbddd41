# perf bench mem memcpy and memset.
load helpers
load bench
load pmu

need_x86() { [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"; }
ONE=(mem memcpy -f default)

@test "each routine that help lists is timed, in Linux perf's layout" {
	for benchmark in memcpy memset; do
		run -0 "$PERF" bench mem $benchmark -s 4KB -l 10
		assert_equal "${lines[0]}" "# Running 'mem/$benchmark' benchmark:"
		assert_matches "${lines[2]}" '^# (Copying|Setting) 4KB bytes \.\.\.$'
		assert_equal "$(awk -F"'" '/^# function/ { name = $2 } /^ +[0-9.]+ GB\/sec$/ { print name }' <<<"$output")" \
			"$("$PERF" bench mem $benchmark -f help | awk '$2 == "..." { print $1 }')"
	done
}

@test "the routines are those that the CPU has" {
	need_x86
	copies=$("$PERF" bench -f simple mem memcpy -f help | xargs)
	fills=$("$PERF" bench -f simple mem memset -f help | xargs)
	assert_contains "$copies" "default x86-64-unrolled x86-64-movsq x86-64-movsb"
	assert_contains "$fills" "default x86-64-unrolled x86-64-stosq x86-64-stosb"
	for pair in avx2:avx2-nt avx512f:avx512-nt clzero:clzero; do
		if grep -qw "${pair%:*}" /proc/cpuinfo; then
			assert_contains "$fills" "x86-64-${pair#*:}"
		else
			assert_lacks "$fills" "x86-64-${pair#*:}"
			assert_refused "this CPU cannot run" mem memset -f "x86-64-${pair#*:}"
		fi
	done
}

@test "sizes are taken as people type them" {
	for size in 2048 2048B 2k 2KB 2kb 2KiB 2kib " 2 KB " 0.001953125MB; do
		assert_equal "$(bench_json .size "${ONE[@]}" -l 1 -s "$size")" 2048
	done
}

@test "the earlier option names work, and -l with a unit is a size" {
	filter='[.size, (.functions[] | .function, .loops, .runs)]'
	assert_equal "$(bench_json "$filter" mem memcpy --length 3KB -r default -i 7)" '[3072,"default",7,1]'
	assert_equal "$(bench_json "$filter" mem memset -l 1MB --routine default --iterations 2)" '[1048576,"default",2,1]'
	assert_equal "$(bench_json "$filter" -r 3 "${ONE[@]}" -l 5 -l 64b)" '[64,"default",5,3]'
}

@test "without -l there are many runs and a spread" {
	run -0 "$PERF" bench "${ONE[@]}" -s 4KB
	assert_matches "$output" '^ +[0-9.]+ GB/sec  \( \+- [0-9.]+%, ([5-9]|[0-9]{2,}) runs of [0-9]+ \)$'
	assert_equal "$(bench_json '.functions[0].runs' --repeat 4 "${ONE[@]}")" 4
}

@test "the simple format has one number under each name" {
	run -0 "$PERF" bench --format simple "${ONE[@]}" -l 1
	assert_equal "${#lines[@]}" 2
	assert_matches "${lines[1]}" '^[0-9]+\.[0-9]{6}$'
}

@test "the speed accounts for no more time than the command took" {
	start=$EPOCHREALTIME
	speed=$(bench_json '.functions[0].bytes_per_second' "${ONE[@]}" -s 1MB -l 1000)
	assert_between "$(awk "BEGIN { printf \"%f\", 1000 * 2^20 / $speed }")" 0.0001 \
		"$(awk "BEGIN { print $EPOCHREALTIME - $start }")"
}

@test "--cycles divides the cycles counter by the bytes" {
	export FAKE_PMU_STEPS=0:0=20480
	run -0 with_pmu "$PERF" bench "${ONE[@]}" --cycles -s 4KB -l 10
	assert_matches "$output" '^ +0\.500000 cycles/byte$'
	assert_lacks "$output" TSC
	assert_contains "$(<attrs)" "type=0 config=0x0 "
	assert_equal "$(FAKE_PMU_SHARES=0:0=50 with_pmu "$PERF" bench -f simple "${ONE[@]}" -c -s 4KB -l 10 | tail -1)" 0.500000
}

@test "without a cycles counter, TSC cycles stand in and say so" {
	need_x86
	export FAKE_PMU_REFUSE='0:* 4:*'
	run -0 with_pmu "$PERF" bench "${ONE[@]}" --cycles
	assert_contains "$output" "# Counting TSC cycles"
	assert_matches "$output" '^ +[0-9.]+ cycles/byte \(TSC\) '
	read -r cycles _ < <(grep cycles/byte <<<"$output")
	read -r _ speed _ _ ghz _ < <(grep GHz <<<"$output")
	assert_near "$(awk "BEGIN { print $cycles * $speed * 2^30 / 1e9 }")" "$ghz" 1
	assert_between "$ghz" 0.5 7
	run -0 --separate-stderr with_pmu "$PERF" bench -f simple "${ONE[@]}" -c -l 1
	assert_contains "$stderr" "TSC cycles"
}

@test "TSC cycles also stand in for a counter that is forbidden or stuck" {
	need_x86
	assert_equal "$(FAKE_PMU_REFUSE='0:*=13 4:*=13' with_pmu bench_json .cycles_source "${ONE[@]}" -c -l 1)" tsc
	assert_equal "$(FAKE_PMU_COUNTS=0:0=0 with_pmu bench_json .cycles_source "${ONE[@]}" -c -l 1)" tsc
}

@test "a real cycles counter gives a plausible clock rate" {
	need_pmu
	assert_between "$(bench_json '.functions[0] | .cycles_per_byte * .bytes_per_second / 1e9' "${ONE[@]}" -c)" 0.2 7
}

@test "--sweep doubles the size and names the fastest routine" {
	assert_equal "$(bench_json '[.sweep[].size]' -r 1 mem memset --sweep -s 600 -l 100)" "[64,128,256,512,600]"
	assert_equal "$(jq '.[0].sweep | all(.best as $best | .functions | map(select(.only_zeroes | not)) |
		(map(.bytes_per_second) | max) == (.[] | select(.function == $best).bytes_per_second))' result.json)" true
}

@test "--sweep marks each cache and goes past the last" {
	[[ -r /sys/devices/system/cpu/cpu0/cache/index0/size ]] || skip "needs cache sizes in sysfs"
	run -0 "$PERF" bench "${ONE[@]}" --sweep -l 1
	assert_matches "$output" '^ +64B +[0-9.]+  default$'
	assert_equal "$(grep -c 'cache .* ends here' <<<"$output")" \
		"$(cat /sys/devices/system/cpu/cpu0/cache/index*/type | grep -vc Instruction)"
}

@test "bad sizes, counts and routines get one line" {
	assert_refused "at least 1 byte" mem memcpy -s 0
	assert_refused "at least 1 byte" mem memset -l 0MB
	assert_refused "is not a size" mem memcpy -s 1XB
	assert_refused "is not a size" mem memcpy -s -1
	assert_refused "at least 1" mem memcpy -l 0
	assert_refused "needs 2PB of memory, and only" mem memcpy -s 1024TB
	assert_refused "needs 16EB of memory" mem memcpy -s 18446744073709551000
	assert_refused "needs 1PB of memory" --format json mem memset --sweep -s 1024TB
	assert_refused "did you mean 'default'?" mem memcpy -f defualt
	assert_refused "'-f help' lists them" mem memset -f nonesuch
	assert_refused "unexpected argument '1MB'" mem memcpy 1MB
}

@test "two buffers must fit where one would" {
	assert_refused "is available" mem memcpy -s "$(awk '/^MemTotal/ { print int($2 * 0.6) }' /proc/meminfo)KB"
}
