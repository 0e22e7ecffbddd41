#!/usr/bin/env bats
# perf export, on built recordings.

load helpers
load report
load sched

export_as() { "$PERF" export --symfs root --format "$@"; }

# Two threads of one name run main;a;b 7, main;a 5, main;a.cold 3 and main;b 4.
story() {
	names main a b a.cold
	build callchain <<-END
		comm tid=11 name=demo
		sample time=1s ip=0x1210 chain=user,0x1210,0x1110,0x1010 period=2 repeat=2
		sample time=2s ip=0x1220 chain=user,0x1220,0x1120,0x1020 period=3 tid=11
		sample time=3s ip=0x1210 chain=user,0x1210,0x1010 period=4
		sample time=4s ip=0x1110 chain=user,0x1110,0x1010 period=5
		sample time=5s ip=0x1310 chain=user,0x1310,0x1010 period=3
	END
}
FOLDED='demo;main;a 5
demo;main;a.cold 3
demo;main;a;b 7
demo;main;b 4'

two_events() {
	names main
	mkdata <<-END
		event cycles sample=identifier,ip,tid,time,period
		event instructions sample=identifier,ip,tid,time,period
		default pid=10
		comm name=demo
		mmap2 start=0x1000 size=0x1000 path=//anon
		sample ip=0x1010 period=3
		sample ip=0x1010 period=8 event=instructions
	END
}

merge() { awk '{ n = $NF; sub(/ [^ ]*$/, ""); sum[$0] += n } END { for (s in sum) print s, sum[s] }' | LC_ALL=C sort; }

# Each of these turns its format back into folded stacks.
fold_speedscope() {
	jq -r '.shared.frames as $frames | .profiles[] | . as $p | range(.samples | length) |
		"\($p.name | sub(" [0-9/]*$"; ""));\($p.samples[.] | map($frames[.].name) | join(";")) \($p.weights[.])"' |
		merge
}

fold_firefox() {
	jq -r '.threads[] | . as $t |
		def path: if . == null then $t.name else "\($t.stackTable.prefix[.] | path);\(
			$t.stringArray[$t.funcTable.name[$t.frameTable.func[$t.stackTable.frame[.]]]])" end;
		range(.samples.length) | "\($t.samples.stack[.] | path) \($t.samples.weight[.])"' | merge
}

fold_pprof() {
	go tool pprof -traces "$1" | awk '
		/^-----/ { if (stack) print comm stack, weight; stack = ""; started = 1; next }
		$1 == "comm:" { comm = $2 }
		!started || $1 ~ /:$/ { next }
		!stack { weight = $1 }
		{ stack = ";" $NF stack }' | merge
}

@test "folded stacks are merged, sorted and weighted by period" {
	story
	assert_equal "$(export_as folded)" "$FOLDED"
}

@test "filters and several inputs apply" {
	story
	assert_equal "$(export_as folded --tid 11)" "demo;main;a;b 3"
	assert_equal "$(export_as folded -S a)" "demo;main;a 5"
	assert_equal "$(export_as folded --time 2.5,3.5 -i perf.data -i perf.data)" "demo;main;b 8"
	assert_equal "$(export_as firefox -S b -i perf.data -i perf.data | fold_firefox)" $'demo;main;a;b 14\ndemo;main;b 8'
}

@test "speedscope has a profile for each thread" {
	story
	export_as speedscope -o out.json
	assert_equal "$(fold_speedscope <out.json)" "$FOLDED"
	assert_equal "$(jq -c '[.profiles[] | [.name, .endValue]]' out.json)" '[["demo 10/10",16],["demo 10/11",3]]'
}

speedscope_folder() { echo "$(dirname "$(realpath "$(command -v speedscope)")")/../dist/release"; }

@test "speedscope shows the same totals" {
	need_program speedscope
	need_program chromium
	story
	export_as speedscope --tid 10 -o out.json
	echo "speedscope.loadFileFromBase64('out.json', '$(base64 -w0 out.json)')" >load.js
	run -0 --separate-stderr timeout 120 chromium --headless --no-sandbox --enable-unsafe-swiftshader \
		--use-angle=swiftshader --user-data-dir="$HOME" --virtual-time-budget=8000 --dump-dom \
		"file://$(speedscope_folder)/index.html#localProfilePath=$PWD/load.js&view=sandwich"
	# Each row has a total, a self weight and a name.
	assert_contains "$(grep -o '<tr.*</tr>' <<<"$output" | sed 's/<[^>]*>/ /g; s/([0-9.<&lt;]*%)//g' | squeeze)" \
		"8 8 b 9 5 a 3 3 a.cold 16 0 main"
}

