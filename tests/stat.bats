# perf stat on the real kernel: counts, targets, timing and exit statuses.
load helpers
load record
load stat

@test "page faults are those that the command made" {
	assert_between $(($(count faults "$COUNTED" faults 5000) - $(count faults "$COUNTED" faults 0))) \
		4990 5010
}

@test "system calls are counted exactly, in children too unless -i" {
	need_getppid
	assert_equal "$(count "$GETPPID" "$COUNTED" calls 1234)" 1234
	own=$(count "$GETPPID" sh -c :)
	assert_equal "$(count "$GETPPID" sh -c "'$COUNTED' calls 70; :")" $((own + 70))
	assert_equal "$(count "$GETPPID" -i sh -c "'$COUNTED' calls 70; :")" "$own"
	assert_equal "$(count "$GETPPID" --filter 'common_pid == 0' "$COUNTED" calls 9)" 0
}

@test "writes to a watched address are counted exactly" {
	[[ -d /sys/bus/event_source/devices/breakpoint ]] || skip "needs hardware breakpoints"
	assert_equal "$(count "mem:$("$COUNTED")/8:w:u" "$COUNTED" writes 4321)" 4321
}

@test "task-clock, user_time and system_time agree with the CPU time spent" {
	read -r clock user system wall < <(count task-clock,user_time,system_time,duration_time \
		"$SPLIT" 200)
	assert_between $((user + system)) 195000000 260000000
	assert_between "$clock" 195 $((wall / 1000000 + 1))
}

@test "without a PMU, hardware events are not supported and the rest of their group counts" {
	need_no_pmu
	run -0 csv -e '{cycles,faults,instructions,task-clock}' "$COUNTED" faults 1000
	assert_matches "${lines[0]}" '^<not supported>,,cycles(:u)?,0,100.00,,$'
	assert_between "$(column 1 <<<"${lines[1]}")" 1000 1200
	assert_matches "${lines[3]}" 'CPUs utilized$'
}

@test "an ordinary user gets context switches from rusage, and no false 0" {
	need_paranoid_2
	run -0 as_user "$PERF" stat -x, -e cs,migrations "$COUNTED" sleeps 100
	assert_matches "${lines[0]}" '^(9[0-9]|[1-9][0-9]{2}),,cs,'
	assert_matches "${lines[1]}" '^<not counted>,,migrations:u,.*,hidden from this user$'
	run -0 as_user "$PERF" stat -x, -e cs -I 1000 "$COUNTED" sleeps 10
	assert_matches "$output" ',<not counted>,,cs:u,.*,hidden from this user$'
	run -0 as_user "$PERF" stat true
	assert_contains "$output" "sysctl kernel.perf_event_paranoid=1"
	run -1 as_user "$PERF" stat -a true
	assert_contains "$output" "measuring whole CPUs"
}

@test "--all-user and --all-kernel share out the faults" {
	need_root
	assert_between "$(count faults --all-user "$COUNTED" faults 2000)" 2000 2200
	assert_between "$(count faults --all-kernel "$COUNTED" faults 2000)" 0 100
}

@test "the exit status is the command's, and results go to standard error" {
	run -7 --separate-stderr "$PERF" stat sh -c 'echo out; exit 7'
	assert_equal "$output" out
	assert_contains "$stderr" "Performance counter stats for 'sh -c echo out; exit 7':"
	run -139 "$PERF" stat sh -c 'kill -SEGV $$'
	assert_contains "$output" "seconds time elapsed"
	run -127 "$PERF" stat ./absent
	assert_lacks "$output" "Performance counter"
}

@test "every run starts with our own signal mask, limits and descriptors" {
	ulimit -Sn 200
	probe='grep SigBlk /proc/self/status; ulimit -n; ls /proc/self/fd'
	assert_equal "$("$PERF" stat -o out -r 2 bash -c "$probe")" "$(bash -c "$probe; $probe")"
}

@test "-r gives the mean and its standard error, between --pre and --post" {
	need_getppid
	echo 0 >n
	own=$(count "$GETPPID" sh -c :)
	# 100, 200 and 300 calls.
	# shellcheck disable=SC2016
	run -0 csv -r 3 -e "$GETPPID" --pre 'echo $(($(cat n) + 100)) >n' --post 'cat n >>seen' \
		sh -c "read n <n; exec '$COUNTED' calls \$((n - $own))"
	assert_equal "$(column 1,4 <<<"$output")" "200,28.87%"
	assert_equal "$(xargs <seen)" "100 200 300"
}

@test "a failing --pre stops the run, and a failing --post keeps the counts" {
	run -1 "$PERF" stat --pre false touch ran
	[[ ! -e ran ]]
	run -1 "$PERF" stat --post false true
	assert_contains "$output" "seconds time elapsed"
	assert_contains "$output" "the --post command 'false' failed"
}

@test "-n and --table list only times" {
	run -0 "$PERF" stat -n -r 4 --table true
	assert_equal "$(grep -cE '^ +[0-9.]+ \([-+][0-9.]+\) #+$' <<<"$output")" 4
	assert_matches "$output" '^ +[0-9.]+ \+- [0-9.]+ seconds time elapsed  \( \+- *[0-9.]+% \)$'
	assert_lacks "$output" task-clock
}

@test "intervals add up to the whole, the last partial one included" {
	need_getppid
	assert_equal "$(csv -I 5 -e "$GETPPID" "$COUNTED" calls 300000 |
		awk -F, '{ sum += $2 } END { print sum }')" 300000
}

