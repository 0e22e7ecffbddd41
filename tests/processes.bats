# `report --processes`. The stories start at 1 s, so a time there is 1000 ms more than in the output.
load helpers

build() {
	{
		echo 'event cpu-clock sample=identifier,ip,tid,time,cpu,period flags=sample_id_all,context_switch'
		[[ -z $WAITS ]] || echo 'event offcpu-time type=1 config=10 sample=identifier,ip,tid,time,addr,cpu,period,callchain,weight'
		cat
	} | mkdata
}

processes() { "$PERF" report --processes "$@"; }

# "START LENGTH WHO [BLOCKED...]", in milliseconds.
stretches() {
	processes --json "$@" | jq -r '.stretches[] | [.start_ns / 1e6, .length_ns / 1e6, .task.comm // "none",
		(.blocked[] | .comm + (if .wait then "/" + .wait else "" end))] | join(" ")'
}

# "DEPTH PID NAME START END CPU TOTAL".
tree() {
	processes --json "$@" | jq -r '.processes[] | [.depth, .pid, .comm,
		(.start_ns, .end_ns, .cpu_ns, .total_cpu_ns | . / 1e6)] | join(" ")'
}

shares() { processes --json "$@" | jq -r '[.none_ns, .one_ns, .several_ns | . / 1e6] | join(" ")'; }

# make runs two compilers, of which one is long, and then a sleep. It wakes briefly during both.
make_story() {
	build <<'END'
comm pid=10 name=make exec time=1000ms cpu=0
fork pid=11 ppid=10 time=1000ms
fork pid=12 ppid=10 time=1000ms
switch pid=10 out time=1010ms cpu=0
switch pid=11 time=1010ms cpu=0
comm pid=11 name=short exec time=1010ms cpu=0
switch pid=12 time=1010ms cpu=1
comm pid=12 name=long exec time=1010ms cpu=1
mmap2 pid=12 start=0x1000 size=0x1000 path=/bin/long time=1011ms
sample pid=12 ip=0x1010 time=1012ms cpu=1
exit pid=11 ppid=10 time=1100ms cpu=0
switch pid=10 time=1300ms cpu=0
switch pid=10 out time=1301ms cpu=0
switch pid=12 out preempt time=1400ms cpu=1
switch pid=12 time=1450ms cpu=1
switch pid=10 time=1600ms cpu=0
exit pid=12 ppid=10 time=1600ms cpu=1
fork pid=13 ppid=10 time=1600ms
switch pid=13 time=1600ms cpu=1
comm pid=13 name=sleep exec time=1600ms cpu=1
switch pid=10 out time=1610ms cpu=0
switch pid=13 out time=1610ms cpu=1
switch pid=10 time=1800ms cpu=0
switch pid=10 out time=1801ms cpu=0
switch pid=13 time=1990ms cpu=1
switch pid=10 time=1990ms cpu=0
exit pid=13 ppid=10 time=2000ms cpu=1
exit pid=10 ppid=1 time=2000ms cpu=0
END
}

@test "the tree has each process's life and CPU time" {
	make_story
	assert_equal "$(tree)" '0 10 make 0 1000 32 682
1 11 short 0 100 90 90
1 12 long 0 600 540 540
1 13 sleep 600 1000 20 20'
}

@test "stretches go on over brief interruptions and waits for a CPU" {
	make_story
	assert_equal "$(stretches)" $'100 500 long\n610 380 none sleep'
	assert_equal "$(shares)" '379 500 121'
	assert_equal "$(processes --json | jq -c '[.stretches[].interrupted_ns]')" '[1000000,1000000]'
}

@test "text names the stretches first, and marks them in the tree" {
	make_story
	assert_contains "$(processes)" 'no task 37.9%, one task 50.0%, several 12.1%'
	assert_equal "$(processes -q | sed 's/^ *//')" '0.100    0.500   50.0%  one   long (12)
0.610    0.380   38.0%  none  sleep (13)

10    0.000    1.000    1.000   0.032   0.682   0.001  |------------------------|  make
11    0.000    0.100    0.100   0.090   0.090   0.000  |---                     |    short
12    0.000    0.600    0.600   0.540   0.540   0.499  |--############-         |    long
13    0.600    1.000    0.400   0.020   0.020   0.000  |              -.........|    sleep'
	assert_lacks "$(processes -q --percent-limit 45)" none
}

@test "--time and -C choose what is counted" {
	make_story
	assert_equal "$(stretches --time 1.2,1.7)" $'200 400 long\n610 90 none sleep'
	assert_equal "$(tree --time 1.2,1.7)" $'0 10 make 200 700 11 371\n1 12 long 200 600 350 350\n1 13 sleep 600 700 10 10'
	assert_equal "$(stretches --time '1.5,1.55 1.2,1.25 1.22,1.26')" $'200 60 long\n500 50 long'
	assert_equal "$(tree -C 0)" $'0 10 make 0 1000 32 122\n1 11 short 0 100 90 90'
	assert_equal "$(shares -C 1)" '380 620 0'
	run -0 processes --time 5,6
	assert_contains "$output" "the filters leave no process"
}

@test "the other filters hide processes and their stretches" {
	make_story
	assert_equal "$(tree --comms make)" '0 10 make 0 1000 32 682'
	assert_equal "$(tree --pid 13)" '0 13 sleep 600 1000 20 20'
	assert_equal "$(stretches --tid 13)" '610 380 none sleep'
	assert_equal "$(stretches --dsos long)" '100 500 long'
	assert_equal "$(tree --symbols nothing)" ''
	assert_equal "$(shares --pid 13)" '379 500 121'
}

