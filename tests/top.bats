#!/usr/bin/env bats

load helpers
load terminal

start_split() {
	"$WORKLOADS/split" "${1:-60000}" 3>&- &
	BACKGROUND=$!
	eventually grep -qx split "/proc/$BACKGROUND/comm"
}

share_of() { awk -v name="$1" '$NF == name && $1 ~ /%$/ && /\[\.\]/ { share = $1 } END { print share }'; }

@test "text has the shares of a process, and ends with it" {
	start_split 700
	run -0 "$PERF" top -p "$BACKGROUND" -d 60
	assert_between "$(share_of heavy <<<"$output")" 60 85
	assert_between "$(share_of light <<<"$output")" 15 35
}

@test "stacks are whole, also once they have been carried over" {
	start_split
	run -0 "$PERF" top -g -p "$BACKGROUND" -d 0.2 --iterations 6
	assert_between "$(share_of main <<<"$output")" 90 100
	assert_between "$(share_of heavy <<<"$output")" 55 90
}

@test "an eighth of the samples fades at each update, and all with --zero" {
	start_split
	for option in --no-zero --zero; do
		kill -CONT "$BACKGROUND"
		"$PERF" top -p "$BACKGROUND" -d 0.1 -F 500 "$option" >"text$option" 3>&- &
		eventually grep -q heavy "text$option"
		kill -STOP "$BACKGROUND"
		# Enough updates for the last samples to arrive, and then some.
		eventually awk -v least=$(($(grep -c Quality "text$option") + 14)) \
			'/Quality/ { n++ } END { exit n < least }' "text$option"
		kill $!
		wait $! || true
	done
	kill -CONT "$BACKGROUND"
	read -r before after < <(awk '/^# Samples/ { a = b; b = $3 } END { print a, b }' text--no-zero)
	assert_between "$after" $((before * 7 / 8)) $((before * 7 / 8 + 1))
	assert_lacks "$(tail -n 12 text--zero)" heavy
}

@test "the browser follows a process, annotates it, and is restored" {
	start_split
	show "$PERF" top -p "$BACKGROUND" -d 0.2 -e cpu-clock,page-faults
	see "event 'cpu-clock[:u]*' \(1 of 2\).*Symbol\|[^|]* heavy"
	press Enter
	see 'heavy split [0-9]+ samples.*imul'
	press q f Tab
	see "event 'page-faults.*frozen"
	press q
	ends_with_status 0
	show "$PERF" top -p "$BACKGROUND" -d 0.2
	see heavy
	press C-c
	ends_with_status 130
}

@test "a process that has exited keeps its names in the browser" {
	start_split
	show "$PERF" top -p "$BACKGROUND" -d 0.1
	see heavy
	kill "$BACKGROUND"
	see 'the tasks have exited.*split split \[\.\] heavy'
	press C-c
	ends_with_status 130
}

@test "an ordinary user is told why the whole system is closed" {
	(($(</proc/sys/kernel/perf_event_paranoid) > 0)) || skip "needs perf_event_paranoid above 0"
	run -1 as_user "$PERF" top --iterations 1
	assert_contains "$output" perf_event_paranoid
}

@test "wrong options are refused" {
	run -129 "$PERF" top -d 0
	run -129 "$PERF" top -s srcline
	run -129 "$PERF" top --tui --iterations 1
}
