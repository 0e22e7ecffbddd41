#!/usr/bin/env bats
# Real recordings of the scheduler, against the kernel's own account.

load helpers

setup() {
	common_setup
	need_tracepoints
}

# compare RECORDER KIND...: "KIND RUN DELAY COUNT" as the kernel has them, and then as we do.
compare() {
	[[ -r /proc/self/schedstat ]] || skip "needs the kernel's schedstat"
	"$1" sched record -q -N -k monotonic -- "$WORKLOADS/contend" "${@:2}" >account
	"$PERF" sched latency -p --json --time ",$(awk '$1 == "until" { print $2 }' account)" >latency.json
	while read -r kind tid figures; do
		[[ $kind == until ]] || echo "$kind $figures $(jq -r --argjson tid "$tid" \
			'.tasks[] | select(.tid == $tid) | "\(.runtime_ns) \(.total_delay_ns) \(.count)"' latency.json)"
	done <account >compared
	cat compared
	assert_equal "$(wc -l <compared)" $(($# - 1))
}

@test "run time, delay and count on a busy CPU are the kernel's within 2%" {
	compare "$PERF" spinner spinner napper bursty
	while read -r _ run delay count our_run our_delay our_count; do
		assert_near "$our_run" "$run" 2
		assert_near "$our_delay" "$delay" 2
		assert_near "$our_count" "$count" 2
	done <compared
}

@test "on an idle CPU, run time and count are the kernel's within 2%" {
	compare "$PERF" napper
	read -r _ run _ count our_run _ our_count <compared
	assert_near "$our_run" "$run" 2
	assert_near "$our_count" "$count" 2
	assert_between "$our_count" 800 100000
}

@test "a recording by Debian's perf gives every nap" {
	need_reference
	compare "$REFERENCE" spinner napper
	read -r _ run _ count our_run _ our_count < <(grep napper compared)
	assert_near "$our_run" "$run" 2
	assert_near "$our_count" "$count" 2
}

@test "why blames the spinner for a napper's waits" {
	"$PERF" sched record -q -- "$WORKLOADS/contend" spinner napper >account
	"$PERF" sched why --comms napper --json >why.json
	assert_between "$(jq '[.tasks[0].blockers[] | select(.comm == "spinner").ns] | add' why.json)" 1 1e12
	assert_near "$(jq '.tasks[0] | ([.blockers[].ns] | add) + .own_cpu_idle_ns' why.json)" "$(jq '.tasks[0].total_delay_ns' why.json)" 0
	assert_equal "$(jq -r '.tasks[0].wakers | max_by(.count).comm' why.json)" "[interrupt]"
}

@test "nothing is lost under hundreds of busy tasks, and Debian's perf reads the result" {
	need_reference
	run -0 "$PERF" sched record -o perf.data -- "$REFERENCE" bench sched messaging -g 10 -l 100
	assert_lacks "$output" "ring buffers"
	assert_between "$("$PERF" sched latency --comms sched-messaging --json | jq '.tasks[0].threads')" 400 401
	assert_equal "$("$REFERENCE" sched script | wc -l)" "$("$PERF" sched script | wc -l)"
	assert_contains "$("$REFERENCE" sched latency 2>&1)" "sched-messaging:("
	assert_contains "$("$REFERENCE" sched timehist -s 2>&1)" "sched-messaging["
}

@test "timehist shows where a task went to sleep" {
	"$PERF" sched record -q -g -- sleep 0.05
	assert_matches "$("$PERF" sched timehist --comms sleep)" 'nanosleep <- '
	assert_lacks "$("$PERF" sched timehist --no-call-graph)" ' <- '
	assert_lacks "$("$PERF" sched timehist --max-stack 0)" ' <- '
}

@test "a recording of one task is refused with the way to make a whole one" {
	"$PERF" record -q -e sched:sched_switch -o command.data sleep 0.01
	"$PERF" record -q -e sched:sched_switch -o attached.data -p $$ sleep 0.01
	for data in command.data attached.data; do
		run -1 "$PERF" sched latency -i "$data"
		assert_contains "$output" "follows only some tasks"
	done
	run -129 "$PERF" sched record -p $$ true
	assert_contains "$output" "perf sched latency --pid"
}

@test "an ordinary user is told what recording the scheduler needs" {
	(($(</proc/sys/kernel/perf_event_paranoid) > 0)) || skip "needs perf_event_paranoid above 0"
	run -1 as_user "$PERF" sched record true
	assert_contains "$output" "root"
}
