# Values as people type and paste them give the same result as their plainest spelling.
# In the tables, ~ stands for a no-break space.
load helpers
load sched

# same_for FUNCTION: reads rows of "WORDS|PLAIN VALUE|OTHER SPELLING...". The value is the last word.
same_for() {
	local row words expected typed

	while IFS='|' read -ra row; do
		read -ra words <<<"${row[0]}"
		expected=$("$1" "${words[@]}" "${row[1]}" </dev/null)
		[[ $expected ]] || fail "no output for ${row[*]:0:2}"
		for typed in "${row[@]:2}" " ${row[1]} " "~${row[1]}~"; do
			assert_equal "$("$1" "${words[@]}" "${typed//\~/$'\xc2\xa0'}" </dev/null)" "$expected" ||
				fail "with ${row[0]} '$typed'"
		done
	done
}

shown() { "$PERF" "$@" | cksum && ((!PIPESTATUS[0])); }
recorded() { "$PERF" record -q -o perf.data -e cpu-clock:u "$@" true && "$PERF" evlist -v; }
counted() { "$PERF" stat -x, --log-fd 1 "$@" true | cut -d, -f3; }
benched() { "$PERF" bench -f simple "$@" >/dev/null && "$PERF" bench "$@" | grep '^#' | cut -c-40; }

profile() {
	mkdata <<-'END'
		event cpu-clock sample=ip,tid,time,cpu,period,callchain
		comm pid=10 name=one
		comm pid=20 name=two
		comm pid=30 name=three
		mmap2 pid=10 start=0x1000 size=0x1000 path=/no/liba.so
		mmap2 pid=20 start=0x1000 size=0x1000 path=/no/libb.so
		sample pid=10 cpu=0 time=1000ms ip=0x1010 chain=user,0x1010,0x1020
		sample pid=10 cpu=1 time=2000ms ip=0x1020 chain=user,0x1020,0x1030
		sample pid=20 cpu=2 time=3000ms ip=0x1010 chain=user,0x1010,0x1030
		sample pid=30 cpu=3 time=4000ms ip=0x1010 chain=user,0x1010
	END
}

@test "the commands that read a profile" {
	profile
	same_for shown <<-'END'
		report --stdio --sort|comm,dso|comm, dso|COMM,Dso|comm,~dso|comm ,dso,
		report --stdio -g|flat,0.5,callee|Flat, 0.5%, CALLEE|flat,~.5,~callee
		report --stdio --percent-limit|30|30%|30 %|30.0|30~%
		report --stdio --comms|one,two|one, two|two,~one
		report --stdio --dsos|liba.so,libb.so|liba.so, libb.so
		report --stdio --max-stack|1|0x1
		script -F|comm,pid,time|Comm, PID, time|comm,~pid,~time
		script -F|sw:comm,ip|SW: comm, ip
		script -F|-period,+cpu|-Period, +CPU
		script --pid|10,30|10, 30|30,~10
		script --cpu|0-1,3|0 - 1, 3|0,1,~3
		script --time|1.5,3.5|1.5, 3.5|1500ms,3.5S|1.5sec,~3500000µs
		script --time|0.5,1.5 3.5,|0.5, 1.5~3.5,
		export --format|folded|FOLDED
		export --format folded -e|cpu-clock|CPU-Clock
		flamegraph -o - --show-event|cpu-clock|CPU-CLOCK
	END
}

@test "sched" {
	{
		events waking
		switch 1000 0 1 S 2
		switch 1001 1 3 R 4
		switch 1005 0 2 R 1
		switch 1009 1 4 S 3
	} | mkdata
	same_for shown <<-'END'
		sched latency -s|runtime,max|Runtime, MAX|runtime,~max
		sched latency --CPU|0,1|0, 1|0-1
		sched timehist -p|1,3|1, 3
		sched timehist --max-stack|1000|1k
		sched map --color-pids|1,3|1, 3
		sched map --cpus|1|1,
	END
}

@test "record" {
	same_for recorded <<-'END'
		-F|1000|1k|1K|1000Hz|1 kHz|1000~hz
		-F|max|MAX
		-c|2500000|2.5M|2500k
		-e|page-faults:u,task-clock:u|Page-Faults:U, TASK-CLOCK:u|page-faults:u,~task-clock:u
		-e|{page-faults,task-clock}:u|{ page-faults, task-clock }:u|{page-faults,~task-clock}:u
		-e|page-faults/period=100,name=a/u|page-faults/ Period = 100, NAME=a /u
		--call-graph|dwarf,16384|DWARF, 16k|dwarf,16KB|dwarf,~16~KiB
		--call-graph|fp|FP
		-k|monotonic|MONO|CLOCK_MONOTONIC|clock_monotonic|1
		-m|256K|256k|256KB|256 KiB|0.25M
		-D|1|1ms|1 MSEC|1000us|0.001s
	END
}

@test "stat" {
	same_for counted <<-'END'
		-e|page-faults,duration_time|PAGE-FAULTS, Duration_Time|page-faults,~duration_time
		-e faults --timeout|60000|60s|60 sec|1min|1m
		-e faults -r|2|0x2
	END
}

@test "bench" {
	same_for benched <<-'END'
		mem memcpy -l1 -f default -s|1MB|1M|1mb|1MiB|1 MB|1~MiB|1024k|1048576
		mem memset -l1 -s 1k -f|default|DEFAULT
		syscall basic -l|1000|1k
	END
	assert_equal "$(benched Syscall BASIC -l1)" "$(benched syscall basic -l1)"
	assert_equal "$("$PERF" bench -f ' JSON' syscall basic -l1 | jq -r '.[0].benchmark')" basic
}

@test "files, separators and commands are taken as typed" {
	"$PERF" stat -e faults -x ' ' -o $' a\xc2\xa0b ' true
	assert_matches "$(<$' a\xc2\xa0b ')" '^[0-9]+  faults'
}

@test "what is no such value is refused by name" {
	while IFS='|' read -r words typed message; do
		read -ra words <<<"$words"
		run -129 "$PERF" "${words[@]}" "$typed" true
		assert_contains "$output" "$message"
	done <<-'END'
		record -F|1kB|-F: '1kB' is not a number such as 4000 or 4k
		record -F|0Hz|at least 1
		record -c|1,000|'1,000' is not a whole number
		record -c|1.5|'1.5' is not a whole number
		record -c|99999999999G|too large
		record -m|1Mbit|'1Mbit' is not a size
		stat --timeout|1 day|'1 day' is not a time
	END
}
