#!/usr/bin/env bats
# report --wall, --latency, --locks and --stalls, on built files.

load helpers
load report

FIELDS=identifier,ip,tid,time,cpu,period,callchain

# The records on standard input, with main at 0x1000, spin, nap, take and give after it.
recording() {
	names main spin nap take give
	{
		echo "event cpu-clock sample=$FIELDS flags=sample_id_all,context_switch"
		echo "event offcpu-time type=1 config=10 sample=$FIELDS,addr,weight"
		echo "event offcpu-waker type=1 config=10 sample=$FIELDS,addr,weight"
		echo "default pid=10 cpu=0"
		echo "comm name=demo time=999ms"
		echo "mmap2 start=0x1000 size=0x1000 path=//anon time=999ms"
		sort -s -n -k1,1 | cut -d' ' -f2-
	} | mkdata
}

# These take a tid, then a start and an end in microseconds after the first second.
at() { echo "$1 ${*:2} time=$((1000000 + $1))us"; }
stack() { echo "ip=$1 chain=user,$1,0x1010"; }

# ran TID START END [FUNCTION [preempt]]: with a sample each millisecond.
ran() {
	local time

	at "$2" switch "tid=$1"
	for ((time = $2 + 1000; time <= $3; time += 1000)); do
		at "$time" sample "tid=$1" period=1000000 "$(stack "${4:-0x1110}")"
	done
	at "$3" switch out "${5-}" "tid=$1"
}

# waited TID START END KIND FUNCTION [FUTEX]
waited() {
	local -A kinds=([other]=0 [cpu]=1 [lock]=2 [io]=3 [sleep]=4 [condition]=5 [poll]=6 [join]=7)

	at "$3" sample event=offcpu-time "tid=$1" "period=$((($3 - $2) * 1000))" \
		"weight=${kinds[$4]}" "addr=${6:-0}" "$(stack "$5")"
}

thread() { at 0 comm "tid=$1" "name=$2"; }

thirds() {
	{
		thread 11 idler
		ran 10 0 30000
		waited 10 30000 60000 sleep 0x1210
		waited 10 60000 90000 lock 0x1310 0x5000
		waited 11 0 90000 condition 0x1210 0x6000
	} | recording
}

folded() { "$PERF" export --format folded --symfs root "$@"; }

@test "wall-clock time is in thirds, each under its own stack" {
	thirds
	assert_equal "$(folded --wall)" "\
demo;[lock];main;take 30000000
demo;[running];main;spin 30000000
demo;[sleep];main;nap 30000000"
	run report --wall
	assert_matches "$output" '^# +90.000 +33.33% +0.00% +33.33% +0.00% +33.33%  demo:10$'
	assert_contains "$output" "# 1 idle thread (0.09 s) left out"
	assert_matches "$output" '^ +100.00% +demo$'
	assert_contains "$output" "--33.33%--[sleep]"
	assert_equal "$(report --wall --json | jq -c '[.idle_threads, .threads[].lock_ns,
		(.events[0].rows[0] | .comm, (.callees as $all | $all[] | select(.self > 0) |
		.name, $all[$all[.parent].parent].total))] |
		map(tostring) | sort | join(" ")')" \
		'"1 30000000 30000000 30000000 30000000 demo nap spin take"'
	assert_equal "$(rows --wall -s sym -g none -S nap)" "33.33% 33.33% [.] nap"
	assert_contains "$("$PERF" flamegraph --wall --symfs root -o wall.svg && cat wall.svg)" \
		"[sleep] (30000000 ns, 33.33%)"
}

@test "idle threads can be kept, and a lone sleeper is not one" {
	thirds
	assert_contains "$(folded --wall --idle)" "idler;[condition];main;nap 90000000"
	assert_equal "$(folded --wall --tid 11)" "idler;[condition];main;nap 90000000"
	assert_equal "$(folded --wall -c idler)" "idler;[condition];main;nap 90000000"
	{
		ran 10 0 10000
		waited 20 0 10000 sleep 0x1210 | sed 's/$/ pid=20/'
		waited 30 0 10000 join 0x1210 | sed 's/$/ pid=30/'
	} | recording
	assert_equal "$(report --wall --json | jq -c '[.idle_threads, .threads[].tid]')" "[1,10,20]"
}

