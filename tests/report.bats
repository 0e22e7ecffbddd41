#!/usr/bin/env bats
# Rows, columns and filters.

load helpers
load report

@test "samples weigh as much as their periods" {
	names often heavy
	build <<-END
		sample ip=0x1010 repeat=10
		sample ip=0x1020 repeat=10
		sample ip=0x1110 period=60
	END
	assert_equal "$(report -n --show-total-period | sed 's/ *$//')" "\
# Quality: 100.0% named samples, 0.0% lost samples
#
# Total Lost Samples: 0
#
# Samples: 21  of event 'cycles'
# Event count (approx.): 80
#
# Overhead       Samples        Period  Command  Shared Object  Symbol
# ........  ............  ............  .......  .............  .........
#
    75.00%             1            60  demo     [JIT] tid 10   [.] heavy
    25.00%            20            20  demo     [JIT] tid 10   [.] often"
}

@test "addresses without names are offsets into their files" {
	build <<-END
		mmap2 start=0x5000 size=0x1000 offset=0x2000 path=/gone/lib.so
		sample ip=0x5010 period=3
		sample ip=0x9999
	END
	assert_equal "$(rows -s dso,sym)" "\
75.00% lib.so [.] 0x0000000000002010
25.00% [unknown] [.] 0x0000000000009999"
}

tasks() {
	build cpu <<-END
		fork tid=11 ppid=10
		comm tid=11 name=worker
		fork pid=20 ppid=10
		sample ip=0x1010 cpu=0 period=40 time=1s
		sample ip=0x1010 cpu=1 period=30 time=2s tid=11
		sample ip=0x1110 cpu=1 period=20 time=3s pid=20
		comm pid=20 name=another-program exec
		sample ip=0x1110 cpu=2 period=10 time=4s pid=20
	END
	names one two
}

@test "each key of a task sums its own samples" {
	tasks
	assert_equal "$(rows -s comm)" $'60.00% demo\n30.00% worker\n10.00% another-program'
	assert_equal "$(rows -s pid)" $'70.00% 10:demo\n30.00% 20:another-program'
	assert_equal "$(rows -s tid)" $'40.00% 10:demo\n30.00% 11:worker\n30.00% 20:another-program'
	assert_equal "$(rows -s cpu)" $'50.00% 001\n40.00% 000\n10.00% 002'
	assert_equal "$(rows -s 'CPU, Comm' | head -2)" $'40.00% 000 demo\n30.00% 001 worker'
}

@test "a child inherits its parent's maps and loses them at exec" {
	tasks
	assert_equal "$(rows -s sym --pid 20)" $'20.00% [.] two\n10.00% [.] 0x0000000000001110'
}

@test "a later map replaces only what it covers" {
	build <<-END
		mmap2 start=0x5000 size=0x3000 path=/old
		sample ip=0x6010 period=4
		mmap2 start=0x6000 size=0x1000 path=/new
		sample ip=0x6010 period=3
		sample ip=0x5010 period=2
		sample ip=0x7010 period=1
	END
	assert_equal "$(rows -s dso,sym)" "\
40.00% old [.] 0x0000000000001010
30.00% new [.] 0x0000000000000010
20.00% old [.] 0x0000000000000010
10.00% old [.] 0x0000000000002010"
}

@test "a tid that is used again is a new thread" {
	build <<-END
		fork pid=20 ppid=10
		comm pid=20 name=first
		mmap2 pid=20 start=0x5000 size=0x1000 path=/first
		sample pid=20 ip=0x5010 period=3
		exit pid=20 ppid=10
		fork pid=20 ppid=10
		sample pid=20 ip=0x5010
	END
	assert_equal "$(rows -s comm,dso)" $'75.00% first first\n25.00% demo [unknown]'
}

@test "pid 0 is swapper on every CPU" {
	build cpu <<-END
		comm pid=0 name=swapper/0
		sample pid=0 cpu=0 ip=1 kernel
		comm pid=0 name=swapper/1
		sample pid=0 cpu=1 ip=1 kernel
	END
	assert_equal "$(rows -s comm)" "100.00% swapper"
}

