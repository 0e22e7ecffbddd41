#!/usr/bin/env bats
# The work atoms, on built files with exact answers.

# shellcheck disable=SC2034 # The tables of sched.bash are set here and read there.
load helpers
load sched

@test "a delay runs from the wakeup, or from the preemption" {
	{
		events waking
		switch 10 0 0 R 1
		wake waking 12 0 1 2 0
		switch 15 0 1 R 2
		switch 22 0 2 S 1
		switch 30 0 1 S 0
	} | mkdata
	assert_equal "$(figures)" "1 13 1 7,2 7 1 3,gaps 0"
	assert_equal "$("$PERF" sched latency -p --json | jq -c '.tasks[] |
		[.tid, .wakeup_delay_ns, .preemption_delay_ns, .max_delay_start_ns, .max_delay_end_ns]')" \
		$'[1,0,7000000,15000000,22000000]\n[2,3000000,0,12000000,15000000]'
}

@test "with both wakeup events, the delay starts at sched_wakeup" {
	for recorded in "waking wakeup:3" "wakeup:3" "waking:5"; do
		read -ra kinds <<<"${recorded%:*}"
		{
			events "${kinds[@]}"
			switch 5 0 2 S 0
			[[ $recorded != *waking* ]] || wake waking 10 1 1 2 0
			[[ $recorded != *wakeup* ]] || wake wakeup 12 0 0 2 0
			switch 15 0 0 R 2
		} | mkdata
		assert_equal "$(figures)" "2 0 1 ${recorded#*:},gaps 0"
	done
}

@test "an old kernel's failed wakeups and task states are read from its formats" {
	WAKEUP_FIELDS="'int prio' 'int success' 'int target_cpu'"
	STATE_FORMAT='REC->prev_state & 1023 ? __print_flags(REC->prev_state & 1023, "|", { 1, "S" }, { 2, "D" }, { 64, "x" }, { 128, "K" }, { 256, "W" }) : "R", REC->prev_state & 1024 ? "+" : ""'
	STATE=([R]=0 ['R+']=1024 [W]=256 [DK]=130 [x]=64)
	{
		echo "file big-endian"
		events wakeup
		switch 10 0 1 DK 2
		wake wakeup 11 0 2 1 0 success=0
		wake wakeup 14 0 2 1 0 success=1
		switch 15 0 2 R+ 1
		switch 20 0 1 x 2
		switch 21 0 2 W 0
	} | mkdata
	assert_equal "$(figures)" "1 5 1 1,2 6 1 5,gaps 0"
	assert_equal "$("$PERF" sched timehist --state | awk 'NR > 3 { print $NF }' | xargs)" "D|K R+ x W"
}

@test "sleeping, stopped, idle and dead tasks are not runnable" {
	{
		events waking
		at=10
		for state in S D T I Z; do
			switch $((at++)) 0 0 R "$at"
			switch $((at++)) 0 "$((at - 1))" "$state" 0
		done
	} | mkdata
	assert_equal "$("$PERF" sched timehist --state | awk '/t[0-9]/ && NR > 3 { print $NF }' | xargs)" "S D T I Z"
	assert_equal "$("$PERF" sched latency --json | jq '[.tasks[].count] | add')" 0
}

@test "run time is what the kernel charged, where it says" {
	{
		events waking stat_runtime
		switch 10 0 0 R 1
		charge 14 0 1 3
		charge 20 0 1 5
		switch 20 0 1 S 2
		switch 26 0 2 S 0
		charge 30 1 3 4
	} | mkdata
	assert_equal "$(figures)" "1 8 0 0,2 6 0 0,3 4 0 0,gaps 0"
}

@test "a wakeup that comes before its thread has left makes it wait from when it leaves" {
	for kind in waking wakeup; do
		{
			events "$kind"
			switch 10 0 0 R 1
			wake "$kind" 19 1 3 1 0
			switch 20 0 1 S 2
			switch 24 0 2 S 1
		} | mkdata
		assert_equal "$(figures --tid 1)" "1 10 1 4,gaps 0"
	done
}