@test "a time range cuts runs and waits at its edges" {
	thirds
	assert_equal "$(folded --wall --time '1.025,1.04 1.035,1.045 1.08,')" "\
demo;[lock];main;take 10000000
demo;[running];main;spin 5000000
demo;[sleep];main;nap 15000000"
}

@test "time without a stack is labelled, and totals stay exact" {
	{
		at 0 switch
		at 1000 sample period=1000000 "$(stack 0x1110)"
		at 9000 sample period=1000000 "$(stack 0x1110)"
		at 9500 switch out
		at 10100 sample event=offcpu-time period=600000 ip=0x7ffffffffffffffe \
			chain=user,0x7ffffffffffffffe
	} | recording
	assert_equal "$(folded --wall)" "\
demo;[blocked];[stack not caught] 600000
demo;[running];[not sampled] 7500000
demo;[running];main;spin 2000000"
	assert_contains "$("$PERF" script --symfs root)" "[stack not caught]"
	assert_contains "$(report --locks)" "0.600 ms of brief waits were not caught"
	assert_contains "$(report --wall)" "Waits that make up 5.9% of wall-time have no stack"
}

@test "recordings merge by wall-clock time" {
	thirds
	assert_contains "$(folded --wall -i perf.data -i perf.data)" "demo;[lock];main;take 60000000"
	assert_contains "$(report --wall -i perf.data -i perf.data)" "2 idle threads (0.18 s)"
}

@test "latency weighs a serial step as much as it delays the end" {
	{
		ran 10 0 10000 0x1210
		ran 10 10001 20500
		ran 11 10002 20500
		ran 12 10003 20500
		ran 13 10004 20500
	} | recording
	assert_equal "$(rows -s sym --no-children -g none)" $'80.00% [.] spin\n20.00% [.] nap'
	assert_equal "$(rows --latency -s sym --no-children -g none | sort)" \
		$'50.00% [.] nap\n50.00% [.] spin'
	assert_equal "$(report --latency --json -s sym --no-children |
		jq -c '[.events[].rows[] | .symbol, .period]')" '["nap",10000000,"spin",10000000]'
}

@test "the JSON of a deep stack is not deeply nested" {
	at 0 sample ip=0x1110 "chain=user$(printf ',0x1110%.0s' {1..300}),0x1010" | recording
	assert_equal "$(report --json -s comm --no-children -g caller |
		jq -c '.events[0].rows[0].callees | [length, .[0].name, .[0].parent, .[-1].parent]')" \
		'[301,"main",null,299]'
}

two_locks() {
	local tid

	{
		for tid in {20..27}; do
			thread "$tid" idler
			waited "$tid" 0 90000 condition 0x1210 0x7000
		done
		ran 10 0 90000
		waited 11 0 1000 lock 0x1310 0x6000
		waited 11 2000 12000 lock 0x1310 0x5000
		waited 11 12000 17000 lock 0x1310 0x5000
		waited 12 20000 24000 lock 0x1210 0x5000
		waited 12 30000 80000 condition 0x1210 0x8000
		at 17000 sample event=offcpu-waker period=15000000 addr=0x5000 weight=11 "$(stack 0x1410)"
	} | recording
}

@test "the contended lock comes first, with its waiters and wakers" {
	two_locks
	assert_equal "$(rows --locks -g none)" "\
19.000 15.000 2 2 lock 0x5000 in demo:10
1.000 1.000 1 1 lock 0x6000 in demo:10
50.000 50.000 1 1 condition 0x8000 in demo:10"
	assert_contains "$(rows --locks)" "\
15.000 ms in 1 wait, ended by demo at
give
main"
	assert_equal "$(report --locks --json | jq -c '[.idle_threads,
		(.locks[0] | .total_ns, .waiters[].stack, .wakers[].stack)]')" \
		'[8,19000000,["take","main"],["nap","main"],["give","main"]]'
	assert_contains "$(rows --locks --idle)" "720.000 90.000 8 8 condition 0x7000"
}

@test "locks take the filters" {
	two_locks
	assert_equal "$(rows --locks -g none --tid 11 --time 1.010,)" \
		"7.000 7.000 1 1 lock 0x5000 in demo:10"
	assert_equal "$(rows --locks -g none -S nap --percent-limit 10)" \
		"50.000 50.000 1 1 condition 0x8000 in demo:10"
}

