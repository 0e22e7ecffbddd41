#!/usr/bin/env bats
# record --off-cpu, by sampled switches (as root) and through /proc (as an ordinary user).

load helpers
load record

WAITS=$WORKLOADS/waits

as_root() { "$@"; }

# each_way FUNCTION: calls it with $AS as root, if we are, and as an ordinary user.
each_way() {
	if is_root; then
		echo "as root"
		AS=as_root "$@"
		rm -f data*
	fi
	(($(paranoid) <= 2 && $(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0) < 2)) ||
		skip "needs an ordinary user who may read its own processes"
	echo "as an ordinary user"
	AS=as_user "$@"
}

record() { "$AS" "$PERF" record --off-cpu -o data "$@"; }

# Lines of: event, tid, nanoseconds, weight, and the functions from the innermost out.
samples_of_waits() {
	paste -d ' ' <("$PERF" report -f -i data -D | awk '
		/PERF_RECORD_SAMPLE/ { split($0, part, /[\/:] */); tid = part[4]; period = $(NF - 2) }
		/^... weight:/ { weight = $3 }
		/^ ... event: offcpu/ { print $3, tid, period, weight }') \
		<("$PERF" script -f -i data --no-inline -F event,ip,sym | awk -v RS= -F '\n' '/offcpu-/ {
			for (i = 2; i <= NF; i++) { split($i, word, " "); printf "%s ", word[2] }; print "" }')
}

KINDS=(other cpu lock io sleep condition poll join)

# waited KIND PATTERN: the milliseconds in waits of that kind whose stack matches.
waited() {
	local kind

	for kind in "${!KINDS[@]}"; do [[ ${KINDS[kind]} == "$1" ]] && break; done
	samples_of_waits | awk -v kind="$kind" -v pattern="$2" \
		'$1 == "offcpu-time" && $4 == kind && $0 ~ pattern { ns += $3 } END { print int(ns / 1e6) }'
}

has_waited() { (($(waited "$1" "$2" 2>/dev/null) >= $3)); }

# From each fork or switch out to the next switch in, a thread's waits abut, to the nanosecond.
assert_exact() {
	assert_equal "$("$PERF" script -f -i data -G --ns -F tid,time,event,period \
		--show-switch-events --show-task-events | awk '
		{ split($2, time, /[.:]/); base = base ? base : time[1]; now = (time[1] - base) * 1e9 + time[2] }
		/PERF_RECORD_FORK/ { split($3, ids, /[:)]/); off[ids[2]] = now }
		/PERF_RECORD_SWITCH.* OUT/ { off[$1] = now; running[$1] = 0 }
		$4 == "offcpu-time:" {
			if (running[$1] || ($1 in off && off[$1] != now - $3)) print "misplaced:", $0
			off[$1] = now; waits++
		}
		/PERF_RECORD_SWITCH.* IN/ {
			if ($1 in off && off[$1] != now) print "uncovered:", $0
			running[$1] = 1
		}
		END { if (!waits) print "no waits" }' | head)" ""
}

start_deadlock() {
	rm -f said
	"$AS" "$WAITS" deadlock >said 3>&- &
	wait_until grep -q stuck said
	STUCK=$(pgrep -P $! -x waits)
	sleep 0.1
}

thirds() {
	record "$1" thirds 300
	assert_between "$(waited sleep ' nap thirds main .*_start $')" 299 600
	assert_between "$(waited lock ' take_lock thirds main .*_start $')" 100 600
	assert_between "$(waited sleep ' holder start_thread ')" 899 1300
	assert_contains "$(stacks data)" "spin thirds main"
	assert_exact
	assert_lacks "$(attr data)" STACK_USER
}

@test "a sleep and a wait for a mutex come under their own stacks, with frame pointers" {
	each_way thirds "$WAITS"
}

built_thirds() {
	cc "$@" -g -pthread -D_GNU_SOURCE -o "$TEST_DIR/copies/built" "$ROOT/tests/workloads/waits.c"
	each_way thirds "$TEST_DIR/copies/built"
}

@test "the same at -O0" { built_thirds -O0; }
@test "the same at -O2" { built_thirds -O2 -fomit-frame-pointer -fno-optimize-sibling-calls; }