@test "a wakeup of a running thread does not cut its next sleep short" {
	{
		events waking
		switch 10 0 0 R 1
		wake waking 12 1 3 1 0
		switch 20 0 1 S 0
		wake waking 500 1 3 1 0
		switch 502 0 0 R 1
	} | mkdata
	assert_equal "$(figures)" "1 10 1 2,gaps 0"
}

@test "a thread that is preempted on its way to sleep waits from the preemption" {
	{
		events waking
		switch 10 0 1 R+ 2
		wake waking 13 0 2 1 0
		switch 15 0 2 S 1
	} | mkdata
	assert_equal "$(figures --tid 1)" "1 0 1 5,gaps 0"
}

@test "tasks that ran or waited when recording began give neither delay nor gap" {
	{
		events waking stat_runtime
		wake waking 9 1 3 1 0
		charge 10 0 1 1
		switch 11 0 1 S 2
		switch 15 0 2 S 0
	} | mkdata
	assert_equal "$(figures)" "1 1 0 0,2 4 0 0,gaps 0"
}

@test "a new task waits from its first wakeup, and a reused tid is another task" {
	{
		events waking wakeup_new process_fork
		echo "sched:sched_process_fork time=9ms pid=1 parent_comm=t1 parent_pid=1 child_comm=t1 child_pid=2"
		wake wakeup_new 10 0 1 2 0
		switch 12 0 1 S 2
		switch 15 0 2 Z 0
		NAME[2]=second
		wake wakeup_new 20 1 3 2 0
		switch 25 0 0 R 2
		switch 26 0 2 S 0
		NAME[2]=third
		wake wakeup_new 30 1 3 2 0
		switch 37 0 0 R 2
	} | mkdata
	assert_equal "$(figures)" "2 0 1 7,2 1 1 5,2 3 1 2,gaps 0"
	assert_equal "$("$PERF" sched latency --json | jq -r '.tasks[].comm' | xargs)" "third second t2"
}

@test "a renamed thread is one task under its last name" {
	{
		events waking
		switch 10 0 1 R 2
		switch 12 0 2 R 1
		NAME[1]=$'new\033name'
		switch 13 0 1 R 2
		switch 16 0 2 S 1
	} | mkdata
	assert_equal "$("$PERF" sched latency --json | jq -c '.tasks[0] | [.comm, .count]')" '["new\\x1bname",2]'
}

@test "a missing switch-in and switch-out are a gap and not a delay" {
	{
		events waking
		switch 10 0 1 S 0
		wake waking 20 0 0 1 0
		wake waking 900 0 0 1 0
		switch 901 0 0 R 1
	} | mkdata
	assert_equal "$(figures)" "1 0 1 1,gaps 1"
	run -0 "$PERF" sched latency
	assert_contains "$output" "1 gap"
}

@test "run time that is charged to a waiting task shows that its switches are missing" {
	{
		events waking stat_runtime
		switch 10 0 1 R 2
		charge 500 0 1 4
		switch 900 0 2 S 1
	} | mkdata
	assert_equal "$(figures --tid 1)" "1 4 0 0,gaps 1"
}

@test "a missing wakeup, or a lone missing switch, is a gap" {
	{
		events waking
		switch 10 0 1 S 0
		switch 900 0 0 R 1
		switch 905 0 1 R 2
		switch 950 0 1 S 0
	} | mkdata
	assert_equal "$(figures)" "1 5 0 0,gaps 3"
}

@test "lost events end the waits for their CPU, and no others" {
	{
		events waking
		switch 10 0 1 R 2
		switch 11 1 3 R 4
		echo "lost time=50ms cpu=0 count=9"
		switch 60 1 4 S 3
		switch 70 0 2 R 1
		switch 72 0 1 S 2
	} | mkdata
	assert_equal "$(figures)" "1 2 0 0,2 0 1 2,3 0 1 49,4 49 0 0,gaps 2"
	run -0 "$PERF" sched latency
	assert_contains "$output" "9 events were lost"
}