@test "filters on tasks and code hide rows and keep the shares" {
	tasks
	assert_equal "$(rows -s sym --comms 'worker, nobody')" "30.00% [.] one"
	assert_equal "$(rows -s comm --tid 10,11)" $'40.00% demo\n30.00% worker'
	assert_equal "$(rows -s comm --symbols two)" "20.00% demo"
	printf 'none\r\n\ntwo\r\n' >names
	assert_equal "$(rows -s comm --symbols file://names,other)" "20.00% demo"
	run -1 "$PERF" report --symbols file://missing
	assert_contains "$output" "missing: No such file"
	assert_equal "$(rows -s comm --dsos '[JIT] tid 10')" $'60.00% demo\n30.00% worker'
	assert_equal "$(rows -s comm --percent-limit 30)" $'60.00% demo\n30.00% worker'
}

@test "filters on time and CPU choose what 100% is" {
	tasks
	assert_equal "$(rows -s comm -C 1)" $'60.00% worker\n40.00% demo'
	assert_equal "$(rows -s comm --time 1.5,3.5)" $'60.00% worker\n40.00% demo'
}

@test "a filter with one name turns its column into a comment" {
	tasks
	run -0 report -c worker
	assert_contains "$output" "# comm: worker"
	assert_equal "$(squeeze <<<"$output")" "30.00% [JIT] tid 10 [.] one"
}

@test "-t separates columns and keeps the separator out of names" {
	names 'f<a,b>'
	build <<<"sample ip=0x1010"
	assert_equal "$(report -q -n -t , -s comm,sym)" "100.00%,1,demo,[.] f<a.b>"
}

@test "a name from before an exec is whole, except under -t" {
	build <<-END
		comm name=a-long-launcher
		sample ip=1 period=3
		comm name=short exec
		sample ip=1
	END
	assert_equal "$(rows -s comm)" $'75.00% a-long-launcher\n25.00% short'
	assert_equal "$(rows -s comm -t '|')" $'75.00%|a-long-\n25.00%|short'
}

@test "names stay text" {
	names $'bell\a'
	build <<<"comm name=$(printf 'x\033[2J')"$'\nsample ip=0x1010'
	assert_equal "$(rows -s comm,sym)" '100.00% x\x1b[2J [.] bell\x07'
}

@test "template arguments collapse only on a terminal" {
	need_program script
	names 'std::vector<std::pair<int, long>>::size'
	build <<<"sample ip=0x1010"
	assert_contains "$(report)" 'std::vector<std::pair<int, long>>::size'
	assert_contains "$(script -qec "$PERF --no-pager report --stdio --symfs root" /dev/null </dev/null)" \
		'std::vector<...>::size'
}

two_events() {
	names one two
	mkdata <<-END
		event $1 sample=identifier,ip,tid,time,period
		event $2 sample=identifier,ip,tid,time,period
		${3-}
		default pid=10
		mmap2 start=0x1000 size=0x1000 path=//anon
		sample event=$1 ip=0x1010 period=3
		sample event=$1 ip=0x1110 period=1
		sample event=$2 ip=0x1110 period=6
	END
}

@test "the events of a group share a table" {
	local together=$'75.00% 0.00% [.] one\n25.00% 100.00% [.] two'
	local apart=$'75.00% [.] one\n25.00% [.] two\n100.00% [.] two'

	two_events cycles instructions "group cycles 2"
	assert_contains "$(report)" "of events 'anon group { cycles, instructions }'"
	assert_equal "$(rows -s sym)" "$together"
	assert_equal "$(rows -s sym --no-group)" "$apart"
	two_events cycles instructions
	assert_equal "$(rows -s sym)" "$apart"
	assert_equal "$(rows -s sym --group)" "$together"
}