@test "speedscope's file follows its schema" {
	need_program speedscope
	python3 -c 'import jsonschema' || skip "needs Python's jsonschema"
	story
	export_as speedscope -o out.json
	python3 -m jsonschema -i out.json "$(speedscope_folder)/file-format-schema.json"
}

@test "firefox has whole tables, and samples in order of time" {
	story
	export_as firefox -o out.json
	assert_equal "$(fold_firefox <out.json)" "$FOLDED"
	assert_equal "$(jq -c '.threads[0].samples | [.time[] / 1000 | round], .weight' out.json)" $'[0,2,3,4]\n[4,4,5,3]'
	jq -e '[.threads[][] | objects | .["length"] as $n | .[] | arrays | length == $n] | all' out.json
}

@test "go tool pprof reads the same stacks" {
	need_program go
	story
	export_as pprof -o out.pb.gz
	assert_equal "$(fold_pprof out.pb.gz)" "$FOLDED"
	assert_contains "$(go tool pprof -top -tagfocus 'tid=^11$' out.pb.gz)" "accounting for 3, 15.79% of 19 total"
}

@test "pprof carries lines, inline frames, mappings and build-ids" {
	need_native
	need_program go
	"$PERF" record -q -g -e cpu-clock "$WORKLOADS/split" 200
	"$PERF" export --format pprof -o out.pb.gz
	run -0 go tool pprof -raw out.pb.gz
	assert_contains "$output" "samples/count cpu/nanoseconds"
	assert_matches "$output" " M=1 spin .*/split.c:2[56] "
	assert_matches "$output" "^ +heavy .*/split.c:33 "
	assert_matches "$output" "^1: .* $WORKLOADS/split $(build_id "$WORKLOADS/split")"
	assert_contains "$(go tool pprof -top -unit ns out.pb.gz)" \
		"of $("$PERF" export --format folded | awk '{ sum += $NF } END { print sum }')ns total"
}

@test "each event is kept apart" {
	two_events
	run -0 --separate-stderr export_as folded
	assert_equal "$output" "demo;main 3"
	# shellcheck disable=SC2154 # run sets it.
	assert_contains "$stderr" "instructions is left out"
	assert_equal "$(export_as folded -e instructions)" "demo;main 8"
	assert_equal "$(export_as speedscope | fold_speedscope)" $'demo [cycles];main 3\ndemo [instructions];main 8'
	run -1 export_as folded -e faults
	assert_contains "$output" "only of cycles, instructions"
	need_program go
	export_as pprof -o out.pb.gz
	assert_contains "$(go tool pprof -top out.pb.gz)" "of 3 total"
	assert_contains "$(go tool pprof -top -sample_index instructions out.pb.gz)" "of 8 total"
}

@test "awkward names stay text" {
	names $'a;"b\\</script>\e\xff'
	build <<-'END'
		comm name='x;"y'
		sample ip=0x1010
	END
	assert_equal "$(export_as folded)" 'x:"y;a:"b\</script>\x1b\xff 1'
	for format in speedscope firefox; do
		export_as $format -o out.json
		assert_lacks "$(<out.json)" '</script>'
		assert_equal "$(fold_$format <out.json)" 'x;"y;a;"b\</script>\x1b\xff 1'
	done
}

@test "files are private, and a failure leaves the old one" {
	story
	export_as folded -o out
	assert_equal "$(stat -c %a out)" 600
	run -1 export_as trace -o out
	assert_equal "$(<out)" "$FOLDED"
	run -1 export_as folded -o /dev/full
	run -129 export_as svg
	run -129 "$PERF" export
}

@test "the input is never replaced" {
	story
	cp perf.data kept
	run -129 export_as folded -o ./perf.data
	assert_contains "$output" "would replace the input"
	cmp perf.data kept
}

@test "text may go to a terminal by name" {
	story
	run -0 script -qec "'$PERF' export --format folded -o /dev/stdout" /dev/null </dev/null
	assert_contains "$output" ";"
}

@test "pprof is not written to a terminal" {
	story
	run -129 script -qec "'$PERF' export --format pprof" /dev/null </dev/null
	assert_contains "$output" "cannot go to a terminal"
}

# 1 sleeps, and 4 wakes it from CPU 1. It waits, and then preempts 2.
schedule() {
	# shellcheck disable=SC2034 # sched.bash reads it.
	NAME=([0]=swapper/0 [1]="'v\"1'")
	{
		events waking
		switch 1000 0 1 S 2
		switch 1001 1 0 R 4
		wake waking 1009 1 4 1 0
		switch 1016 0 2 R 1
		switch 1017 1 4 D 0
		switch 1020 0 1 X 2
	} | mkdata
}

