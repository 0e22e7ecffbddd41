# perf stat's control channel, summaries, cgroups, and the merging of events and their ratios.
load helpers
load pmu
load record
load stat

# tell COMMAND: shell text that sends it to the FIFO ctl and waits for the ack.
tell() { echo "echo $* >ctl; head -c5 ack >/dev/null;"; }
calls() { echo "'$COUNTED' calls $1;"; }

@test "--control counts only between enable and disable, in every run" {
	need_getppid
	mkfifo ctl ack
	script="$(calls 5) $(tell enable) $(calls 70) $(tell disable) $(calls 800) $(tell enable) $(calls 9000)"
	assert_equal "$(count "$GETPPID" -D -1 --control fifo:ctl,ack sh -c "$script")" 9070
	assert_equal "$(count "{$GETPPID,$GETPPID}" -r2 -D -1 --control fd:7,8 sh -c "$script" 7<>ctl 8<>ack)" \
		"9070 9070"
}

@test "--control reaches a shell that forks just as it is obeyed" {
	need_getppid
	mkfifo ctl ack
	script="for _ in 1 2 3 4 5; do $(tell enable) $(calls 1) $(tell disable) $(calls 100) done"
	assert_equal "$(count "$GETPPID" -D -1 --control fifo:ctl,ack sh -c "$script")" 5
}

@test "--control turns single events, and stops the run" {
	mkfifo ctl ack
	run -0 --separate-stderr csv -e faults,task-clock -D -1 --control fifo:ctl,ack \
		sh -c "$(tell enable task-clock) $(tell stop) exec sleep 600"
	assert_matches "$(column 1 <<<"$output")" '^<not counted> [0-9.]+$'
	assert_equal "$stderr" "Event task-clock enabled"
	run -1 "$PERF" stat --control fifo:absent touch ran
	[[ ! -e ran ]]
}

@test "-D -1 alone counts nothing, and the last range of -D ends the run" {
	assert_equal "$(count faults -D -1 true)" "<not counted>"
	assert_between "$(count duration_time -D 10-20,30-60 sleep 600)" 1 60000000000
}

@test "--summary adds up the intervals" {
	csv -e faults -I 5 --summary sh -c "sleep 0.02; '$COUNTED' faults 3000; sleep 0.02" >out
	assert_equal "$(tail -1 out | column 1,2)" \
		"         summary,$(head -n -1 out | awk -F, '{ sum += $2 } END { print sum }')"
	assert_matches "$(csv -e faults -I 1s --summary --no-csv-summary true | tail -1)" '^[0-9]+,,faults'
	run -0 "$PERF" stat -e faults -I 1s --summary true
	assert_matches "$output" "^ Performance counter stats for 'true':"
	assert_matches "$output" '^ +[0-9]+ +faults'
	assert_equal "$("$PERF" stat -j -e faults -I 1s --summary true 2>&1 | jq 'has("interval")' | xargs)" \
		"true false"
}

@test "--interval-clear starts each interval on a clear screen" {
	run -0 "$PERF" stat -e faults -I 5 --interval-count 3 --interval-clear sleep 600
	assert_equal "$(grep -c $'^\e\\[H\e\\[2J# *time *counts unit events$' <<<"$output")" 3
}

@test "--quiet prints nothing, and keeps the status" {
	run -3 "$PERF" stat --quiet sh -c 'exit 3'
	assert_equal "$output" ""
}

@test "-S syncs before each run" {
	need_tracepoints
	[[ -d /sys/kernel/tracing/events/syscalls ]] || skip "needs system call tracepoints"
	ASAN_OPTIONS=detect_leaks=0 run count syscalls:sys_enter_sync "$PERF" stat --quiet -S -r2 -n true
	assert_equal "$output" 2
}

@test "--per-node covers every CPU" {
	need_root
	assert_equal "$(csv -e faults -a --per-node true | awk -F, '/^N[0-9]+,/ { n += $2 } END { print n }')" \
		"$(getconf _NPROCESSORS_ONLN)"
}