kinds() {
	local pair

	record "$WAITS" kinds 100
	for pair in lock:rwlock condition:condition condition:semaphore io:read poll:poll join:join \
		sleep:empty_poll join:wait; do
		echo "$pair"
		assert_between "$(waited "${pair%:*}" " in_${pair#*:} ")" 30 400
	done
	assert_exact
}

@test "each way of blocking has its kind" { each_way kinds; }

shell_waits() {
	record dash -c 'sleep 0.3 & wait'
	assert_between "$(waited join sigsuspend)" 200 2000
	assert_equal "$(waited sleep sigsuspend)" 0
}

@test "a shell that waits for a signal from its child is joining it" {
	need_program dash
	each_way shell_waits
}

@test "without the right to see wakeups, no event for wakers is declared" {
	need_paranoid_2
	AS=as_user record true
	assert_equal "$("$PERF" evlist -f -i data | tail -n +2)" offcpu-time
}

naps() {
	record "$WAITS" naps
	assert_between "$(samples_of_waits | awk '$4 == 4' | grep -c ' nap naps ')" 50 100
}

@test "waits of a few milliseconds are caught" { each_way naps; }

@test "with privilege, the thread that ends a wait for a lock is recorded, and no helper event" {
	need_tracepoints
	AS=as_root record "$WAITS" thirds 100
	assert_matches "$(samples_of_waits)" '^offcpu-waker .*pthread_mutex_unlock.* holder '
	assert_matches "$(samples_of_waits)" '^offcpu-time [0-9]+ [0-9]+ 1 .* nap '
	assert_equal "$("$PERF" evlist -i data | tail -n +2 | xargs)" "offcpu-time offcpu-waker"
	assert_lacks "$(samples_of_waits)" " __schedule "
}

@test "--user-callchains leaves the kernel out of waits too" {
	need_root
	AS=as_root record --user-callchains "$WAITS" thirds 50
	assert_between "$(waited sleep ' nap ')" 49 300
	assert_lacks "$(samples_of_waits)" do_nanosleep
}

attached() {
	start_deadlock
	record -p "$STUCK" sleep 0.5
	assert_between "$(waited lock ' take_lock deadlock main ')" 490 2000
	assert_between "$(waited lock ' rival ')" 490 2000
	record -t "$STUCK" sleep 0.2
	assert_between "$(waited lock ' take_lock ')" 190 2000
	assert_equal "$(waited lock ' rival ')" 0
	kill "$STUCK"
}

@test "-p and -t find threads that were blocked all along" { each_way attached; }

killed() {
	"$AS" "$PERF" record --off-cpu -o data "$WAITS" deadlock >said 3>&- &
	wait_until has_waited lock ' take_lock ' 900

	local recorder command

	recorder=$(pgrep -P $! -x perf)
	command=$(pgrep -P "$recorder")
	kill "-$1" "$recorder"
	wait $! || true
	kill "$command" 2>/dev/null || true
	has_waited lock ' rival ' 900
	assert_exact
}

@test "a deadlock shows when the recording is interrupted" { each_way killed INT; }
@test "a deadlock shows when the recorder is killed" { each_way killed KILL; }

restarted() {
	"$AS" sleep 30 3>&- &
	wait_until pgrep -P $! -x sleep

	local sleeper

	sleeper=$(pgrep -P $! -x sleep)
	wait_until grep -q nanosleep "/proc/$sleeper/wchan"
	kill -STOP "$sleeper"
	wait_until grep -q stopped "/proc/$sleeper/status"
	kill -CONT "$sleeper"
	sleep 0.1
	record -p "$sleeper" sleep 0.2
	kill "$sleeper"
	assert_between "$(waited sleep nanosleep)" 190 2000
}

@test "a sleep that goes on after a stop is still a sleep" { each_way restarted; }

@test "-G has the waits of one cgroup, old and new" {
	need_root
	mount=$(findmnt -nfo TARGET -t cgroup -O perf_event || findmnt -nfo TARGET -t cgroup2)
	group=perf-test-$$
	[[ $mount ]] && mkdir "$mount/$group" || skip "needs a cgroup of its own"
	AS=as_root start_deadlock
	echo "$STUCK" >"$mount/$group/cgroup.procs"
	AS=as_root run record -G "$group" sh -c \
		"'$WAITS' naps & sh -c 'echo \$\$ >$mount/$group/cgroup.procs; exec $WAITS thirds 200'; wait"
	kill "$STUCK"
	wait_until rmdir "$mount/$group"
	assert_equal "$status" 0
	assert_between "$(waited lock ' rival ')" 600 5000
	assert_between "$(waited sleep ' nap thirds ')" 199 500
	assert_equal "$(samples_of_waits | grep ^offcpu-time | cut -d ' ' -f 2 | sort -u | wc -l)" 4
}

piped() {
	"$AS" "$PERF" record --off-cpu -z -e task-clock,page-faults -o - "$WAITS" thirds 100 | cat >data
	assert_between "$(waited sleep ' nap ')" 99 400
	assert_contains "$("$PERF" script -i data -F event)" page-faults
	assert_exact
}

@test "it goes with other events, compression and a pipe" { each_way piped; }

delayed() {
	record -D 450 "$WAITS" thirds 300
	assert_between "$(waited sleep ' holder ')" 400 800
}

@test "-D cuts off the waits that began before it" { each_way delayed; }

flooded() {
	run record "$WAITS" flood
	assert_equal "$status" 0
	assert_equal "$(claimed "$output")" "$(samples data -f)"
	[[ $output != *"lost "* ]] || skip "the machine is too busy to keep every switch"
	assert_exact
}

@test "a flood of switches may cost stacks, but no time" { each_way flooded; }

among_floods() {
	record "$WAITS" server
	assert_between "$(waited sleep ' slow_sleep serve ')" 39 400
}

@test "a long wait among thousands of short ones has its stack" { each_way among_floods; }

@test "--all-waits gives short waits their stacks too, and needs privilege" {
	need_root
	need_paranoid_2
	AS=as_root record --all-waits "$WAITS" switcher
	assert_between "$(samples_of_waits | grep -c ' receive_byte echo ')" 4000 20000
	run -1 as_user "$PERF" record --all-waits -o other true
	assert_contains "$output" perf_event_paranoid=1
}

lossy() {
	"$AS" "$PERF" record --off-cpu -m 4 --call-graph dwarf,1024 -F 4000 -o data \
		sh -c "sleep 0.1; kill -STOP \$PPID; '$TEST_DIR/copies/split' 1500; kill -CONT \$PPID" \
		2>said
	assert_contains "$(<said)" "lost "
	# The spinner was switched out and in, unseen. Only the shell may have waited for long.
	assert_between "$("$PERF" script -f -i data -G --comms split -F event,period |
		awk '/offcpu-time/ && $1 > most { most = $1 } END { print int(most / 1e6) }')" 0 500
	rm said
}

