#!/usr/bin/env bats
# The views of `perf sched`, on one built story.

# shellcheck disable=SC2034 # The tables of sched.bash are set here and read there.
load helpers
load sched

# 1 sleeps, and is woken onto CPU 0 behind 2 and 3 while CPU 1 falls idle. Later an interrupt wakes
# it onto CPU 0 again, and it is moved to the idle CPU 1.
story() {
	NAME=([0]=swapper/0 [1]=victim [2]=hog [3]=hog)
	{
		echo "feature nrcpus u32:2 u32:2"
		events waking wakeup migrate_task
		echo "comm pid=2 tid=3 name=hog time=1ms"
		switch 1000 0 1 S 2
		switch 1001 1 0 R 4
		wake waking 1009 1 4 1 0
		wake wakeup 1010 0 2 1 0 common_flags=8
		switch 1016 0 2 R 3
		switch 1017 1 4 S 0
		switch 1020 0 3 S 1 pid=2 tid=3 | sed 's/ pid=3 / /'
		switch 1021 0 1 S 2
		wake waking 1030 0 2 1 0 common_flags=8
		wake wakeup 1030 0 2 1 0 common_flags=8
		migrate 1032 1 0 1 0 1 | sed s/t1/victim/
		switch 1033 1 0 R 1
		switch 1040 1 1 X 0
	} | mkdata
}

setup() {
	common_setup
	story
}

@test "latency has Linux perf's columns, then percentiles and the total" {
	assert_equal "$("$PERF" sched latency | grep -v -e --- | squeeze)" "\
Task | Runtime ms | Switches | Avg delay ms | Max delay ms | Max delay start | Max delay end | p50 delay ms | p99 delay ms | Total delay ms |
victim:1 | 8.000 ms | 2 | avg: 6.500 ms | max: 10.000 ms | max start: 1.010000 s | max end: 1.020000 s | p50: 3.000 ms | p99: 10.000 ms | total: 13.000 ms
hog:(2) | 20.000 ms | 1 | avg: 5.000 ms | max: 5.000 ms | max start: 1.016000 s | max end: 1.021000 s | p50: 5.000 ms | p99: 5.000 ms | total: 5.000 ms
t4:4 | 16.000 ms | 0 | avg: 0.000 ms | max: 0.000 ms | max start: 0.000000 s | max end: 0.000000 s | p50: 0.000 ms | p99: 0.000 ms | total: 0.000 ms
TOTAL: | 44.000 ms | 3 |"
	assert_matches "$("$PERF" sched latency --histogram)" '^ +8.192 - +16.384 \| +1 \| +33.33% \| #+$'
}

@test "latency sorts and filters" {
	assert_equal "$("$PERF" sched -i perf.data lat -s 'Runtime, max' --json | jq -r '.tasks[].comm' | xargs)" "hog t4 victim"
	assert_equal "$(figures -C 1)" "1 7 1 3,4 16 0 0,gaps 0"
	assert_equal "$(figures --time 1.018,1.025)" "1 1 1 10,2 0 1 5,3 2 0 0,gaps 0"
	assert_equal "$(figures --pid 2)" "2 16 1 5,3 4 0 0,gaps 0"
	assert_equal "$(figures --comms victim,t4)" "1 8 2 13,4 16 0 0,gaps 0"
	run -129 "$PERF" sched latency -s runtiem
	assert_contains "$output" "did you mean 'runtime'?"
	run -129 "$PERF" sched latnecy
	assert_contains "$output" "did you mean 'latency'?"
}

@test "why names who was in the way, who woke, and when another CPU was idle" {
	assert_equal "$("$PERF" sched why --comms victim | squeeze)" "\
victim:1 waited 13.000 ms in 2 waits, and ran for 8.000 ms
13.000 ms 100.00% after wakeups
0.000 ms 0.00% after preemptions
5.000 ms 38.46% while another CPU was idle
Its CPU was held by
8.000 ms 61.54% hog:2
4.000 ms 30.77% hog:3
1.000 ms 7.69% no task: it was waking from idle
It waited after being woken by
10.000 ms 76.92% t4:4, 1 time
3.000 ms 23.08% [interrupt], 1 time
Its longest waits
10.000 ms from 1.010000 for CPU 0, woken by t4:4; behind hog:2 (6.000 ms), hog:3 (4.000 ms)
3.000 ms from 1.030000 for CPU 1, woken by [interrupt]; behind hog:2 (2.000 ms)"
}

