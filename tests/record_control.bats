#!/usr/bin/env bats
# record --control and -D.

load helpers
load record

# start [OPTION...]: records with a channel. The command is a shell that runs what `work` sends it.
start() {
	mkfifo ctl ack orders finished
	exec 5<>ctl 6<>ack 7<>orders 8<>finished
	"$PERF" "${RECORD[@]:-record}" --control "${CHANNEL:-fifo:ctl,ack}" -o data "$@" \
		sh -c "while read -r job <&7; do \$job; echo >&8; done" 2>log 3>&- &
	RECORDER=$!
}

# send FORMAT: waits for the ack.
send() {
	local answer

	printf "%b" "$1" >&5
	IFS= read -r -t 20 -d '' -u 6 answer
	[[ $answer == $'ack\n' ]] || fail "the answer to $1 is '$answer'"
}

work() { echo "$*" >&7 && read -r -t 20 -u 8; }
stop() { send 'stop\n' && wait "$RECORDER"; }
count() { "$PERF" script -F comm,event -i data | grep -Ec "$1" || true; }

@test "only what runs between enable and disable is sampled, with whole stacks" {
	start -D -1 -g "${CLOCK[@]}"
	work "$SPLIT" 100
	send 'enable\n'
	work "$SPINNERS" 1 100
	send 'disable\n'
	work "$SPLIT" 100
	send 'enable\n'
	work "$SPINNERS" 1 100
	stop
	assert_equal "$(count split)" 0
	assert_between "$(count spinners)" 150 260
	assert_whole data
	assert_equal "$(head -4 log | xargs)" "Events disabled Events enabled Events disabled Events enabled"
}

@test "commands end in a newline, a NUL, both or neither, and come over descriptors" {
	CHANNEL='fd:5, 6' start -D -1 "${CLOCK[@]}"
	for command in 'ping' 'ping\0' 'ping\n\0' ' PING\r\n' 'snapshot\n' 'evlist -F\n' 'dance\n'; do
		send "$command"
	done
	stop
	run ! read -r -t 0 -u 6
	assert_matches "$(cat log)" '^cpu-clock(:u)?: sample_period=1000000$'
	assert_contains "$(cat log)" "unknown control command 'dance'"
	assert_equal "$(samples data)" 0
}

@test "an event is turned on and off by its name" {
	start -D -1 -e cpu-clock,task-clock -c 1000000
	send 'enable task-clock\n'
	send 'enable nothing\n'
	work "$SPLIT" 100
	send 'enable\n'
	send 'disable task-clock\n'
	work "$SPINNERS" 1 100
	stop
	assert_equal "$(count 'split.*cpu-clock|spinners.*task-clock')" 0
	assert_between "$(count 'split.*task-clock')" 70 130
	assert_between "$(count 'spinners.*cpu-clock')" 70 130
	assert_contains "$(cat log)" "there is no event 'nothing' to enable"
}

@test "--off-cpu records one stretch, and no time outside it" {
	start -D -1 --off-cpu
	work sleep 2
	send 'enable\n'
	work sleep 0.2
	send 'disable\n'
	work sleep 2
	send 'enable\n'
	work "$SPLIT" 50
	stop
	assert_contains "$(cat log)" "this enable has no effect"
	assert_equal "$(count split)" 0
	assert_between "$("$PERF" script -F comm,event,period -G -i data |
		awk '/^ *sleep.*offcpu-time/ { ns += $2 } END { print int(ns / 1e6) }')" 195 1900
	assert_between "$("$PERF" report --wall --idle --stdio -i data |
		awk '$NF ~ /^sleep:/ { ms += $2 } END { print ms }')" 195 1900
}

@test "sched record takes commands" {
	need_tracepoints
	RECORD=(sched record)
	start -D -1
	work "$SPLIT" 20
	send 'enable\n'
	work "$SPINNERS" 1 20
	stop
	run -0 "$PERF" sched latency -i data
	assert_contains "$output" spinners
}

@test "a closed channel leaves the recording going" {
	run -0 "$PERF" record --control fd:0 "${CLOCK[@]}" -o data "$SPLIT" 100 </dev/null
	assert_between "$(samples data)" 70 130
}

@test "-D samples within its ranges, and stops after the last" {
	start_spinner
	run -0 "$PERF" record -D '0-200, 700-900' "${CLOCK[@]}" -p "$SPINNER" -o data sleep 60
	assert_between "$("$PERF" script -F time -i data | tr -d : |
		awk 'last && $1 - last > gap { gap = $1 - last } { last = $1 } END { print gap }')" 0.3 0.9
	assert_between "$(samples data)" 10 600
}

@test "a bad channel or time is refused before the command runs" {
	touch plain
	run -1 "$PERF" record --control fifo:plain touch ran
	assert_contains "$output" "plain is not a FIFO"
	run -1 "$PERF" record --control fifo:missing touch ran
	run -1 "$PERF" record --control fd:99 touch ran
	assert_contains "$output" "descriptor 99 is not open for reading"
	run -129 "$PERF" record --control ctl touch ran
	run -129 "$PERF" record -D 30-20 touch ran
	run -129 "$PERF" record -D -2 touch ran
	run -129 "$PERF" record --off-cpu -D 1-2,3-4 touch ran
	assert_equal "$(ls)" plain
}
