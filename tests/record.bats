#!/usr/bin/env bats
# What perf record samples, and in which tasks.

load helpers
load record

@test "the closing line counts the samples, which follow the CPU time" {
	run -0 "$PERF" record -o data "${CLOCK[@]}" "$SPLIT" 300
	assert_matches "$output" '^\[ perf record: Captured and wrote 0\.[0-9]{3} MB data \([0-9]+ samples\) \]$'
	assert_equal "$(samples data)" "$(claimed "$output")"
	assert_near "$(samples data)" 300 30
	assert_near "$("$PERF" script -i data -F ip,sym | grep -c heavy)" 225 35
}

@test "-q says nothing" {
	run -0 "$PERF" record -q -o data "${CLOCK[@]}" true
	assert_equal "$output" ""
}

@test "a clock stands in for cycles, under its own name" {
	need_no_pmu
	run -0 "$PERF" record -q -o data true
	assert_equal "$output" ""
	assert_matches "$("$PERF" evlist -i data)" '^cpu-clock(:u)?$'
	run -0 "$PERF" record -e cycles:u -o data true
	assert_contains "$output" "cannot sample cycles:u, so cpu-clock:u stands in"
}

@test "an ordinary user gets user stacks" {
	need_paranoid_2
	as_user "$PERF" record -g -e cpu-clock -o data "$SPLIT" 100
	assert_equal "$("$PERF" evlist -f -i data)" cpu-clock:u
	assert_contains "$("$PERF" script -f -i data -F ip,sym | awk '{ print $2 }' | xargs)" "heavy b a main"
}

@test "--call-graph fp,N limits the depth, and a later -g keeps that" {
	"$PERF" record --call-graph fp,2 -g -e cpu-clock:u -o data "$SPLIT" 100
	frames=$("$PERF" script -i data -F ip,sym | awk '{ print $2 }' | xargs)
	assert_contains "$frames" "heavy b"
	assert_lacks "$frames" "heavy b a"
}

@test "children are followed through fork and exec, unless -i says not to" {
	"$PERF" record -o data "${CLOCK[@]}" sh -c "'$SPLIT' 100 & '$SPLIT' 100; wait"
	assert_equal "$("$PERF" script -i data -F pid,ip,sym | awk '/heavy/ { print $1 }' | sort -u | wc -l)" 2
	"$PERF" record -i -o data "${CLOCK[@]}" sh -c "'$SPLIT' 100; true"
	assert_equal "$(samples data --comms split)" 0
}

@test "-p and -t name the code of a running task, and -p overrides -a" {
	start_spinner
	for option in -p -t; do
		"$PERF" record -a "$option" "$SPINNER" -o data "${CLOCK[@]}" sleep 0.3
		assert_equal "$("$PERF" script -i data -F comm,pid | squeeze | sort -u)" "split $SPINNER"
		assert_contains "$("$PERF" script -i data -F ip,sym)" heavy
	done
	assert_contains "$("$PERF" buildid-list -i data)" "$SPLIT"
}

@test "-p ends when the process does" {
	sh -c 'until [ -s data ]; do sleep 0.05; done' 3>&- &
	run -0 timeout 20 "$PERF" record -p $! -o data
}

@test "threads that appear while we attach are counted once, beyond the soft limit on files" {
	need_getppid
	(($(ulimit -Hn) > 3200 * $(nproc --all))) || skip "needs a higher limit on open files"
	"$WORKLOADS/breeder" go >calls 3>&- &
	breeder=$!
	wait_until test -s calls
	(ulimit -Sn 64 && "$PERF" record -p "$breeder" -e "$GETPPID" -o data sh -c 'ulimit -Sn >limit; touch go; exec sleep 60')
	assert_equal "$(samples data)" "$(tail -1 calls)"
	assert_equal "$(<limit)" 64
}

@test "-a names tasks that were already running" {
	need_root
	start_spinner
	"$PERF" record -a -o data "${CLOCK[@]}" sleep 0.3
	assert_matches "$("$PERF" script -i data --pid "$SPINNER" -F comm,ip,sym)" 'split .* heavy'
}

@test "-C samples one CPU, and names code that was mapped on another" {
	need_root
	taskset -c 0 true && taskset -c 1 true || skip "needs CPUs 0 and 1"
	"$PERF" record -C 1 -o data "${CLOCK[@]}" taskset -c 0 sh -c \
		"'$SPLIT' 400 & sleep 0.1; taskset -pc 1 \$!; wait"
	assert_equal "$("$PERF" script -i data -F cpu | squeeze | sort -u)" "[001]"
	assert_contains "$("$PERF" script -i data -F ip,sym)" heavy
}

