#!/usr/bin/env bats
# The smaller options of record: whom to sample, what a sample holds, and those without effect.

load helpers
load record

record() { "$PERF" record -o data "$@"; }

@test "-u samples a user's running processes, and no others" {
	need_root
	local uid=$((40000 + RANDOM % 20000))

	run -1 record -u "$uid" true
	assert_contains "$output" "has no processes"
	cp "$SPINNERS" "$TEST_DIR/copies/"
	setpriv --reuid "$uid" "$TEST_DIR/copies/spinners" 1 60000 3>&- &
	wait_until grep -qx spinners "/proc/$!/comm"
	record -g "${CLOCK[@]}" -u "$uid" "$SPLIT" 300
	assert_equal "$("$PERF" script -F pid -G -i data | sort -u | xargs)" $!
	assert_whole data
	run -1 record -u no-such-user true
	run -129 record -u root -p $! true
}

@test "fields are added to unwound samples, and Linux perf reads them" {
	need_root
	need_reference
	record -g "${CLOCK[@]}" -P -W --transaction --phys-data --data-page-size --code-page-size \
		--sample-identifier --all-cgroups -I "$SPINNERS" 1 100
	for field in PERIOD WEIGHT TRANSACTION PHYS_ADDR {DATA,CODE}_PAGE_SIZE IDENTIFIER CGROUP REGS_INTR; do
		assert_contains "$(attr data)" "$field"
	done
	assert_whole data
	assert_matches "$("$REFERENCE" script -F period,code_page_size -i data)" '^ +1000000 +4K'
	assert_matches "$("$REFERENCE" report --stdio --no-children -g none -s cgroup -i data)" '^ +100.00% +/'
}

@test "-P leaves a software event its period" {
	record -e faults -c 1 "$SPLIT" 1
	local all

	all=$(samples data)
	record -e faults -c 10 -P "$SPLIT" 1
	assert_between "$(samples data)" 1 $((all / 5))
}

@test "registers are chosen by name" {
	need_reference
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	record "${CLOCK[@]}" --all-user --intr-regs='ip, SP' --user-regs=ax "$SPLIT" 50
	run -0 "$REFERENCE" script -F ip,iregs,uregs -i data
	assert_matches "$output" '^ *([0-9a-f]+) .*SP:0x.* IP:0x\1 .*AX:0x'
	run -129 record '-I?' true
	assert_contains "$output" "available registers: AX BX CX DX SI DI BP SP IP FLAGS CS SS R8"
	run -129 record -g --user-regs true
	record --keep-stacks --user-regs=flags "${CLOCK[@]}" "$SPINNERS" 1 100
	assert_whole data
}

@test "-n records tasks but no samples" {
	record -n "$SPLIT" 50
	assert_equal "$(samples data)" 0
	assert_contains "$("$PERF" script --show-task-events -i data)" "exec: split"
}

@test "--per-thread leaves children out" {
	record --per-thread "${CLOCK[@]}" sh -c "$SPLIT 100; :"
	assert_lacks "$("$PERF" script -F comm -i data)" split
}

@test "--group makes one group" {
	record --group -e cpu-clock,task-clock -c 1000000 "$SPLIT" 100
	assert_matches "$("$PERF" evlist -g -i data)" '^\{cpu-clock(:u)?,task-clock(:u)?\}$'
	assert_between "$(samples data)" 140 260
}

@test "--exclude-perf drops the samples of all of perf's threads" {
	need_tracepoints
	record -a -e sched:sched_switch --exclude-perf sh -c "echo \$PPID >pid; sleep 0.3"
	"$PERF" script -F pid -i data | squeeze >pids
	[[ -s pids ]]
	run -1 grep -x "$(cat pid)" pids
}

@test "--synth chooses what is stored of a running process" {
	start_spinner
	for case in no:0:0 task:1:0 mmap:1:1 all:1:1; do
		record --synth "${case%%:*}" --all-user -p "$SPINNER" true
		run -0 "$PERF" script --show-task-events --show-mmap-events -i data
		assert_equal "$(grep -c 'COMM: split' <<<"$output"):$(grep -c 'MMAP2.*/split$' <<<"$output")" "${case#*:}"
	done
}

@test "--namespaces describes running and new tasks" {
	need_root
	need_reference
	local net

	net=$(printf '%#x' "$(stat -Lc %i /proc/self/ns/net)")
	start_spinner
	record --namespaces -p "$SPINNER" true
	assert_matches "$("$REFERENCE" script --show-namespace-events -i data)" "0/net: [0-9]+/$net"
	record --namespaces sh -c 'true & wait'
	assert_matches "$("$REFERENCE" script --show-namespace-events -i data)" "0/net: [0-9]+/$net"
}

@test "-r raises the draining thread, and not the command" {
	need_program chrt
	chrt -f 1 true || skip "needs real-time priorities"
	run -0 record -r 5 sh -c "chrt -p \$PPID; chrt -p \$\$"
	assert_matches "$(xargs -d '\n' <<<"$output")" 'SCHED_FIFO.*priority: 5 .*SCHED_OTHER'
	run -129 record -r 100 true
}

@test "--strict-freq fails and --dry-run stops before the command runs" {
	run -1 record --strict-freq -F 100000000 touch ran
	assert_contains "$output" perf_event_max_sample_rate
	run -0 record --dry-run -g touch ran
	run ! record --dry-run -e no-such-event touch ran
	assert_equal "$(ls)" ""
}

@test "options for Linux perf's internals are accepted, and missing ones refused by name" {
	record --affinity=cpu --mmap-flush 1M --threads --num-thread-synthesize 2 --no-buffering \
		--proc-map-timeout 1000 --timestamp-boundary --no-no-buildid "${CLOCK[@]}" "$SPLIT" 100
	assert_between "$(samples data)" 70 130
	for option in -s --stat -S --kcore --running-time --switch-output-event; do
		run -129 record "$option" true
		assert_contains "$output" "Linux perf's $option is not supported"
	done
}
