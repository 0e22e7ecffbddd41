#!/usr/bin/env bats
# Several recordings in one report.

load helpers
load report

# run_of FILE PID EVENT NAME...: a process with those functions, and the records on standard input.
run_of() {
	names "${@:4}"
	mv root/tmp/perf-10.map "root/tmp/perf-$2.map"
	{
		echo "event $3 sample=ip,tid,time,period,callchain"
		echo "default pid=$2 period=1"
		echo "comm name=demo"
		echo "mmap2 start=0x1000 size=0x1000 path=//anon"
		cat
	} | mkdata "$1"
}

@test "stacks merge by name, wherever their functions lie" {
	run_of a.data 11 cycles main work <<<"sample ip=0x1110 chain=user,0x1110,0x1010 repeat=3"
	run_of b.data 12 cycles:pp extra work main <<-END
		sample ip=0x1110 chain=user,0x1110,0x1210 repeat=5
		sample ip=0x1010 chain=user,0x1010,0x1210 repeat=2
	END
	assert_equal "$(rows -i a.data -i b.data -s comm,sym -g none -n)" "\
100.00% 0.00% 0 demo [.] main
80.00% 80.00% 8 demo [.] work
20.00% 20.00% 2 demo [.] extra"
	assert_contains "$(rows -i a.data -i b.data --no-children -g folded,0,caller,count)" \
		"8 main;work"
	assert_equal "$(rows -i a.data -i b.data -s dso --no-children -g none)" "100.00% [JIT] tid 11"
}

@test "equal ids of different recordings are different tasks" {
	run_of a.data 11 cycles main <<<"sample ip=0x1010 repeat=3"
	run_of b.data 11 cycles main <<<$'comm name=other\nsample ip=0x1010'
	for key in pid tid; do
		assert_equal "$(rows -i a.data -i b.data -s "$key" --no-children -g none)" \
			$'75.00% 11:demo\n25.00% 11:other'
	done
}

@test "other events stay apart, and losses and quality cover all" {
	run_of a.data 11 cycles main <<<$'sample ip=0x1010 repeat=6\nlost count=1'
	run_of b.data 12 instructions main <<<$'sample ip=0x9999 repeat=2\nlost_samples count=1'
	run -0 report -i a.data -i b.data
	assert_contains "$output" "75.0% named samples, 20.0% lost samples"
	assert_contains "$output" "Total Lost Samples: 2"
	assert_contains "$output" "Samples: 6  of event 'cycles'"
	assert_contains "$output" "Samples: 2  of event 'instructions'"
}

@test "addresses without names merge only within one build" {
	for build in a:11 b:11 c:22; do
		run_of "${build%:*}.data" 11 cycles main <<-END
			mmap2 start=0x5000 size=0x1000 path=/gone/lib.so build_id=${build#*:}
			sample ip=0x5010
		END
	done
	assert_equal "$(rows -i a.data -i b.data -i c.data -s sym --no-children -g none)" \
		$'66.67% [.] 0x0000000000000010\n33.33% [.] 0x0000000000000010'
}

@test "a missing or repeated input is an error" {
	run_of a.data 11 cycles main <<<"sample ip=0x1010"
	run -1 report -i a.data -i gone.data
	assert_contains "$output" gone.data
	run -129 report -i - -i - <a.data
	assert_contains "$output" "only once"
}
