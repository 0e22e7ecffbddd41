# Output does not depend on the number of threads, on random recordings large enough for all of them.
load helpers
load sched

SEED=${SEED:-1}

# same_on_one_cpu COMMAND...
same_on_one_cpu() {
	local command cpu

	(($(nproc) > 1)) || skip "needs two CPUs"
	echo "SEED=$SEED"
	assert_between "$(stat -c %s perf.data)" 1100000 1e9
	cpu=$(taskset -cp $$ | grep -o '[0-9]*$')
	for command; do
		# shellcheck disable=SC2086 # A command is several words.
		taskset -c "$cpu" "$PERF" $command >alone && "$PERF" $command >together
		[[ -s alone ]] && cmp alone together || fail "$command differs" || return
	done
}

@test "profiles are the same on one CPU as on all" {
	awk -v seed="$SEED" -v workloads="$WORKLOADS" '
	function below(limit) { return int(rand() * limit) }
	function ip() { return (1 + below(3)) * 65536 + 4096 + below(60) * 16 }
	BEGIN {
		srand(seed)
		print "event cycles sample=ip,tid,time,period,callchain"
		split("split stacks waits", programs)
		for (i = 1; i <= 3; i++)
			print "mmap2 pid=1 start=" i * 65536, "size=65536 path=" workloads "/" programs[i]
		for (i = 1; i <= 2500; i++) {
			chain = leaf = ip()
			for (depth = below(30); depth; depth--)
				chain = chain "," ip()
			print "sample pid=1 tid=" 1 + below(4), "time=" (9000 + i * 9 + below(50)) "us ip=" leaf,
				"period=" 1 + below(3), "chain=user," chain, "repeat=" 1 + below(5)
			if (i % 100 == 0)
				print "round"
		}
	}' | mkdata
	same_on_one_cpu report "report --sort tid,srcline -g none" script "flamegraph -o -" \
		"export --format "{folded,pprof,firefox}
}

@test "the scheduler's views are the same on one CPU as on all" {
	{
		events waking
		awk -v seed="$SEED" 'BEGIN {
			srand(seed)
			for (i = 1; i <= 3000; i++) {
				cpu = int(rand() * 4)
				task = 1 + cpu + 4 * int(rand() * 5)
				common = "time=" i "ms cpu=" cpu " pid=" running[cpu] + 0 " pad=96"
				print "sched:sched_waking", common, ".pid=" task, "comm=t" task, "target_cpu=" cpu
				print "sched:sched_switch", common, "prev_pid=" running[cpu] + 0,
					"prev_state=" int(rand() * 3), "next_pid=" task, "next_comm=t" task
				running[cpu] = task
				if (i % 100 == 0)
					print "round"
			}
		}'
	} | mkdata
	same_on_one_cpu "sched "{latency,why,map,"timehist -Sw",script}

	echo "a reader that has gone stops the second thread too"
	run -0 --separate-stderr bash -c "trap '' PIPE; '$PERF' sched timehist | head -n 1"
	assert_lacks "$stderr" Sanitizer
}
