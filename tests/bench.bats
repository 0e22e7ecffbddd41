# perf bench: the collections, the formats, and every benchmark but those of mem.
load helpers
load bench

SHORT_RUNS=("sched messaging -g 1 -l 2" "sched pipe -l 50" "syscall basic -l 1000"
	"numa mem -P 1 -l 2" "futex hash -r 20ms" "futex wake" "futex wake-parallel" "futex requeue"
	"futex lock-pi -r 20ms" "epoll wait -r 20ms" "epoll ctl -r 20ms")

# A filter that keeps the layout and drops the figures.
shape() { sed -E 's/0x[0-9a-f]+/N/g; s/[0-9]+(\.[0-9]+)?/N/g' | tr -s ' '; }

@test "collections and their benchmarks are listed" {
	assert_equal "$("$PERF" bench | awk -F: '/^ +[a-z]+: / { print $1 }' | xargs)" \
		"sched syscall mem numa futex epoll all"
	assert_equal "$("$PERF" bench futex | awk -F: '/^ +[a-z-]+: / { print $1 }' | xargs)" \
		"hash wake wake-parallel requeue lock-pi all"
}

@test "the layouts are those of Debian's perf" {
	need_reference
	for words in "${SHORT_RUNS[@]:0:3}" "futex hash -t 2 -r 1" "futex wake -t 2" \
		"futex wake-parallel -t 2" "futex requeue -t 2" "epoll ctl -t 2 -r 1"; do
		read -ra args <<<"$words"
		"$REFERENCE" bench "${args[@]}" | shape >theirs &
		"$PERF" bench "${args[@]}" | shape >ours
		wait $!
		assert_equal "$(<ours)" "$(<theirs)"
	done
}

@test "every benchmark has a simple format, and JSON with each repeat" {
	for words in "${SHORT_RUNS[@]}"; do
		echo "$words"
		read -ra args <<<"$words"
		run -0 "$PERF" bench --format simple "${args[@]}"
		assert_between "$output" 0 1e12
		assert_equal "$(bench_json '[.collection, .benchmark, ((.seconds // .milliseconds //
			.total_ops_per_second // .layouts[0].max_seconds).values | length)] | join(" ")' \
			--repeat 3 "${args[@]}")" "${args[0]} ${args[1]} 3"
	done
}

@test "all runs every benchmark, or those of a collection" {
	"$PERF" bench -r 1 -f json all >all.json
	assert_equal "$(jq -r '.[].benchmark' all.json | xargs)" \
		"messaging pipe basic memcpy memset mem hash wake wake-parallel requeue lock-pi wait ctl"
	assert_equal "$("$PERF" bench -r 1 mem all | grep -c '^# Running')" 2
}

@test "the benchmarks make the system calls that they report" {
	need_tracepoints
	need_reference
	calls() {
		"$REFERENCE" stat -x, -o counts -e "syscalls:sys_enter_$1" "$PERF" bench "${@:2}" >/dev/null
		awk -F, '/syscalls/ { print $1 }' counts
	}
	[[ -d /sys/kernel/tracing/events/syscalls ]] || skip "needs system call tracepoints"
	# A sanitizer makes a few of its own.
	assert_between "$(calls getppid -r 3 syscall basic -l 1000)" 3000 3005
	# A few more print the results.
	assert_between "$(calls write sched pipe -l 500)" 1000 1020
	assert_between "$(calls write sched messaging -g 2 -l 3 -t -p)" 2400 2420
}

@test "every variant runs to its end and does some work" {
	for words in "sched pipe -T -l 9" "sched messaging -t -p -g 1 -l 1" "futex hash -S -f 3 -t 3 -r 0.1" \
		"futex lock-pi -M -S -t 3 -r 0.1" "futex wake -t 7 -w 3 -S" "futex wake-parallel -t 6 -w 2" \
		"futex requeue -t 7 -q 3" "futex requeue -t 5 -p" "futex requeue -t 5 -p -B -S" \
		"epoll wait -t 3 -m -E -R -r 0.1" "epoll wait -t 2 -S -B -n -N 4 -r 0.1" "epoll ctl -t 3 -R -N 2 -f 1 -r 0.1"; do
		echo "$words"
		read -ra args <<<"$words"
		assert_equal "$(bench_json '(.seconds // .milliseconds // .total_ops_per_second).mean > 0' -r 2 "${args[@]}")" true
	done
}

@test "numa mem counts the bytes of every task" {
	# 4 tasks make 5 passes over 1 + 2 + 0.5 + 3 MB.
	for extra in -d -Zz0S -H-1 --no-data_writes --no-data_rand_walk -x1ms -u10; do
		assert_equal "$(bench_json '.layouts[0].total_gb.mean * 1e9 | round' \
			numa mem -p 2 -t 2 -G 1 -P 2 -L 0.5 -T 3072KB -l 5 -s 600 "$extra")" $((130 << 20))
	done
}

@test "numa mem binds tasks, and tasks on one CPU have converged" {
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	run -0 "$PERF" bench numa mem -p 2 -t 2 -P 1 -C "${cpu}x4" -m -c -s 600
	assert_contains "$output" "2 of 2 processes are on one node each"
	assert_matches "$output" '^ main, +[0-9.]+, secs, +NUMA-convergence-latency$'
	assert_refused "cannot run on CPU 60000" numa mem -t 2 -P 1 -C "$cpu,60000"
	assert_refused "cannot take memory from node 1000" numa mem -p 2 -P 1 -M 1000
}

@test "numa mem -a starts with one task and ends with one for each CPU" {
	assert_equal "$(bench_json '.layouts | [first, last | .processes, .threads]' numa mem -a -P 1 -l 1)" "[1,1,$(nproc),1]"
}

@test "a killed process ends the benchmark with an error" {
	need_program pgrep
	"$PERF" bench sched pipe -l 4000000000 >/dev/null 2>errors &
	until (($(pgrep -cP $!) == 2)); do sleep 0.01; done
	kill -KILL "$(pgrep -nP $!)"
	wait $! && fail "it succeeded"
	assert_contains "$(<errors)" "ended early: Killed"
}

@test "mistakes and limits get one line" {
	assert_refused "did you mean 'sched'?" shced pipe
	assert_refused "did you mean 'memcpy'?" mem memcyp
	assert_refused "not default, simple or json" --format xml mem memcpy
	assert_refused "at least 1" --repeat 0 sched pipe
	assert_refused "takes no options" mem all -s 1MB
	assert_refused "above the limit" sched messaging -g 100000
	assert_refused "above the limit" futex wake -t 99999999
	assert_refused "is available" futex hash -t 60000 -f 4000000000
	assert_refused "shared evenly" futex wake-parallel -t 5 -w 2
	assert_refused "at most 4 deep" epoll wait -N 5
	assert_refused "is available" numa mem -p 4 -P 1000TB
	assert_refused "-L cannot be more than -P" numa mem -P 1 -L 2
	ulimit -n 300
	assert_refused "Too many open files" epoll ctl -f 1000
	assert_refused "Too many open files" sched messaging -g 10
}