# slices [OPTIONS]: "TRACK NAME START LENGTH", in milliseconds.
slices() {
	"$PERF" export --format trace "$@" | jq -r '.traceEvents |
		(map(select(.name == "thread_name") | { key: "\(.tid)", value: .args.name }) | from_entries) as $names |
		.[] | select(.ph == "X") | "\($names["\(.tid)"]) \(.name) \(.ts / 1000) \(.dur / 1000)"' | LC_ALL=C sort
}

@test "a trace has tracks for CPUs and threads, and an arrow for each wakeup" {
	schedule
	assert_equal "$(slices)" 'CPU 0 t2 1000 16
CPU 0 v"1 1016 4
CPU 1 t4 1001 16
t2 Preempted 1016 4
t2 Running 1000 16
t4 Running 1001 16
t4 Uninterruptible 1017 3
v"1 Runnable 1009 7
v"1 Running 1016 4
v"1 Sleeping 1000 9'
	assert_equal "$("$PERF" export --format trace | jq -c '[.traceEvents[] | select(.id) | [.ph, .id, .tid, .ts]]')" \
		'[["s",1,4,1009000],["f",1,1,1016000.001]]'
}

@test "a trace is cut to the filters" {
	schedule
	assert_equal "$(slices --tid 1 --time 1.010,1.018)" $'CPU 0 v"1 1016 2\nv"1 Runnable 1010 6\nv"1 Running 1016 2'
	run -129 "$PERF" export --format trace -S main
}

# 11 waits for a lock, in two pieces, until 10 wakes it. Later it is preempted.
contention() {
	mkdir root
	{
		echo 'event cpu-clock sample=identifier,ip,tid,time,cpu,period flags=sample_id_all,context_switch'
		for name in "$@"; do
			echo "event $name type=1 config=10 sample=identifier,ip,tid,time,addr,cpu,period,callchain,weight"
		done
		{ if (($#)); then cat; else grep -v offcpu; fi; } <<'END'
default pid=10 cpu=1
comm name=demo exec time=1000ms cpu=0
mmap2 start=0x1000 size=0x1000 path=/nowhere/demo time=1000ms
fork tid=11 ppid=10 time=1001ms
comm tid=11 name=worker time=1001ms
sample event=offcpu-time tid=11 time=1002ms period=1ms weight=1
switch tid=11 time=1002ms
switch tid=11 out time=1005ms
sample event=offcpu-time tid=11 time=1010ms period=5ms weight=2 chain=user,0x7ffffffffffffffe
sample event=offcpu-waker time=1015ms period=10ms weight=11 addr=0x5000 cpu=0
sample event=offcpu-time tid=11 time=1015ms period=5ms weight=2 addr=0x5000 chain=kernel,0xffffffff81000000,user,0x1010,0x9000
sample event=offcpu-time tid=11 time=1016ms period=1ms weight=1
switch tid=11 time=1016ms
switch tid=11 out preempt time=1018ms
sample event=offcpu-time tid=11 time=1020ms period=2ms weight=1
exit ppid=1 time=1020ms cpu=0
END
	} | mkdata
}

@test "a trace of waits has their kinds, stacks and futexes, and arrows from their wakers" {
	contention offcpu-time offcpu-waker
	assert_equal "$(slices)" 'CPU 0 demo 1000 20
CPU 1 worker 1002 3
CPU 1 worker 1016 2
demo running 1000 20
worker lock 1005 10
worker running 1002 3
worker running 1016 2
worker waiting for CPU 1001 1
worker waiting for CPU 1015 1
worker waiting for CPU 1018 2'
	export_as trace -o out.json
	assert_equal "$(jq -c '.traceEvents[] | select(.name == "lock").args' out.json)" \
		'{"cpu":1,"futex":"0x5000","stack":"[demo] <- [unknown]"}'
	assert_equal "$(jq -c '[.traceEvents[] | select(.id) | [.ph, .tid, .ts]]' out.json)" \
		'[["s",10,1015000],["f",11,1016000.001]]'
	assert_equal "$(slices --tid 11 --time 1.008,1.012)" 'worker lock 1008 4'
	assert_equal "$(slices -C 0)" $'CPU 0 demo 1000 20\ndemo running 1000 20'
	assert_contains "$(export_as trace --max-stack 1)" '"stack":"[demo]"'
	assert_contains "$(export_as trace --tid 11)" '"process_name","pid":10'
}

@test "a trace of bare switch records has the gaps between runs" {
	contention
	assert_equal "$(slices | grep ^worker)" 'worker blocked 1005 11
worker running 1002 3
worker running 1016 2
worker waiting for CPU 1001 1
worker waiting for CPU 1018 2'
}