@test "why explains the worst tasks first, from a pipe too" {
	assert_equal "$("$PERF" sched why -i - --json < <(cat perf.data) |
		jq -c '.tasks[] | [.tid, (.blockers[] | [.comm, .tid, .ns / 1e6])]')" \
		$'[1,["hog",2,8],["hog",3,4]]\n[2,["hog",3,4],["victim",1,1]]'
	assert_equal "$("$PERF" sched why --top 1 --json | jq '.tasks | length')" 1
	assert_equal "$("$PERF" sched why --tid 77)" "No such task waited for a CPU."
}

@test "timehist shows each atom, with a preempted task's delay" {
	assert_equal "$("$PERF" sched timehist -wMn --state | tail -n +4 | squeeze)" "\
1.000000 [0000] victim[1] 0.000 0.000 0.000 S next: hog[2]
1.001000 [0001] <idle> 0.000 0.000 0.000 I next: t4[4]
1.009000 [0001] t4[4] awakened: victim[1]
1.016000 [0000] hog[2] 0.000 0.000 16.000 R next: hog[3/2]
1.017000 [0001] t4[4] 0.000 0.000 16.000 S next: <idle>
1.020000 [0000] hog[3/2] 0.000 0.000 4.000 S next: victim[1]
1.021000 [0000] victim[1] 20.000 10.000 1.000 S next: hog[2]
1.030000 [0000] hog[2] awakened: victim[1]
1.032000 [0001] <idle> migrated: victim[1] cpu 0 => 1
1.033000 [0001] <idle> 16.000 0.000 16.000 I next: victim[1]
1.040000 [0001] victim[1] 12.000 3.000 7.000 X next: <idle>"
	assert_equal "$("$PERF" sched timehist -V -t 1 -C 1 | tail -1)" \
		"       1.040000 [0001]   s  victim[1]                          12.000      3.000      7.000 "
	{
		events waking
		switch 10 0 1 R 2
		switch 14 0 2 R 1
		switch 15 0 1 R 2
	} | mkdata
	assert_equal "$("$PERF" sched timehist | tail -1 | squeeze)" "0.015000 [0000] victim[1] 4.000 4.000 1.000"
}

@test "timehist sums up tasks and idle CPUs" {
	assert_equal "$("$PERF" sched timehist -s | tail -n +6 | squeeze)" "\
hog[2] -1 1 16.000 16.000 16.000 16.000 0.00 0
t4[4] -1 1 16.000 16.000 16.000 16.000 0.00 0
hog[3/2] -1 1 4.000 4.000 4.000 4.000 0.00 0
Terminated tasks:
victim[1] -1 2 8.000 1.000 4.000 7.000 75.00 1
Idle stats:
CPU 0 idle for 0.000 msec ( 0.00%)
CPU 1 idle for 17.000 msec ( 42.50%)
Total number of unique tasks: 4
Total number of context switches: 5
Total run time (msec): 44.000
Total scheduling time (msec): 40.000 (x 2)"
	assert_equal "$("$PERF" sched timehist -S)" "$("$PERF" sched timehist; "$PERF" sched timehist -s)"
}

@test "map shows who is on each CPU" {
	assert_equal "$("$PERF" sched map | head -5 | sed 's/ $//')" "\
  *A0       1.000000 secs A0 => hog:2
   A0 *B0       1.001000 secs B0 => t4:4
  *C0  B0       1.016000 secs C0 => hog:3
   C0 *.        1.017000 secs
  *D0  .        1.020000 secs D0 => victim:1"
	assert_equal "$("$PERF" sched map --tid 4 | squeeze)" $'- *A0 1.001000 secs A0 => t4:4\n- *. 1.017000 secs'
}

@test "script is perf script" {
	assert_equal "$("$PERF" sched -i perf.data script --ns)" "$("$PERF" script --ns)"
}

@test "replay uses the CPU time that was recorded" {
	run -0 "$PERF" sched replay -r 2
	assert_contains "$output" "nr_wakeup_events:     1"
	assert_contains "$output" "recorded: 40.000 ms, cpu: 44.000 ms"
	assert_between "$(awk '$1 == "#2" { print $7 }' <<<"$output")" 44 1000
}

