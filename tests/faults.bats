#!/usr/bin/env bats
# Recording under limits, among tasks that come and go, and when it is killed or runs out of room.

load helpers
load record

# start_crowd THREADS: an ordinary user's process, whose threads each make 10 faults once "go" exists.
start_crowd() {
	rm -f go ready
	# shellcheck disable=SC2016
	as_user sh -c 'echo $$ >pid; exec "$0" "$1" go >ready' "$WORKLOADS/crowd" "$1" 3>&- &
	wait_until test -s ready
	CROWD=$(<pid)
}

# with_1024_files ARGUMENT...: perf, as an ordinary user who cannot raise that limit.
with_1024_files() { as_user prlimit --nofile=1024:1024 "$PERF" "$@"; }

# shellcheck disable=SC2016
RELEASE=(sh -c 'touch go; while grep -qs "^Threads:.\(..\|[2-9]\)" "/proc/$(cat pid)/status"; do sleep 0.05; done')

touches() { "$PERF" script -f -G -F ip,sym -i "$@" | grep -c ' touch$'; }

@test "record attaches to 2,000 threads with 1,024 open files, and ends with the last of them" {
	start_crowd 2000
	with_1024_files record -p "$CROWD" -e faults -c 1 -m 4M -o data sh -c 'touch go; exec sleep 600'
	assert_equal "$(touches data)" 20000
}

@test "stat counts 2,000 threads with 1,024 open files" {
	start_crowd 2000
	with_1024_files stat -p "$CROWD" -x, -o counts -e '{faults,minor-faults},task-clock' "${RELEASE[@]}"
	assert_between "$(awk -F, '$3 ~ /^minor-faults/ { print $1 }' counts)" 20000 26000
}

@test "--off-cpu finds 2,000 blocked threads with 1,024 open files" {
	start_crowd 2000
	with_1024_files record --off-cpu -p "$CROWD" -o data sh -c 'sleep 0.3; touch go; exec sleep 600'
	assert_equal "$("$PERF" script -f -G -F tid -i data | sort -u | wc -l)" 2001
}

@test "a pipe takes more counters than its header can list" {
	# Each thread has two counters on each CPU.
	threads=$((4200 / $(getconf _NPROCESSORS_ONLN) + 1))
	start_crowd "$threads"
	with_1024_files record -p "$CROWD" -e faults,cs:u -c 1 -m 4M -o - sh -c 'touch go; exec sleep 600' >data
	assert_equal "$(touches data)" $((10 * threads))
	need_reference
	assert_equal "$("$REFERENCE" script -F ip,sym -i - <data | grep -c ' touch$')" $((10 * threads))
}

@test "-D starts the counters of all 2,000 threads, and their losses are counted" {
	(($(uname -r | cut -d. -f1) >= 6)) || skip "needs Linux 6.0"
	start_crowd 2000
	# shellcheck disable=SC2016
	run -0 with_1024_files record -p "$CROWD" -e faults -c 1 -m 1 -D 1 -o data \
		sh -c 'sleep 1; kill -STOP $PPID; "$@"; kill -CONT $PPID' - "${RELEASE[@]}"
	lost=$(sed -n 's/^Warning: lost \([0-9]*\) records.*/\1/p' <<<"$output")
	# The threads' exits and other faults are among them.
	assert_between $((lost + $(touches data))) 20000 30000
	assert_matches "$("$PERF" report -f -i data --stdio 2>&1)" 'Lost Samples: [1-9]'
}

@test "threads that start and end while we attach are followed" {
	"$WORKLOADS/churn" 60000 3>&- &
	wait_until grep -qx started "/proc/$!/comm"
	"$PERF" record -p $! --switch-events -o data sleep 0.3
	assert_between "$("$PERF" script -i data --show-switch-events -F tid | awk '{ print $1 }' | sort -u | wc -l)" 51 100000
	"$PERF" stat -p $! -x, -o counts -e task-clock sleep 0.1
}

@test "a thread keeps the name that it was listed under, if its parent had gone by then" {
	mkdata <<-END
		event cycles
		comm pid=10 tid=12 name=worker time=0
		fork pid=10 tid=12 ppid=10 ptid=11 time=1s
		fork pid=10 tid=13 ppid=10 ptid=12 time=2s
		sample pid=10 tid=13 time=3s ip=0xa
	END
	assert_equal "$("$PERF" script -F comm | squeeze)" worker
}

@test "a target that exits while we attach gives a recording, or says that it has gone" {
	for ms in 1 3 6 10 20 40; do
		for command in record "record -g" stat; do
			"$WORKLOADS/churn" "$ms" 3>&- &
			# shellcheck disable=SC2086
			run timeout 60 "$PERF" $command -p $! -o data
			wait $!
			if ((status)); then
				assert_matches "$status $output" '^1 perf: (there is no process|.* have already exited)'
			elif [[ $command != stat ]]; then
				"$PERF" script -i data >/dev/null
			fi
		done
	done
}

@test "10,000 short processes each have their name and their code" {
	for chains in -T -g; do
		"$PERF" record "$chains" -e faults:u -c 20 -o data "$WORKLOADS/brood" 10000 2>log
		assert_lacks "$(<log)" Warning
		assert_equal "$("$PERF" script -i data --show-task-events | grep -c 'PERF_RECORD_COMM exec: true')" 10000
		assert_equal "$("$PERF" script -G -i data -F comm | squeeze | sort -u | xargs)" "brood true"
		assert_lacks "$("$PERF" report -i data --stdio --no-children -g none --sort dso)" unknown
	done
}