@test "4,096 CPUs each have an idle task of their own, which is in no row" {
	{
		events waking
		awk 'BEGIN {
			for (cpu = 0; cpu < 4096; cpu++) {
				at = "cpu=" cpu " time="; tid = cpu + 1
				print "sched:sched_switch", at "1ms prev_pid=" tid, "prev_comm=w prev_state=1 next_pid=0"
				print "sched:sched_waking", at "2ms comm=w .pid=" tid, "target_cpu=" cpu
				print "sched:sched_switch", at "5ms prev_pid=0 next_comm=w next_pid=" tid
				print "sched:sched_switch", at "7ms prev_pid=" tid, "prev_comm=w prev_state=1 next_pid=0"
			}
		}'
	} | mkdata
	assert_equal "$("$PERF" sched latency --json | jq -c '[.gaps, (.tasks[] | .threads, .count, .total_delay_ns, .runtime_ns)]')" \
		"[0,4096,4096,12288000000,8192000000]"
	assert_equal "$("$PERF" sched why --tid 4096 --json | jq -c '.tasks[] | [.own_cpu_idle_ns, .other_cpu_idle_ns]')" "[3000000,3000000]"
	assert_equal "$("$PERF" sched timehist -s | grep -c 'idle for  *4.000')" 4096
	assert_equal "$("$PERF" sched map -C 4095 | wc -l)" 3
}

@test "percentiles are exact for few waits and within 2% for many" {
	for count in 100 3000; do
		{
			events waking
			awk -v count="$count" 'BEGIN {
				for (i = 1; i <= count; i++) {
					print "sched:sched_waking time=" i "s comm=t .pid=1"
					printf "sched:sched_switch time=%d.%06ds next_pid=1\n", i, (i * 7 % count + 1) * 10
					print "sched:sched_switch prev_pid=1 prev_state=1"
				}
			}'
		} | mkdata
		read -r p50 p99 in_ranges < <("$PERF" sched latency --json --histogram |
			jq -r '.tasks[0] | "\(.p50_delay_ns) \(.p99_delay_ns) \([.histogram[] | select(.from_ns < 512000).count] | add)"')
		assert_near "$p50" $((count * 5000)) $((count > 100 ? 2 : 0))
		assert_near "$p99" $((count * 9900)) $((count > 100 ? 2 : 0))
		assert_equal "$in_ranges" 51
	done
}

@test "a file without scheduler events, or of one task, says what is missing" {
	mkdata <<<$'event cycles\nsample ip=1'
	for view in latency why timehist map replay; do
		run -1 "$PERF" sched "$view"
		assert_contains "$output" "sched:sched_switch is missing); record with 'perf sched record"
	done
	{
		events waking
		for at in {1..20}; do switch "$at" 0 1 S 0; done
	} | mkdata
	run -1 "$PERF" sched latency
	assert_contains "$output" "follows only some tasks"
	{
		events
		switch 1 0 1 R 2
		switch 3 0 2 S 1
	} | mkdata
	run -0 "$PERF" sched latency
	assert_contains "$output" "neither sched:sched_waking nor sched:sched_wakeup"
	assert_matches "$output" 't1:1 .* avg: +2.000 ms'
}

@test "the recorder's untraced wakeups are neither gaps nor delays" {
	NAME[1]=perf
	{
		echo "feature cmdline u32:2 /usr/bin/perf sched"
		events waking
		switch 10 0 1 S 2
		switch 12 0 2 S 1
		switch 13 0 1 S 2
	} | mkdata
	assert_equal "$(figures)" "1 1 0 0,2 2 0 0,gaps 1"
}

@test "a sample whose fields claim nearly 4 GiB is damage" {
	{
		events waking
		switch 10 0 0 R 1
		switch 15 0 1 R 2
		NAME[2]=victim
		switch 22 0 2 S 1
		switch 30 0 1 S 0
	} | mkdata
	# The size comes before the 8 bytes of common fields.
	at=$(grep -abo victim perf.data | cut -d: -f1)
	printf '\xfc\xff\xff\xff' | dd of=perf.data bs=1 seek=$((at - 12)) conv=notrunc status=none
	assert_equal "$("$PERF" sched latency 2>&1 >/dev/null | head -1)" "$("$PERF" script 2>&1 >/dev/null)"
	assert_contains "$("$PERF" sched latency 2>&1)" damaged
}
