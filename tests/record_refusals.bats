#!/usr/bin/env bats
# Each refusal names its own cause, and the smallest fix.

load helpers
load record

# refused STATUS TEXT OPTION...
refused() {
	run "-$1" "$PERF" record -o data "${@:3}" touch ran
	assert_contains "$output" "$2"
	[[ ! -e data && ! -e ran ]]
}

@test "mistakes on the command line" {
	refused 129 "unknown event 'cyclez'; did you mean 'cycles'?" -e cs,cyclez
	refused 129 "must be above 0" --call-graph dwarf,0
	refused 129 "is not dwarf[,SIZE]" --call-graph lbr,8
	refused 129 "--keep-stacks goes only with" --call-graph fp --keep-stacks
	refused 1 "cannot hold one copy of the stack" -g -m 32K
	refused 129 "either -F or -c" -F 99 -c 1000
	refused 129 "at least 1" -F 0
	refused 129 "did you mean 'mono'?" -k momo
	refused 129 "did you mean 'any_call'?" -j any_cal
	refused 129 "cs is not a tracepoint" -e cs --filter 'pid == 1'
	refused 129 "limit of 22" -z23
	refused 129 "one page to 4 GiB" -m 0
	refused 1 "there is no process 2147483647" -p 2147483647
	refused 1 "CPU 65535 is not online" -C 65535
}

@test "mistyped tracepoints and filters" {
	need_tracepoints
	refused 129 "did you mean 'sched:sched_switch'?" -e sched:sched_swich
	refused 1 "refuses the filter 'nothing == 1'" -e sched:sched_switch --filter 'nothing == 1'
}

@test "no PMU" {
	need_no_pmu
	refused 1 "no hardware counter" -e instructions
	refused 1 "no hardware counter" --call-graph lbr
	refused 1 "branch stacks need a hardware event" -e cpu-clock -b
}

@test "seccomp is not blamed on the paranoid level" {
	run -1 as_user "$WORKLOADS/deny_perf" "$PERF" record -o data true
	assert_contains "$output" seccomp
	assert_lacks "$output" paranoid
}

@test "the paranoid level is lowered no further than needed" {
	need_paranoid_2
	run -1 as_user "$PERF" record -o data -e cpu-clock:k true
	assert_matches "$output" 'sysctl kernel.perf_event_paranoid=1$'
	run -1 as_user "$PERF" record -o data -a true
	assert_matches "$output" 'sysctl kernel.perf_event_paranoid=0$'
}

@test "another user's process" {
	need_root
	start_spinner
	run -1 as_user "$PERF" record -o data -p "$SPINNER" true
	assert_contains "$output" "belongs to another user"
}

@test "unreadable tracefs" {
	need_tracepoints
	! as_user test -r /sys/kernel/tracing/events/header_page || skip "needs a closed tracefs"
	run -1 as_user "$PERF" record -o data -e sched:sched_switch true
	assert_contains "$output" "may not read tracefs"
}

@test "tracefs is mounted when it is missing" {
	need_tracepoints
	unshare -m umount /sys/kernel/tracing || skip "needs a mount namespace"
	unshare -m sh -c "umount -a -t tracefs; '$PERF' record -o data -e sched:sched_switch sleep 0.01"
	has_samples data
}

@test "the hard limit on open files" {
	run -1 prlimit --nofile=24 "$PERF" record -o data -e "{$(printf 'faults,%.0s' {1..30})cs}" true
	assert_contains "$output" "limit of 24 open files"
}

@test "rings shrink to the memory that may be locked" {
	need_paranoid_2
	run -0 as_user prlimit --memlock=65536 "$PERF" record -m 16M -o data "$SPLIT" 50
	assert_matches "$output" 'have [0-9]+ KiB each, not 16384 KiB.*ulimit -l'
	assert_between "$(claimed "$output")" 1 1000
}