@test "-G samples one cgroup" {
	need_root
	root=$(findmnt -nfo TARGET -t cgroup -O perf_event || findmnt -nfo TARGET -t cgroup2)
	group=perf-test-$$
	[[ $root ]] && mkdir "$root/$group" || skip "needs a cgroup of its own"
	run "$PERF" record -G "$group" -o data "${CLOCK[@]}" sh -c \
		"'$SPLIT' 200 & sh -c 'echo \$\$ | tee pid >$root/$group/cgroup.procs; wait; exec $SPLIT 200'; wait"
	rmdir "$root/$group"
	assert_equal "$status" 0
	assert_equal "$("$PERF" script -i data --comms split -F pid | squeeze | sort -u)" "$(<pid)"
}

@test "-D leaves out the start but still has its maps" {
	"$PERF" record -D 60s -o data "${CLOCK[@]}" "$SPLIT" 50
	assert_equal "$(samples data)" 0
	"$PERF" record -D 100 -o data "${CLOCK[@]}" "$SPLIT" 500
	assert_contains "$("$PERF" script -i data -F ip,sym)" heavy
}

@test "tracepoints: every hit, every nth, globs in any case, and filters" {
	need_getppid
	"$PERF" record -e 'SysCalls:sys_*_GETPPID' -o data "$WORKLOADS/ask_parent" 500
	assert_equal "$("$PERF" script -i data -F event | squeeze | sort | uniq -c | squeeze)" \
		"500 $GETPPID:"$'\n'"500 syscalls:sys_exit_getppid:"
	"$PERF" record -e "$GETPPID" -c 10 -o data "$WORKLOADS/ask_parent" 5000
	assert_between "$(samples data)" 490 500
	"$PERF" record -e syscalls:sys_exit_getppid --filter 'ret < 0' -e "$GETPPID" -o data \
		"$WORKLOADS/ask_parent" 7
	assert_equal "$(samples data)" 7
}

@test "lost records are counted exactly, and said" {
	need_getppid
	(($(uname -r | cut -d. -f1) >= 6)) || skip "needs Linux 6.0"
	# shellcheck disable=SC2016
	run -0 "$PERF" record -m 1 -e "$GETPPID" -o data sh -c \
		'kill -STOP $PPID; "$0" 5000; kill -CONT $PPID' "$WORKLOADS/ask_parent"
	lost=$(sed -n 's/^Warning: lost \([0-9]*\) records.*/\1/p' <<<"$output")
	# The shell's own call, and records of names and maps, are among them.
	assert_between $((lost + $(claimed "$output"))) 5000 5020
	assert_between "$lost" 4000 5020
}

@test "no ring overflows at 20 kHz, even while the output is blocked" {
	"$PERF" record -e cpu-clock -F 20000 --call-graph fp -o - sh -c "'$SPLIT' 1500; touch ended" 2>log |
		{ wait_until test -e ended && cat >data; }
	assert_lacks "$(<log)" "were full"
	assert_equal "$(samples data)" "$(claimed "$(<log)")"
}

@test "options reach the attr" {
	"$PERF" record -e 'faults:u' -F 123 -d -k CLOCK_Monotonic_raw --sample-cpu --switch-events -o data sleep 0.01
	attr=$("$PERF" evlist -v -i data)
	for part in 'sample_freq }: 123,' '|ADDR|CPU|' 'clockid: 4' 'mmap_data: 1' 'build_id: 1'; do
		assert_contains "$attr" "$part"
	done
	assert_contains "$("$PERF" script --show-switch-events -i data)" "PERF_RECORD_SWITCH OUT"
}

@test "the command's exit code or signal is ours, after the file is finished" {
	run -42 "$PERF" record -o data sh -c 'exit 42'
	# shellcheck disable=SC2016
	run -138 "$PERF" record -o data sh -c 'kill -USR1 $$'
	run -0 --separate-stderr "$PERF" script -i data
	assert_equal "${stderr?}" ""
}

@test "SIGINT and SIGTERM finish the file, end the command, and are raised again" {
	for signal in INT TERM; do
		run "$PERF" record -o data sh -c "echo \$\$ >pid; kill -$signal \$PPID; exec sleep 60"
		assert_equal "$(kill -l "$status")" "$signal"
		assert_contains "$output" "Captured and wrote"
		run ! kill -0 "$(<pid)"
		run -0 --separate-stderr "$PERF" script -i data
		assert_equal "${stderr?}" ""
	done
}