@test "replay does not sleep again through the time before a gap" {
	{
		events waking
		switch 1 0 2 S 0
		# Each wakeup but the first finds the task still waiting.
		for ms in {2..1001}; do wake waking "$ms" 0 0 1 0; done
	} | mkdata
	# Sleeping from the start each time would take 8 minutes.
	run -0 timeout 120 "$PERF" sched replay -r 1
	assert_contains "$output" "nr_sleep_events:      1000"
}

@test "the summary counts a stretch that outlasts --time" {
	assert_contains "$("$PERF" sched timehist -s --time 1.019,1.022 | squeeze)" "CPU 1 idle for 1.000 msec (100.00%)"
	assert_contains "$("$PERF" sched timehist -s --time ,1.016 | squeeze)" "t4[4] -1 1 15.000"
}

@test "why sums the blockers of a wait that spans many switches" {
	{
		events waking
		switch 1 0 1 R 2
		for ms in {3..900..3}; do
			switch "$ms" 0 2 R 3
			switch $((ms + 1)) 0 3 R 2
		done
		switch 903 0 2 R 1
	} | mkdata
	assert_equal "$("$PERF" sched why --tid 1 --json | jq -c '[.tasks[0].blockers[] | [.tid, .ns / 1e6]]')" "[[2,602],[3,300]]"
}

@test "odd options get an answer or a reason" {
	assert_equal "$("$PERF" sched latency -p -s tid --json | jq -c '[.tasks[].tid]')" "[4,3,2,1]"
	run -0 "$PERF" sched latency -C 99
	assert_contains "$output" "no task ran or waited"
	run -129 "$PERF" sched latency perf.data
	assert_contains "$output" "see 'perf help sched'"
	chmod a+r perf.data
	TMPDIR='' run -0 as_user "$PERF" sched why -f
	assert_contains "$output" "victim:1 waited"
}

@test "timehist -I shows the switches to and from idle, and whom the idle time followed" {
	assert_equal "$("$PERF" sched timehist -I | tail -n +4 | awk '{ print $1, $3, $6 }' | paste -sd,)" \
		"1.001000 <idle> 0.000,1.017000 t4[4] 16.000,1.033000 <idle> 16.000,1.040000 victim[1] 7.000"
	run -0 "$PERF" sched timehist -I -s
	assert_contains "$output" "Idle-time summary"
	assert_equal "$(grep '\[' <<<"$output" | squeeze)" "t4[4] -1 1 16.000 16.000 16.000 16.000 0.00 0"
	assert_matches "$output" 'CPU  1 idle for +17.000'
}

@test "map colours the tasks and CPUs that were named, and nothing else changes" {
	"$PERF" sched map --color-pids 1 --color-cpus 1 >colored
	assert_equal "$(sed $'s/\e\\[[0-9]*m//g' colored)" "$("$PERF" sched map)"
	assert_matches "$(tr '\033' E <colored)" '^  E\[34m\*[A-Z]0 E\[mE\[41m \.  E\[m +1.020000 secs .* victim:1'
	assert_equal "$("$PERF" sched map --color-pids 99)" "$("$PERF" sched map)"
}

@test "timehist -k names the kernel's frames" {
	cc -nostdlib -static -Wl,-e,_text -o image \
		-x assembler - <<<'.globl _text; _text: .skip 256; do_nanosleep: .skip 16'
	{
		events | sed '1s/$/ sample=ip,tid,time,cpu,period,raw,callchain/'
		echo "mmap kernel pid=-1 start=0xffffffff92000000 size=0x1000 offset=0xffffffff92000000 path=[kernel.kallsyms]_text"
		switch 1000 0 1 S 2 chain=kernel,0xffffffff92000104
	} | mkdata
	assert_matches "$("$PERF" sched timehist -k image)" 'victim\[1\] .* do_nanosleep$'
}

@test "-D shows the records" {
	assert_equal "$("$PERF" sched -D latency)" "$("$PERF" report -D)"
	assert_equal "$("$PERF" sched timehist -D)" "$("$PERF" report -D)"
	assert_equal "$("$PERF" sched -D script)" "$("$PERF" report -D)"
}