@test "a filter on code keeps the waits that it calls" {
	thirds
	assert_equal "$(rows --locks -g none -S main)" "30.000 30.000 1 1 lock 0x5000 in demo:10"
	assert_equal "$(rows --locks -g none -S spin)" ""
	assert_equal "$(report --stalls --json -S main | jq '.groups | length')" 3
	assert_equal "$(folded --wall -S main)" "$(folded --wall)"
	assert_equal "$(rows --wall -g none -S main)" "100.00% 0.00% demo"
}

@test "idle threads stay out of the whole under a filter" {
	thirds
	assert_equal "$(rows --wall -g none --tid 10)" "100.00% demo"
	assert_equal "$(rows --wall -g none -c demo)" "100.00% demo"
}

@test "locks say so when nothing tells who ended the waits" {
	thirds
	assert_contains "$(report --locks)" "No wakeups were recorded"
	two_locks
	[[ $(report --locks) != *"No wakeups"* ]]
}

@test "diff takes waits as time that does not scale with the machine" {
	thirds
	assert_equal "$("$PERF" diff --json --symfs root perf.data perf.data |
		jq -c '[.events[] | select(.event == "offcpu-time") | .unit, .absolute]')" '["ns",true]'
}

stalls() { report --json --stalls "$@" | jq -c '.groups[] | [.kind, .stack, [.stalls[].length_ns / 1e6]]'; }

@test "stalls are the long waits and runs, with repeats grouped" {
	{
		ran 10 0 2000 0x1310
		waited 10 2000 3000 io 0x1310
		ran 10 3000 23000
		waited 10 23000 35000 sleep 0x1210
		waited 10 35000 44000 sleep 0x1210
		# Losing the CPU for a moment does not end a run.
		ran 10 44000 52000 0x1110 preempt
		waited 10 52000 53000 cpu 0x1110
		ran 10 53000 60000 0x1110
		ran 10 60001 69000 0x1110 preempt
		waited 10 69000 80000 cpu 0x1110
		ran 10 80000 88000
	} | recording
	assert_equal "$(stalls 10ms)" '["running",["spin","main"],[20,16]]
["sleep",["nap","main"],[21]]
["waiting for CPU",["spin","main"],[11]]'
	assert_equal "$(stalls ' 20.5 MS')" '["running",["spin","main"],[27.999]]
["sleep",["nap","main"],[21]]'
	assert_equal "$(stalls --time 1.05,1.055)" '["running",["spin","main"],[16]]'
	assert_equal "$(stalls -S nap)" '["sleep",["nap","main"],[21]]'
	assert_equal "$(rows --stalls=20 --time ,1.05)" $'21.000 0.023000 1.023000 sleep demo:10\nnap\nmain'
}

@test "a run's stack is what most of its samples share" {
	{
		ran 10 0 5000 0x1110 preempt
		ran 10 5000 10000 0x1210 preempt
		ran 10 10000 15000 0x1310
	} | recording
	assert_equal "$(stalls)" '["running",["main"],[15]]'
}

@test "a very long run is judged by all its length" {
	{
		at 0 switch
		at 1 sample period=1000 repeat=9000 "$(stack 0x1210)" | sed 's/ time=.*//'
		at 2 sample period=1000 repeat=11000 "$(stack 0x1110)" | sed 's/ time=.*//'
		at 30000 switch out
	} | recording
	assert_equal "$(stalls)" '["running",["spin","main"],[30]]'
}

@test "threads that keep preempting each other have no long run" {
	local step

	for ((step = 0; step < 12000; step += 60)); do
		ran 10 "$step" $((step + 30)) 0x1110 preempt
	done | recording
	assert_equal "$(stalls)" ""
}

@test "a view says what to record, and refuses what it cannot obey" {
	local view

	echo "sample ip=0x1010" | build
	for view in --wall --locks --stalls --latency; do
		run -1 report "$view"
		assert_contains "$output" "perf record --off-cpu"
	done
	run ! report --wall --locks
	assert_contains "$output" "--wall cannot be used with --locks"
	run ! report --stalls -s sym
	assert_contains "$output" "--stalls cannot be used with --sort"
	run ! report --stalls 0
}
