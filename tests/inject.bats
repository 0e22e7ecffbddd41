#!/usr/bin/env bats
# perf inject: what it adds, what it removes, and what it leaves alone.

load helpers
load record

@test "--embed unwinds and drops raw stacks, and stores the names" {
	cp "$SPINNERS" program
	SPINNERS_SECRET=terces-eht "$PERF" record --keep-stacks -o - ./program 1 200 >in
	before=$("$PERF" script -i in)
	(umask 0 && "$PERF" inject --embed -i in -o out)
	rm program
	assert_equal "$(stat -c %a out)" 600
	assert_whole out
	assert_equal "$("$PERF" script -i out)" "$before"
	run -1 grep -a the-secret out
}

@test "--embed takes Debian's files, compressed files and pipes, and Debian's perf reads the result" {
	need_reference
	need_root
	cp "$SPINNERS" program
	"$REFERENCE" record -N --call-graph dwarf -o file ./program 1 100
	"$REFERENCE" record -N --call-graph dwarf -z -o packed ./program 1 100
	"$REFERENCE" record -N --call-graph dwarf -o - ./program 1 100 | tee piped | "$PERF" inject --embed -o piped.out
	for name in file packed; do "$PERF" inject --embed -i $name -o $name.out; done
	for name in file packed piped; do
		assert_equal "$("$REFERENCE" script -G -F tid,time,ip -i $name.out)" "$("$REFERENCE" script -G -F tid,time,ip -i - <$name 2>/dev/null || "$REFERENCE" script -G -F tid,time,ip -i $name)"
	done
	described() { "$REFERENCE" report --header-only -I -i "$1" | grep -Ev 'captured on|offset|data size|# event :|missing'; }
	assert_equal "$(described file.out)" "$(described file)"
	assert_contains "$("$PERF" report --stats -i file.out)" THREAD_MAP
	rm program
	for name in file packed piped; do assert_whole $name.out; done
}

@test "tracepoints keep their formats, from a pipe too" {
	need_getppid
	"$PERF" record -e "$GETPPID" -e sched:sched_process_exec -o - "$WORKLOADS/ask_parent" 5 >in
	"$PERF" inject --embed -i - -o out <in
	assert_equal "$("$PERF" script -i out)" "$("$PERF" script -i in)"
}

@test "--redact leaves no command line, host name or home folder, and keeps the names" {
	mkdir -p home/alice "$HOME/tools"
	cp "$ROOT/tests/workloads/spinners.c" home/alice
	cc -O2 -g -pthread -fno-optimize-sibling-calls -o "$HOME/tools/program" "$PWD/home/alice/spinners.c"
	"$PERF" record --keep-stacks -o in env PASSWORD=hunter2 "$HOME/tools/program" 1 100
	shown() { "$PERF" script -i "$1" --header --show-mmap-events -F +srcline --full-source-path; "$PERF" buildid-list -i "$1"; }
	assert_contains "$(shown in)" alice
	rm -r "$HOME/tools" home
	"$PERF" inject --redact -i in -o out
	assert_contains "$(shown out)" '/~/tools/program'
	assert_contains "$(shown out)" '/~/spinners.c'
	for secret in hunter2 alice "$HOME"; do
		assert_lacks "$(shown out)" "$secret"
		run -1 grep -aF "$secret" out
	done
	assert_lacks "$(shown out)" hostname
	assert_contains "$(stacks out)" spin
}

@test "--redact reaches into the fields of tracepoints" {
	need_tracepoints
	mkdir -p home/alice
	cp /bin/true home/alice/program
	"$PERF" record -e sched:sched_process_exec -o in env "$PWD/home/alice/program"
	"$PERF" inject --redact -i in -o out
	assert_matches "$("$PERF" script -i out)" "filename=$PWD/~/+program"
	run -1 grep -a alice out
}

@test "the input is never replaced" {
	"$PERF" record -o data.old true
	cp data.old copy
	ln -s data.old link
	echo previous >data
	for name in data.old link data; do
		run -129 "$PERF" inject --embed -i data.old -o $name
		assert_contains "$output" "would replace the input"
	done
	# shellcheck disable=SC2094
	run -129 "$PERF" inject --embed -i - -o data.old <data.old
	cmp data.old copy
}

@test "a failure leaves the previous output as it was" {
	"$PERF" record -o in "$SPLIT" 100
	echo previous >out
	run -1 prlimit --fsize=3000 "$PERF" inject --embed -i in -o out
	assert_contains "$output" "File too large"
	run -1 "$PERF" inject --embed -i out -o in
	assert_equal "$(find . -type f | sort | xargs) $(<out)" "./in ./out previous"
}

@test "mistakes on the command line" {
	"$PERF" record -o perf.data true
	run -129 "$PERF" inject -o out
	assert_contains "$output" "--embed, --redact or --jit"
	run -129 "$PERF" inject --embed
	assert_contains "$output" "with -o"
	run -129 "$PERF" inject --embed -o -
	assert_contains "$output" "only a regular file"
}

@test "-b lists build-ids, in a file and in a pipe, and keeps raw stacks" {
	cp "$SPINNERS" program
	"$PERF" record --keep-stacks -o - ./program 1 100 >in
	before=$("$PERF" script -i in)
	"$PERF" inject -b <in -i - >piped
	"$PERF" inject --build-ids -i in -o file
	for name in piped file; do
		assert_equal "$("$PERF" script -i $name)" "$before"
		assert_contains "$(attr $name)" STACK_USER
		assert_contains "$("$PERF" buildid-list -i $name)" "$("$PERF" buildid-list -i program) $PWD/program"
	done
}

@test "-b reads the build-ids that Debian's pipes lack, and Debian's perf finds them" {
	need_reference
	need_root
	cp "$SPINNERS" program
	entry="$("$PERF" buildid-list -i program) $PWD/program"
	for compress in "" -z; do
		"$REFERENCE" record -N $compress -o - ./program 1 100 | tee in | "$PERF" inject -b >piped
		"$PERF" inject -b -i in -o file
		for name in piped file; do
			assert_contains "$("$PERF" buildid-list -i $name)" "$entry"
			assert_contains "$("$REFERENCE" buildid-list -i $name)" "$entry"
			assert_equal "$("$REFERENCE" script -F tid,time,ip,sym -i $name)" "$("$REFERENCE" script -F tid,time,ip,sym -i in)"
		done
	done
	before=$("$PERF" script -i in)
	rm program
	assert_equal "$("$PERF" script -i file)" "$before"
}
