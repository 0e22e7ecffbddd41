#!/usr/bin/env bats
# Where a recording goes, what becomes of the previous one, and who else can read it.

load helpers
load record

@test "a recording is private, and the previous one becomes .old" {
	echo previous >perf.data
	(umask 0 && "$PERF" record echo hello >out)
	assert_equal "$(stat -c %a perf.data) $(<perf.data.old) $(<out)" "600 previous hello"
}

@test "an empty file is filled in place, and leaves .old alone" {
	install -m 644 /dev/null data
	echo older >data.old
	inode=$(stat -c %i data)
	"$PERF" record -o data true
	assert_equal "$(stat -c '%i %a' data) $(<data.old)" "$inode 600 older"
}

@test "a recording that fails to start changes nothing" {
	echo previous >data
	echo older >data.old
	run -127 "$PERF" record -o data ./missing
	assert_equal "$output" "perf: cannot run ./missing: No such file or directory"
	run -126 "$PERF" record -o data ./data
	run -1 "$WORKLOADS/deny_perf" "$PERF" record -o data touch ran
	run -1 "$PERF" record -o nowhere/data touch ran
	run -1 "$PERF" record -o . touch ran
	assert_equal "$(find . -type f | sort | xargs) $(<data) $(<data.old)" "./data ./data.old previous older"
}

@test "a pipe carries the recording, and the command's output goes to standard error" {
	"$PERF" record "${CLOCK[@]}" sh -c "echo hello; '$SPLIT' 50" 2>log | cat >data
	assert_equal "$(head -1 log)" hello
	assert_equal "$(samples - <data)" "$(claimed "$(<log)")"
	[[ ! -e perf.data ]]
}

@test "a pipe that closes ends the recording with an error" {
	"$PERF" record -o - "$SPLIT" 60000 2>log | head -c 1 >/dev/null
	assert_contains "$(<log)" "cannot write to -: Broken pipe"
}

@test "a device is written to and left as it is" {
	mknod -m 666 null c 1 3 && : >null || skip "needs to make a device"
	"$PERF" record -o null true
	assert_equal "$(ls -A) $(stat -c '%F %a' null)" "null character special file 666"
}

@test "a FIFO is written to and left as it is" {
	mkfifo fifo
	"$PERF" record -o fifo "$SPLIT" 50 3>&- &
	cat fifo >data
	wait $!
	has_samples data
	[[ -p fifo && ! -e fifo.old ]]
}

@test "a symbolic link is followed, and its target's contents are kept" {
	mkdir disk
	ln -s real disk/link
	"$PERF" record -o disk/link "$SPLIT" 50
	cp disk/real first
	"$PERF" record -o disk/link true
	cmp first disk/real.old
	[[ -L disk/link ]]
}

@test "another user's symbolic link is refused" {
	need_root
	echo precious >file
	as_user ln -s file link
	run -1 "$PERF" record -o link true
	assert_contains "$output" "another user's symbolic link"
	assert_equal "$(<file)" precious
}

@test "a killed recording has its samples, names and build-ids, compressed or not" {
	start_spinner
	for level in 0 1; do
		"$PERF" record "-z$level" -p "$SPINNER" -o "data$level" "${CLOCK[@]}" 3>&- &
		wait_until has_samples "data$level" 50
		kill -KILL $!
		wait $! || true
		run -0 --separate-stderr "$PERF" script -i "data$level" -F event,ip,sym
		assert_matches "$output" 'cpu-clock.* heavy'
		assert_contains "${stderr?}" Warning
		assert_contains "$("$PERF" buildid-list -i "data$level")" "[vdso]"
	done
}

@test "a file-size limit ends it with an error before the command's status" {
	echo previous >data
	run -1 prlimit --fsize=20000 "$PERF" record -o data -e cpu-clock "$SPLIT" 60000
	assert_contains "$output" "cannot write to data: File too large"
	has_samples data 100
	assert_equal "$(<data.old)" previous
}

@test "a full disk ends it with an error, a readable file and the previous one intact" {
	need_root
	mkdir disk
	unshare -m mount -t tmpfs none disk || skip "needs a mount namespace"
	run -0 unshare -m sh -c "mount -t tmpfs -o size=32k none disk; echo previous >disk/data
		'$PERF' record -o disk/data -e cpu-clock '$SPLIT' 60000; echo status \$?; cp disk/* ."
	assert_contains "$output" $'No space left on device\nstatus 1'
	has_samples data 100
	assert_equal "$(<data.old)" previous
}

# agree OPTION...: Debian's perf finds as many samples as we claim, in a file and in a pipe.
agree() {
	"$PERF" record -o data "$@" 2>log
	assert_equal "$("$REFERENCE" script -G -F tid -i data | wc -l)" "$(claimed "$(<log)")"
	"$PERF" record -o - "$@" 2>log >piped
	assert_equal "$("$REFERENCE" script -G -F tid -i - <piped | wc -l)" "$(claimed "$(<log)")"
	assert_equal "$("$REFERENCE" evlist -i data | squeeze)" "$("$PERF" evlist -i data | squeeze)"
}

@test "Debian's perf reads our files and pipes" {
	need_reference
	agree -e 'g{cpu-clock,faults}' -e task-clock -k mono "$SPLIT" 100
	agree -z --call-graph fp -F 20000 "$SPLIT" 400
	run -0 "$REFERENCE" report -i data --stdio --no-children -g none --sort sym
	assert_near "$(awk '/heavy/ { print $1 }' <<<"$output")" 75 20
	assert_lacks "$output" "out of order"
	assert_contains "$("$REFERENCE" buildid-list -i data)" "$SPLIT"
	assert_contains "$("$REFERENCE" report -i data --header-only)" "time of last sample"
}

@test "Debian's perf reads our tracepoints" {
	need_reference
	need_tracepoints
	agree -a -e 'sched:sched_switch,sched:sched_wak*,sched:sched_stat_runtime' sleep 0.1
	assert_contains "$("$REFERENCE" script -i - <piped)" "prev_comm=sleep"
	assert_contains "$("$REFERENCE" sched -i data timehist)" "sleep["
}