@test "--for-each-cgroup counts every event in each, by name or by pattern" {
	need_getppid
	make_cgroups a b other
	top=${CGROUPS##*/}
	script="for n in a:30 b:400; do echo \$\$ >$CGROUPS/\${n%:*}/cgroup.procs; sleep 0.05;
		'$COUNTED' calls \${n#*:}; done"
	by_name=$(csv -e "$GETPPID,$GETPPID" --for-each-cgroup "$top/b, $top/a" sh -c "$script") || :
	by_pattern=$(csv -e "$GETPPID" --for-each-cgroup "$top(/.)?" sh -c "$script") || :
	run "$PERF" stat --for-each-cgroup "$top/x.*" true
	remove_cgroups
	assert_equal "$(column 1,4 <<<"$by_name")" "400,$top/b 400,$top/b 30,$top/a 30,$top/a"
	assert_equal "$(column 1,4 <<<"$by_pattern")" "430,$top 30,$top/a 400,$top/b"
	assert_contains "$output" "no cgroup matches"
}

@test "-g makes one group" {
	fake_intel
	with_pmu "$PERF" stat --quiet -g -e cycles,instructions,branches true
	mv attrs grouped
	with_pmu "$PERF" stat --quiet -e '{cycles,instructions,branches}' true
	mv attrs braced
	with_pmu "$PERF" stat --quiet -e cycles,instructions,branches true
	sed -i 's/ pid=[0-9]*//' grouped braced attrs
	cmp grouped braced
	run -1 cmp grouped attrs
}

@test "the PMUs that one name stands for are added up, unless --no-merge" {
	need_root
	sysfs_pmu uncore_imc_0 110 cpumask=0 format/event=config:0-7 events/reads=event=4
	sysfs_pmu uncore_imc_1 111 cpumask=0 format/event=config:0-7 events/reads=event=4
	export FAKE_PMU_COUNTS="110:*=30 111:*=400"
	assert_equal "$(with_pmu csv -e imc/reads/,reads,uncore_imc_1/reads/ true | column 1,3,5)" \
		"430,imc/reads/,100.00 430,reads,100.00 400,uncore_imc_1/reads/,100.00"
	assert_equal "$(with_pmu csv -e imc/reads/ --no-merge true | column 1,3)" \
		"30,uncore_imc_0/reads/ 400,uncore_imc_1/reads/"
}

@test "--hybrid-merge adds up the kinds of core, and --cputype takes one" {
	fake_hybrid
	export FAKE_PMU_COUNTS="0:*=8000" FAKE_PMU_SHARES="0:0x400000000=75 0:0x6c00000000=25"
	assert_equal "$(with_pmu csv -e cycles:u,cycles:u --hybrid-merge true | column 1,3,5)" \
		"8000,cycles:u,100.00 8000,cycles:u,100.00"
	assert_equal "$(with_pmu csv -e '{cycles,faults}:u,cpu_core/branches/u' --cputype Atom true |
		column 1,3 | sed 's/ [0-9]*,/ /g')" "2000,cpu_atom/cycles/u faults:u cpu_core/branches/u"
	run -129 with_pmu csv --cputype big true
	assert_contains "$output" "'big' is not cpu_core or cpu_atom"
	run -129 with_pmu csv -g true
	assert_contains "$output" "in one group"
}

@test "--metric-only has a column for each ratio" {
	fake_intel
	export FAKE_PMU_COUNTS="0:0=2000000 0:1=5000000 0:4=800000 0:5=10000"
	options=(-e '{cycles,instructions,branches,branch-misses}:u' --metric-only --log-fd 1)
	run -0 with_pmu "$PERF" stat "${options[@]}" true
	assert_equal "${lines[1]}" "                 GHz       insn per cycle branch-misses:u of all branches "
	assert_equal "${lines[2]}" "                                     2.50                           1.25% "
	assert_equal "$(with_pmu "$PERF" stat "${options[@]}" -x, -I 1s true | sed 's/^ *[0-9.]*,/T,/')" \
		$' time,GHz,insn per cycle,branch-misses:u of all branches,\nT,,2.50,1.25,'
	assert_equal "$(with_pmu "$PERF" stat "${options[@]}" -j true | jq -r '."insn per cycle"')" 2.50
	run -129 "$PERF" stat -e faults --metric-only true
}

@test "what only Linux perf has is refused by name" {
	for words in "-M IPC" --topdown record; do
		# shellcheck disable=SC2086 # The words are to be split.
		run -129 "$PERF" stat $words true
		assert_contains "$output" "Linux perf"
	done
}