@test "a wait has its kind, and a woken thread is not blocked" {
	WAITS=1 build <<'END'
comm pid=10 name=sleep exec time=1000ms
switch pid=10 out time=1010ms
sample event=offcpu-time pid=10 time=1300ms period=290ms weight=4
sample event=offcpu-time pid=10 time=1510ms period=210ms weight=4
sample event=offcpu-time pid=10 time=1610ms period=100ms weight=1
switch pid=10 time=1610ms
exit pid=10 ppid=1 time=1620ms
END
	assert_equal "$(stretches)" $'10 500 none sleep/sleep\n510 110 sleep\n0 10 sleep'
}

@test "reused pids, exec chains, orphans and older processes" {
	build <<'END'
comm pid=5 name=daemon time=0
comm pid=6 name=shell time=0
switch pid=6 time=1000ms
fork pid=20 ppid=6 time=1010ms
switch pid=6 out time=1010ms
switch pid=20 time=1010ms
comm pid=20 name=env exec time=1010ms
comm pid=20 name=first exec time=1030ms
fork pid=21 ppid=20 time=1100ms
exit pid=20 ppid=6 time=1100ms
switch pid=21 time=1100ms
comm pid=21 name=orphan exec time=1100ms
fork pid=20 ppid=21 time=1200ms
switch pid=21 out time=1200ms
switch pid=20 time=1200ms
comm pid=20 name=second exec time=1200ms
exit pid=20 ppid=21 time=1250ms
switch pid=21 time=1450ms
exit pid=21 ppid=1 time=1455ms
END
	assert_equal "$(tree)" '0 5 daemon 0 455 0 0
0 6 shell 0 455 10 255
1 20 first 10 100 90 245
2 21 orphan 100 455 105 155
3 20 second 200 250 50 50'
	assert_equal "$(stretches | head -1)" '250 200 none orphan daemon shell'
	assert_contains "$(stretches)" '10 20 env'
	assert_matches "$(processes)" ' none +orphan \(21\) and 2 more$'
	assert_matches "$(processes)" ' 20 .* env -> first$'
	assert_matches "$(processes)" ' 6 +0.000< +0.455> '
}

@test "a process lives until its last thread ends, and any thread may exec" {
	build <<'END'
comm pid=10 name=old exec time=1000ms
fork pid=10 tid=11 ppid=10 time=1000ms
switch pid=10 tid=11 time=1000ms
exit pid=10 ppid=1 time=1100ms
comm pid=10 name=new exec time=1150ms
switch pid=10 out time=1170ms
switch pid=10 time=1470ms
exit pid=10 ppid=1 time=1500ms
END
	assert_equal "$(tree)" '0 10 new 0 500 300 300'
	assert_equal "$(shares)" '300 100 100'
	assert_equal "$(tree --tid 11)" '0 10 new 0 500 150 300'
}

# 10,000 processes of 100 us each, whose parent is given by an awk expression of their pid.
many() {
	awk 'BEGIN {
		print "comm pid=99 name=sh exec time=1000000us"
		print "switch pid=99 out time=1000000us"
		for (pid = 100; pid < 10100; pid++) {
			at = " time=" 990000 + 100 * pid "us"
			print "fork pid=" pid " ppid=" '"$1"' at
			print "comm exec name=cc pid=" pid at
			print "'"$2"' pid=" pid " time=" 990100 + 100 * pid "us"
		}
	}' | build
}

@test "many small siblings fold into one line" {
	many 99 'exit ppid=99'
	assert_equal "$(processes -q | wc -l)" 2
	assert_matches "$(processes)" ' - +0.000 +1.000 +1.000 +1.000 +1.000 +1.000 .* 10000 x cc$'
	assert_equal "$(processes -q --percent-limit 0 | wc -l)" 10001
	assert_equal "$(tree | wc -l)" 10001
}

@test "a deep chain needs no deep stack, and stays short" {
	many 'pid - 1' 'switch out'
	ulimit -s 256
	assert_between "$(processes -q | wc -l)" 10 50
	assert_contains "$(processes)" 'cc (+9960 below)'
	assert_equal "$(tree | tail -1)" '10000 10099 cc 999.9 1000 0.1 0.1'
}

@test "a recording without switch records is refused" {
	mkdata <<<$'event cycles\nsample pid=1'
	run -1 processes
	assert_contains "$output" "--off-cpu"
}

@test "a build's long step and its sleep are named" {
	need_native
	need_program make
	cat >Makefile <<'END'
all: short long
	sleep 0.7
short:
	true
long:
	awk 'BEGIN { for (i = 0; i < 10000000; i++) sum += i }' -a -b -c /a/folder/long.c
END
	as_user env MAKEFLAGS= "$PERF" record -q --off-cpu --cmdlines make -sj2
	processes -f --json >out.json
	assert_equal "$(jq -r '[.stretches[] | select(.task)][0].task.comm' out.json)" awk
	assert_equal "$(jq -r '[.stretches[] | select(.task | not)][0].blocked[0].cmdline' out.json)" 'sleep 0.7'
	assert_between "$(jq '.none_ns / 1e9' out.json)" 0.6 100
	assert_equal "$(jq '.processes[0].total_cpu_ns == .cpu_ns' out.json)" true
	assert_matches "$(processes -f)" ' one +awk … long.c '
	assert_matches "$(processes -f)" ' none +sleep 0.7 \([0-9]+, sleep\)'
}