@test "the cores of a hybrid CPU are summed unless asked otherwise" {
	two_events cpu_core/cycles/ cpu_atom/cycles/
	assert_contains "$(report)" "of event 'cycles'"
	assert_equal "$(rows -s sym)" $'70.00% [.] two\n30.00% [.] one'
	assert_equal "$(rows -s sym --no-hybrid-merge)" $'75.00% [.] one\n25.00% [.] two\n100.00% [.] two'
}

@test "branches count once each, by their ends and flags" {
	names one two
	build branch_stack <<-END
		sample ip=0x1010 period=50 branches=0x1010/0x1100/0x52,0x1020/0x1100/0x52,0x1110/0x1000/1,0/0
		sample ip=0x1010 period=50 branches=0x1010/0x1100/0x71
	END
	assert_equal "$(rows)" "\
50.00% demo [JIT] tid 10 [.] one [.] two 5
25.00% demo [JIT] tid 10 [.] one [.] two 7
25.00% demo [JIT] tid 10 [.] two [.] one -"
	assert_equal "$(rows -s symbol_to)" $'75.00% [.] two\n25.00% [.] one'
	assert_equal "$(rows -s mispredict,in_tx,abort)" $'50.00% Y . .\n50.00% N . .'
	assert_equal "$(rows -s sym --no-branch-stack)" "100.00% [.] one"
}

@test "lost samples and an empty recording are said" {
	build <<<$'sample ip=1 repeat=3\nlost count=1'
	run -0 --separate-stderr report
	assert_contains "$output" "# Total Lost Samples: 1"
	assert_contains "${stderr-}" "1 samples (25.00%) were lost while recording; a larger -m"
	build <<<$'sample ip=1 repeat=3\nlost_samples count=1'
	run -0 --separate-stderr report
	assert_equal "${stderr-}" "Warning: 1 samples (25.00%) were lost while recording"
	build </dev/null
	run -0 report
	assert_contains "$output" "has no samples"
}

@test "mistakes name their cause" {
	build <<<"sample ip=1"
	run -129 report --sort smybol
	assert_contains "$output" "did you mean 'symbol'?"
	run -129 report -g fractl
	assert_contains "$output" "did you mean 'fractal'?"
	run -129 report --percent-limit 200
	assert_contains "$output" "above 100%"
	run -129 report --max-stack 0
	assert_contains "$output" "at least 1"
	run -129 report -t ''
	assert_contains "$output" "the separator is empty"
	run -1 report --sort symbol_from
	assert_contains "$output" "record with -b"
}

@test "forks share their parent's maps until either side changes them" {
	local i

	{
		for ((i = 1; i <= 3000; i++)); do
			echo "mmap2 start=$((i << 16)) size=0x1000 path=/gone/first.so"
		done
		seq -f 'fork pid=%g ppid=10' 100 4099
		echo "mmap2 pid=100 start=0x10000 size=0x1000 path=/gone/child.so"
		echo "mmap2 pid=10 start=0x10000 size=0x1000 path=/gone/parent.so"
		printf 'sample ip=0x10000 pid=%d period=%d\n' 100 50 10 30 101 20
	} | build
	assert_equal "$(rows -s dso)" $'50.00% child.so\n30.00% parent.so\n20.00% first.so'
	# A copy for each would take 384 MB.
	assert_between "$(peak_kib "$PERF" report)" 1 150000
}

@test "a process keeps its maps while any thread lives, and not for long afterwards" {
	local pid

	names spin
	{
		echo "fork tid=11 ppid=10"
		echo "exit ppid=1"
		for ((pid = 100; pid < 400; pid++)); do
			echo "fork pid=$pid ppid=10"
			echo "exit pid=$pid ppid=10"
		done
		echo "sample tid=11 ip=0x1010 period=4"
		echo "sample pid=399 ip=0x1010 period=3"
		echo "sample pid=100 ip=0x1010 period=1"
	} | build
	assert_equal "$(rows -s sym)" $'87.50% [.] spin\n12.50% [.] 0x0000000000001010'
}
