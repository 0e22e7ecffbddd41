#!/usr/bin/env bats
# perf script beside Debian's, on recordings of real programs by Debian's.

load helpers

setup() {
	common_setup
	need_reference
	mkdir empty
}

record() { "$REFERENCE" record -q -N "$@" >/dev/null || skip "Debian's perf cannot record this here"; }

# Aliases give one address several right names, so these compare without symbols.
agree() {
	"$REFERENCE" script --symfs empty "$@" >theirs
	"$PERF" script --symfs empty "$@" >ours
	[[ -s theirs ]]
	diff theirs ours
}

@test "flat samples, with the fields that BOLT, JMH and the Firefox Profiler ask for" {
	record -e cpu-clock:u "$WORKLOADS/split" 100
	agree
	agree -F +pid --ns
	agree -F pid,event,ip -f
	agree --fields time,event,ip,sym,dso --input perf.data
	agree --show-mmap-events --no-itrace
	agree --show-task-events --no-itrace
	agree --show-mmap-events -F ip,brstack --pid "$("$PERF" script -F pid | head -1 | xargs)"
}

@test "stacks, with the options that flame graph tools pass" {
	record -e cpu-clock:u -g --user-callchains --sample-cpu "$WORKLOADS/split" 100
	agree --force --no-inline
	agree -F comm,pid,tid,cpu,time,event,ip,sym,dso,trace
	agree -G
	agree --max-stack 2 --deltatime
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
	record -e 'sched:*,kmem:*,timer:*,raw_syscalls:*' --switch-events sh -c 'sleep 0.01; true'
	agree --show-switch-events -F -comm
}
