#!/usr/bin/env bats
# perf script beside Debian's, on recordings of real programs by Debian's.

load helpers
load reference

setup() {
	common_setup
	need_reference
}

record() { "$REFERENCE" record -q -N "$@" >/dev/null || skip "Debian's perf cannot record this here"; }

@test "flat samples" {
	record -e cpu-clock:u "$WORKLOADS/split" 100
	agree
	agree -F +pid --ns
}

@test "stacks" {
	record -e cpu-clock:u -g --user-callchains --sample-cpu "$WORKLOADS/split" 100
	agree -G
	# It looks for inlined functions only in stacks that it has unwound itself.
	agree --no-inline --max-stack 2 --deltatime
	agree --no-inline --stop-bt b,a
}

@test "a program's own symbols and offsets" {
	record -e cpu-clock:u "$WORKLOADS/split" 100
	"$REFERENCE" script --dsos split >theirs
	assert_matches "$(<theirs)" '[a-z]\+0x[0-9a-f]+ \(.*/split\)$'
	"$PERF" script --dsos split | diff theirs -
}

@test "page faults with addresses and registers" {
	record -e page-faults:u -c 1 -d -W --user-regs --data-page-size "$WORKLOADS/split" 1
	agree -F comm,misc,addr,data_src,weight,ip,uregs,data_page_size
}

@test "tracepoints and context switches" {
	need_tracepoints
	record -e 'sched:sched_*,kmem:mm_page_*,raw_syscalls:*' --switch-events sh -c 'sleep 0.01; true'
	agree --show-switch-events -F -comm
}