@test "lost switches do not become a long wait" {
	cp "$SPLIT" "$TEST_DIR/copies/"
	each_way lossy
}

@test "a process that may not be read is named once, and its waits keep their length" {
	need_paranoid_2
	run as_user "$PERF" record --off-cpu -o data "$WAITS" private
	assert_equal "$status" 0
	assert_equal "$(grep -c 'have no stacks' <<<"$output")" 1
	assert_between "$(waited other .)" 390 5000
	assert_exact
}

read_by_reference() {
	record "$WAITS" thirds 100
	run "$REFERENCE" report -f -i data --stdio
	assert_contains "$output" "of event 'offcpu-time'"
	assert_contains "$output" take_lock
	assert_lacks "$output" Warning
	assert_equal "$("$REFERENCE" script -f -i data -G -F event,period | squeeze | grep offcpu | sort)" \
		"$("$PERF" script -f -i data -G -F event,period | squeeze | grep offcpu | sort)"
}

@test "Debian's perf reads the waits" {
	need_reference
	each_way read_by_reference
}

@test "--latency records switches and no waits" {
	"$PERF" record --latency -o data "$WAITS" thirds 10
	assert_contains "$("$PERF" script -i data --show-switch-events)" "PERF_RECORD_SWITCH OUT"
	assert_lacks "$("$PERF" evlist -i data)" offcpu
}

@test "options that cannot go with it are refused by name" {
	for option in --keep-stacks --kernel-callchains -C0; do
		run -129 "$PERF" record --off-cpu "$option" -o data true
		assert_contains "$output" "cannot be used with ${option%0}"
	done
}

ends_with_target() {
	"$AS" "$WAITS" thirds 300 3>&- &
	wait_until pgrep -P $! -x waits
	record -p "$(pgrep -P $! -x waits)"
	assert_between "$(waited sleep ' holder ')" 1 1300
	assert_exact
}

@test "-p ends when its process does" { each_way ends_with_target; }
