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
