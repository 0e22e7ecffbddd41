#!/usr/bin/env bats
# perf script beside Debian's, on recordings of real programs by Debian's.

load helpers

setup() {
	common_setup
	need_reference
}

record() { "$REFERENCE" record -q -N "$@" >/dev/null || skip "Debian's perf cannot record this here"; }

# We name more addresses than it does, and aliases have several right names.
without_symbols() { sed -E 's/^(.* [0-9a-f]+|\s*[0-9a-f]+) [^ ]+ (\([^ ]*\))$/\1 \2/'; }

agree() {
	"$REFERENCE" script "$@" | without_symbols >theirs
	"$PERF" script "$@" | without_symbols >ours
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
	# It looks for inlined functions only in stacks that it has unwound itself.
	agree --no-inline -F comm,pid,tid,cpu,time,event,ip,sym,dso,trace
	agree -G
	agree --no-inline --max-stack 2 --deltatime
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
