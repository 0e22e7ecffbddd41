# The command lines of programs that run perf, and what each relies on in the result.
load helpers
load record
load reference

FRAME='^\s+[0-9a-f]+ .+ \(.+\)$'

teardown() {
	end_jobs
	[[ -z ${CGROUP-} ]] || wait_until rmdir "$CGROUP"
	common_teardown
}

# assert_stacks: standard input is samples, each a heading from column 1, frames and one blank line.
assert_stacks() {
	local shape

	shape=$(sed -E "/^#/d; s/$FRAME/f/; t; s/^[^ 	].*: *\$/h/; t; s/^\$/./" | tr -d '\n')
	[[ $shape =~ ^(hf+\.)+$ ]] || fail "not whole samples: ${shape:0:2000}"
}

# Debian's perf, if it is installed, prints the same. It finds no inlined frames in these stacks.
same_layout() {
	! "$REFERENCE" version &>/dev/null || agree --no-inline "$@"
}

# For same_layout: user code with frame pointers, whose stacks both print alike.
record_user_stacks() { "$PERF" record -q -e cpu-clock:u --call-graph fp "$@" "$SPLIT" 50; }

# A recording with branches, which this machine may not be able to make.
build_branches() {
	mkdata <<-'END'
		event cycles sample=ip,tid,time,period,branch_stack branch_type=8
		default pid=10 period=100
		comm name=demo exec
		mmap2 start=0x400000 size=0x1000 offset=0x2000 path=/no/demo major=8 minor=1 inode=7
		fork pid=20 ppid=10
		sample ip=0x400010 branches=0x400020/0x400030/1,0x400040/0x400050/2
		sample ip=0x400060 pid=20 branches=0x400070/0x400080/2
		build_id path=/no/demo id=00112233445566778899aabbccddeeff00112233
	END
}

@test "cargo flamegraph" {
	"$PERF" --help
	for compress in "" -z=3; do
		"$PERF" record -F 997 --call-graph dwarf,64000 -g $compress -o data "$SPINNERS" 1 200
		assert_whole data
		"$PERF" script --force -i data | assert_stacks
		assert_matches "$("$PERF" script --force --no-inline -i data)" '^\s+[0-9a-f]+ spin\+0x[0-9a-f]+ \(.*spinners\)$'
	done
}

@test "FlameGraph and inferno" {
	local fields=comm,pid,tid,cpu,time,event,ip,sym,dso,trace mount

	record_user_stacks --sample-cpu
	same_layout
	same_layout -F $fields
	need_root
	mount=$(findmnt -nfo TARGET -t cgroup -O perf_event || findmnt -nfo TARGET -t cgroup2)
	[[ $mount ]] && mkdir "$mount/perf-test-$$" || skip "needs a cgroup of its own"
	CGROUP=$mount/perf-test-$$
	start_spinner
	echo "$SPINNER" >"$CGROUP/cgroup.procs"
	"$PERF" record -a -g -F 997 -G "${CGROUP##*/}" sleep 0.3
	"$PERF" script | assert_stacks
	"$PERF" script --header | assert_stacks
	assert_matches "$("$PERF" script --header)" '^# cmdline : .* record -a -g'
	"$PERF" script -F $fields | assert_stacks
	assert_matches "$("$PERF" script -F $fields)" "^split +$SPINNER/$SPINNER +\[[0-9]+\] +[0-9.]+: +[a-z-]+"
}

@test "the Firefox Profiler" {
	record_user_stacks --sample-cpu
	same_layout -F +pid
	assert_matches "$("$PERF" script -F +pid)" '^split +[0-9]+/[0-9]+ +\[[0-9]{3}\] +[0-9]+\.[0-9]{6}: '
	mkdata <<-'END'
		event cycles sample=ip,tid,time,period,callchain
		mmap kernel pid=-1 start=0xf000 size=0x1000 path=[kernel.kallsyms]_text
		mmap kernel pid=-1 start=0xe000 size=0x1000 path=/lib/modules/ext4.ko
		sample pid=10 kernel ip=0xe010 chain=kernel,0xe010,0xf010
	END
	assert_matches "$("$PERF" script -F +pid | xargs)" 'e010 .*ext4\.ko\) f010 .*kallsyms'
}

@test "speedscope" {
	start_spinner
	"$PERF" record -a -F 999 -g -p "$SPINNER" sleep 0.3 >perf.data
	"$PERF" script -i perf.data | assert_stacks
	assert_equal "$("$PERF" script -i perf.data -F pid | squeeze | sort -u)" "$SPINNER"
}

@test "gprof2dot" {
	"$PERF" record -g "$SPLIT" 100
	"$PERF" script | assert_stacks
}