# killed_late ARGUMENT...: perf is killed when the command has been quiet for a second.
killed_late() {
	rm -f data pid
	# shellcheck disable=SC2016
	"$PERF" "$@" -o data sh -c 'until [ -e data ]; do sleep 0.1; done; sleep 0.3
		"$0" 30; sleep 1; kill -KILL $PPID; echo $$ >pid' "$SPLIT" 3>&- &
	wait $! || assert_equal $? 137
	wait_until test -s pid
	assert_matches "$("$PERF" script -i data --show-task-events)" 'split .*PERF_RECORD_EXIT'
}

@test "a kill loses nothing that is a second old, however little has happened since" {
	for option in -T -g -z --off-cpu; do
		killed_late record "$option" "${CLOCK[@]}"
		assert_contains "$("$PERF" report -i data --stdio)" heavy
	done
}

@test "the same for sched record" {
	need_tracepoints
	for option in -z0 -z; do
		killed_late sched record "$option"
		assert_contains "$("$PERF" sched latency -i data)" split
	done
}

@test "whenever the kill comes, the command runs to its end or never starts" {
	for option in -T -g --off-cpu; do
		for delay in 0.001 0.003 0.006 0.012 0.025 0.05 0.1; do
			# The pipe closes when no process is left.
			run -0 timeout 60 sh -c "timeout --foreground -s KILL $delay '$PERF' record -q -o data $option \
				sh -c 'echo start; sleep 0.1; echo end' 2>/dev/null | xargs"
			assert_matches "$output" '^(start end)?$'
		done
	done
}

# reread COMMAND...: each reading of the growing file works, and finds no fewer samples than the last.
reread() {
	local before=0 now round

	wait_until has_samples data
	for ((round = 0; round < 5; round++)); do
		"$PERF" "$@" -i data >/dev/null
		"$PERF" script -G -F tid -i data >lines
		now=$(wc -l <lines)
		((now >= before)) || fail "$now samples after $before" || return
		before=$now
		sleep 0.05
	done
	wait_until has_samples data $((before + 1))
}

@test "a recording can be read again and again while it grows" {
	start_spinner
	for option in -g -z; do
		rm -f data
		"$PERF" record "$option" -p "$SPINNER" -o data 3>&- &
		reread report --stdio
		kill -KILL $!
	done
}

@test "so can one of the scheduler" {
	need_tracepoints
	"$PERF" sched record -o data 3>&- &
	reread sched latency
}

@test "wherever the file-size limit strikes, it is an error and what was written can be read" {
	"$PERF" record -q -e faults:u -c 1 -o data "$SPLIT" 1
	size=$(stat -c %s data)
	for level in 0 1; do
		for ((limit = 100; limit < size + 500; limit += size / 25)); do
			echo previous >data
			rm -f data.old
			run prlimit --fsize="$limit" "$PERF" record "-z$level" -e faults:u -c 1 -o data "$SPLIT" 1
			((status == 0)) || assert_matches "$status $output" '^1 perf: .*cannot write to data: File too large'
			kept=$(find data* -size 9c)
			assert_equal "$(<"$kept") $(find . -name '.perf*')" "previous "
			[[ $kept == data ]] || "$PERF" script -i data >/dev/null
		done
	done
}

WRITERS=("inject --embed -o disk/out.html" "export --format folded -o disk/out.html"
	"export --format pprof -o disk/out.html" "flamegraph -o disk/out.html")

# write_each CAUSE WRAPPER...: each command fails for that cause, and leaves the previous output.
write_each() {
	local command

	"$PERF" record -q -g -e faults:u -c 1 -o data "$SPLIT" 1
	mkdir disk
	for command in "${WRITERS[@]}"; do
		run -0 "${@:2}" "'$PERF' $command -i data; echo status \$? \$(ls -A disk) \$(cat disk/*)"
		assert_contains "$output" "$1"$'\nstatus 1 out.html previous'
	done
}

@test "inject, export and flamegraph keep the previous output at a file-size limit" {
	limited() { prlimit --fsize=50 sh -c "echo previous >disk/out.html; $1"; }
	write_each "File too large" limited
}

@test "and on a full disk" {
	need_root
	unshare -m mount -t tmpfs none . || skip "needs a mount namespace"
	filled() { unshare -m sh -c "mount -t tmpfs -o nr_blocks=1 none disk; echo previous >disk/out.html; $1"; }
	write_each "No space left on device" filled
}

@test "a closed pipe ends every reader quietly" {
	"$PERF" record -q -g "${CLOCK[@]}" "$SPLIT" 50
	for command in report script evlist buildid-list annotate "diff --absolute perf.data perf.data" \
		"export --format folded -o -" "export --format pprof -o -" "flamegraph -o -"; do
		# shellcheck disable=SC2086
		run -0 python3 -c 'import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
print(subprocess.run(sys.argv[1:], stdout=writer).returncode)' "$PERF" $command
		assert_equal "$command: $output" "$command: -13"
	done
}