@test "--interval-count and --timeout end the command, with status 0" {
	run -0 csv -I 20 --interval-count 3 -e task-clock sleep 60
	assert_equal "${#lines[@]}" 3
	run -0 count duration_time --timeout 100 sleep 60
	assert_between "$output" 100000000 30000000000
}

@test "-D leaves out the start" {
	assert_equal "$(count faults -D 60s "$COUNTED" faults 100)" "<not counted>"
	assert_between "$(count faults -D 500 sh -c \
		"'$COUNTED' faults 3000; sleep 1; '$COUNTED' faults 1000")" 1000 2000
}

@test "-p and -t count a running task until it exits" {
	for option in -p -t; do
		mkfifo "go$option"
		sh -c "read line <go$option; exec '$COUNTED' faults 3000" &
		pid=$!
		csv "$option" "$pid" --per-thread -e faults -I 10 >"out$option" &
		until [[ -s out$option ]]; do sleep 0.01; done
		echo >"go$option"
		wait "$pid" $!
		assert_between "$(awk -F, '{ sum += $3 } END { print sum }' "out$option")" 3000 3300
		assert_matches "$(<"out$option")" "^ +[0-9.]+,[a-z-]+-$pid,"
	done
}

@test "a signal ends the counting and the command, and the counts are shown" {
	"$PERF" stat -o out sh -c 'echo $$ >pid; exec sleep 60' &
	until [[ -s pid ]]; do sleep 0.01; done
	kill -TERM $!
	wait $! || status=$?
	assert_equal "$status" 143
	assert_contains "$(<out)" "seconds time elapsed"
	[[ ! -d /proc/$(<pid) ]]
}

@test "-a counts every CPU, and -A, -C and --per-socket divide them" {
	need_root
	cpus=$(getconf _NPROCESSORS_ONLN)
	assert_near "$(csv -a -e cpu-clock sleep 0.5 | column 6)" "$cpus" 10
	assert_equal "$(csv -a -A -e cpu-clock true | wc -l)" "$cpus"
	assert_equal "$(csv -C 0 -A -e cpu-clock true | column 1)" CPU0
	for unit in core die socket; do
		assert_equal "$(csv -a --per-$unit -e cpu-clock true |
			awk -F, '{ sum += $2 } END { print sum }')" "$cpus"
	done
}

@test "cores and sockets follow the topology" {
	need_root
	[[ -d /sys/devices/system/cpu/cpu0/topology ]] || skip "needs a CPU topology"
	cd /sys/devices/system/cpu/cpu0/topology
	assert_matches "$(csv -C 0 --per-core -e cpu-clock true)" \
		"^S$(<physical_package_id)-D[0-9]+-C$(<core_id),1,"
}

@test "-G counts one cgroup" {
	need_getppid
	make_cgroups
	group=${CGROUPS##*/}
	run csv -e "$GETPPID" -G "$group" sh -c "'$COUNTED' calls 50
		echo \$\$ >$CGROUPS/cgroup.procs; sleep 0.05; exec '$COUNTED' calls 700"
	remove_cgroups
	assert_equal "$(column 1,4 <<<"$output")" "700,$group"
}

@test "-o replaces a file, --append adds to it, and a failed write is an error" {
	"$PERF" stat -o out -x, -e faults true
	"$PERF" stat -o out -x, -e task-clock true
	"$PERF" stat -o out --append -x, -e cpu-clock true
	assert_equal "$(grep -c '^# started on ' out)" 2
	assert_equal "$(squeeze <out | column 3 | sed s/:u//g)" "task-clock cpu-clock"
	run -1 "$PERF" stat -o /dev/full true
	run -1 "$PERF" stat --log-fd 77 touch ran
	[[ ! -e ran ]]
}

@test "options that contradict each other are refused" {
	for options in "-A" "--per-thread" "-x, -j" "-r 2 -I 10" "--interval-count 2" "-I 0" \
		"-n -e faults" "--table" "--all-user --all-kernel" "-o out --log-fd 1" "-p 1 -C 0"; do
		# shellcheck disable=SC2086
		run -129 "$PERF" stat $options true
	done
	run -129 "$PERF" record -e duration_time true
	assert_contains "$output" "only for perf stat"
}

# Keeps the columns of text, and the fields of the other layouts.
shape() {
	sed -E 's/(K|M|G)\/sec/\/sec/; /^\{|,/{ s/[0-9]+/9/g; b }; s/ +$//; s/[ 0-9]/_/g'
}

@test "text, CSV and JSON have the layouts of Debian's perf" {
	need_root
	need_reference
	[[ $("$REFERENCE" version) == *" 6.1."* ]] || skip "needs Linux perf 6.1"
	for format in "" "-x," -j; do
		for options in "" "-a" "-a -A" "-a --per-core" "-a --per-die" "-a --per-socket" "-C 0"; do
			for interval in "" "-I 50 --interval-count 1"; do
				read -ra words <<<"$format $options $interval -e cpu-clock,faults"
				[[ $options && $interval ]] || words+=("$SPLIT" $((${#interval} * 8)))
				echo "stat ${words[*]}"
				assert_equal "$("$PERF" stat "${words[@]}" 2>&1 | shape)" \
					"$("$REFERENCE" stat "${words[@]}" 2>&1 | grep -v Terminated | shape)"
			done
		done
	done
}