@test "hotspot" {
	local record=("$PERF" record -o data --call-graph "dwarf,8192" --aio -z --sample-cpu --mmap-pages 16M)

	run -0 "$PERF" record --help
	assert_contains "$output" --sample-cpu
	assert_contains "$output" --switch-events
	assert_contains "$("$PERF" version --build-options)" "zstd: [ on  ]"
	"${record[@]}" --switch-events --event cpu-clock,faults "$SPINNERS" 1 200
	assert_whole data
	rm data
	start_spinner
	first=$SPINNER
	start_spinner
	"${record[@]}" --all-cpus --pid "$first,$SPINNER" 3>&- &
	sampled_both() { (($("$PERF" script -i data -F pid 2>/dev/null | squeeze | sort -u | wc -l) == 2)); }
	wait_until sampled_both
	kill -TERM $!
	wait $! || (($? == 143))
	run -0 --separate-stderr "$PERF" script -i data -F pid
	assert_equal "${stderr?}" ""
	assert_equal "$(squeeze <<<"$output" | sort -nu | xargs)" "$(printf '%s\n' "$first" "$SPINNER" | sort -n | xargs)"
}

@test "BOLT" {
	build_branches
	script() { same_layout "$@" -f -i perf.data && "$PERF" script "$@" -f -i perf.data | squeeze; }
	assert_matches "$(script -F pid,ip,brstack)" '^10 400010 0x400020/0x400030/M/-/-/0/? 0x400040/0x400050/P/-/-/0/?$'
	assert_equal "$(script -F pid,event,ip)" $'10 cycles: 400010\n20 cycles: 400060'
	assert_contains "$(script --show-mmap-events --no-itrace)" \
		"PERF_RECORD_MMAP2 10/10: [0x400000(0x1000) @ 0x2000 08:01 7 0]: r-xp /no/demo"
	assert_contains "$(script --show-task-events --no-itrace)" "PERF_RECORD_COMM exec: demo:10/10"
	assert_contains "$(script --show-task-events --no-itrace)" "PERF_RECORD_FORK(20:20):(10:10)"
	assert_equal "$("$PERF" buildid-list -f -i perf.data)" "00112233445566778899aabbccddeeff00112233 /no/demo"
	run -1 --separate-stderr "$PERF" script -F pid,event,addr,ip -f -i perf.data
	assert_equal "$output" ""
	assert_contains "$stderr" "cannot print 'addr'"
}

@test "llvm-profgen" {
	build_branches
	same_layout --show-mmap-events -F ip,brstack -i perf.data --pid 10,30
	run -0 "$PERF" script --show-mmap-events -F ip,brstack -i perf.data --pid 10,30
	assert_matches "$output" '^PERF_RECORD_MMAP2 10/10: '
	assert_matches "$output" '^ +400010 0x400020/0x400030/'
	assert_lacks "$output" 400060
}

@test "JMH's perfasm" {
	"$PERF" record --freq 1000 --event cpu-clock:u,faults:u --output data "$SPLIT" 50
	same_layout --fields time,event,ip,sym,dso --input data
	run -0 "$PERF" script --fields time,event,ip,sym,dso --input data
	assert_contains "$output" " heavy ($SPLIT)"
	run -1 grep -Ev '^ *[0-9]+\.[0-9]{6}: +(cpu-clock|faults):u: +[0-9a-f]+ .+ \(.+\)$' <<<"$output"
}

@test "JMH's perfnorm" {
	perfnorm() {
		"$PERF" stat --log-fd 2 --field-separator , --event faults:u "$@" -I 100 "$WORKLOADS/counted" faults 1000
	}
	run -0 --separate-stderr perfnorm
	assert_matches "$stderr" '^ *[0-9]+\.[0-9]{9},[0-9]+,,faults:u,'
	run -0 --separate-stderr perfnorm --detailed --detailed --detailed
	assert_matches "$stderr" '^ *[0-9]+\.[0-9]{9},[0-9]+,,faults:u,'
	assert_matches "$stderr" '^ *[0-9]+\.[0-9]{9},[^,]+,,L1-dcache-prefetch-misses(:u)?,'
}

@test "rustc-perf" {
	events=instructions:u,cycles:u,task-clock,cpu-clock,faults,context-switches
	run -0 --separate-stderr "$PERF" stat -x';' -e "$events" --log-fd 1 true
	assert_equal "$(cut -d';' -f3 <<<"$output" | paste -sd, | sed s/:u//g)" "${events//:u/}"
	assert_equal "$stderr" ""
}

@test "JIT runtimes" {
	need_program node
	for clock in mono 1; do
		"$PERF" record -k $clock -o in node --perf-prof -e \
			'function hot(n) { let s = 0; while (n--) s += n % 7; return s } for (let i = 0; i < 2000; i++) hot(1e5)'
		"$PERF" inject --jit -i in -o out
		rm jit-*.dump
		assert_matches "$("$PERF" report -i out)" '\*hot'
	done
}

@test "CPython's tests" {
	run -0 --separate-stderr "$PERF" record --no-buildid --no-buildid-cache -g --call-graph=fp -o data "$SPLIT" 100
	run -1 grep -v '^\[ perf record: ' <<<"$stderr"
	run -0 --separate-stderr "$PERF" script -i data
	assert_equal "$stderr" ""
	assert_contains "$output" heavy
}
