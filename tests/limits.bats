# What a hostile recording cannot make perf do: allocate, wait, open or connect.
load helpers
load sched
load symbols

# limited MEBIBYTES WORD...: perf in that much address space. ASan reserves terabytes.
limited() {
	[[ $PERF == */sanitize/* ]] || ulimit -v $(($1 << 10))
	timeout 60 "$PERF" "${@:2}"
}

# survives COMMAND...: each gives a result or an error of its own, in little memory.
survives() {
	local command

	for command; do
		# shellcheck disable=SC2086 # A command is several words.
		(limited 200 $command >out 2>err) || (($? == 1)) || fail "$command:" "$(<err)" || return
		assert_lacks "$command: $(<err)" "out of memory" || return
	done
}

# unopened PATH WORD...: perf ends by itself, and never tries to open that path.
unopened() {
	need_program strace
	ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 timeout 60 \
		strace -f -e trace=%file -o calls "$PERF" "${@:2}" >out 2>err || fail "$(<err)" || return
	assert_contains "$(<calls)" "$1\"" || return
	assert_lacks "$(grep open calls)" "$1\""
}

@test "ordinary recordings are read in 200 MiB of address space" {
	mkdata <<-END
		event cycles sample=ip,tid,time,period,callchain
		mmap2 pid=1 start=0x1000 size=0x9000 path=$WORKLOADS/split
		sample pid=1 ip=0x2200 chain=user,0x2200,0x2300 repeat=30000
	END
	assert_contains "$(limited 200 report -n --sort dso | squeeze)" "30000 split"
	assert_equal "$(limited 200 script -G | wc -l)" 30000
	assert_contains "$(limited 200 flamegraph -o -)" "</html>"
}

@test "counts in features allocate nothing" {
	local feature

	for feature in {1..31} 198 199 200; do
		echo "feature $feature u32:0x7fffffff u32:0x7fffffff u64:0x7fffffff7fffffff u64:-1 u64:-1"
	done | cat - <(printf '%s\n' 'event cycles' 'sample ip=1') | mkdata
	survives "report --header -I" "script --header -I" "evlist -v" buildid-list "inject --embed -o new"
	assert_equal "$("$PERF" script -F ip | xargs)" 1
}

@test "the largest CPU numbers, tids and ids are not sizes" {
	{
		events waking migrate_task
		echo "feature nrcpus u32:-2 u32:-2"
		echo "event cpu-clock sample=identifier,ip,tid,time,cpu,period ids=0x7fffffffffffffff flags=sample_id_all,context_switch"
		for cpu in 0 65535 0x7ffffffe; do
			wake waking 1 $cpu 1 0x7ffffffe $cpu
			migrate 2 $cpu 1 0x7ffffffe $cpu $cpu
			switch 3 $cpu 1 S 0x7ffffffe
			echo "switch event=cpu-clock cpu=$cpu pid=0x7ffffffe"
			echo "sample event=cpu-clock cpu=$cpu pid=0x7ffffffe"
		done
	} | mkdata
	survives "sched "{latency,why,map,"timehist -SV"} "report --"{"sort cpu,tid",latency,processes} \
		script "flamegraph -o -" "export --format "{trace,firefox}
}

@test "more events than the limit are refused" {
	mkdata <<<$'file pipe\nevent cycles'
	# HEADER_ATTR records, each with the shortest attr.
	python3 -c 'import struct, sys
sys.stdout.buffer.write(struct.pack("IHH64x", 64, 0, 72) * 65536)' >>perf.data
	run -1 limited 200 script
	assert_contains "$output" "more than 65536 events"
}

@test "a compressed record that expands beyond the limit is refused" {
	# A frame of 4,000 blocks, each 128 KiB of the byte 0x10 (RFC 8878).
	mkdata <<<$'event cycles\nrecord type=81 body=28b52ffd0038'"$(printf '02001010%.0s' {1..4000})"
	run -1 limited 400 script
	assert_contains "$output" "expands to more than 256 MiB"
}

@test "a zstd window beyond the limit is refused" {
	mkdata <<<$'event cycles\nrecord type=81 body=28b52ffd009002001010'
	run -1 limited 100 script
	assert_contains "$output" "requires too much memory"
}

@test "stored names that state a size beyond their bytes are not unpacked" {
	mkdata <<-END
		feature 200 hex:$(printf PERFNAME | od -An -tx1 | tr -d ' ')01010e0100002f6100808080807f020000
		event cycles
		mmap2 pid=1 start=0x1000 size=0x1000 path=/a
		sample pid=1 ip=0x1000
	END
	run -0 limited 200 script
	assert_contains "$output" "names are damaged"
}

@test "no FIFO, device or kernel file is opened as a program, perf map or jitdump, even by a link" {
	local target path

	mkfifo fifo
	mkdir -p root/tmp
	mkdata <<-END
		event cycles
		default pid=7
		mmap2 start=0x1000 size=0x1000 path=/program
		mmap2 start=0x2000 size=0x1000 path=//anon
		mmap2 pid=8 start=0x3000 size=0x1000 path=/jit-8.dump
		sample ip=0x1000
		sample ip=0x2000
		sample pid=8 ip=0x2000
	END
	for target in "$PWD/fifo" /dev/zero /proc/self/status; do
		for path in root/{program,tmp/perf-7.map,jit-8.dump}; do
			ln -sf "$target" "$path"
			unopened "$path" script --symfs root
		done
	done
}

@test "a debuglink to a FIFO is not opened" {
	build_program program -g
	sample_file "$PWD/program" "" "$(offset program main)"
	objcopy --only-keep-debug program program.dbg
	objcopy --strip-all --add-gnu-debuglink=program.dbg program
	rm program.dbg && mkfifo program.dbg
	unopened "$PWD/program.dbg" script -F +srcline
}

@test "a .dwo file that is a FIFO is not opened" {
	echo 'int main(void) { return 0; }' >program.c
	cc -g -gsplit-dwarf -c program.c && cc -o program program.o
	sample_file "$PWD/program" "" "$(offset program main)"
	rm program.dwo && mkfifo program.dwo
	unopened program.dwo script -F +srcline
	assert_contains "$(<out)" program.c:1
}

@test "kallsyms in the build-id cache is not opened if it is a FIFO" {
	local cached=$HOME/.debug/.build-id/${SOME_ID:0:2}/${SOME_ID:2}/kallsyms

	mkdir -p "${cached%/*}" && mkfifo "$cached"
	mkdata <<-END
		event cycles
		build_id path=[kernel.kallsyms] id=$SOME_ID kernel
		mmap pid=-1 kernel start=0x8000 size=0x1000 path=[kernel.kallsyms]_text
		sample kernel ip=0x8000
	END
	unopened "$cached" script
}

@test "no socket is made for missing debug files, even with DEBUGINFOD_URLS" {
	local command port

	need_program strace
	build_program program -Wl,--build-id
	sample_file "$PWD/program" "$(build_id program)" "$(offset program main)"
	coproc python3 -c 'import socket, sys
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
sys.stdin.read()' 3>&-
	read -r port <&"${COPROC[0]}"
	for command in "script -F +srcline" "report --sort srcline" "annotate main" "inject --embed -o new"; do
		# shellcheck disable=SC2086 # A command is several words.
		DEBUGINFOD_URLS=http://127.0.0.1:$port ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 \
			timeout 60 strace -fqq -e trace=%network,execve -e signal=none -o calls "$PERF" $command >out
		assert_equal "$(grep -o '[a-z]\+(' calls)" "execve("
	done
	kill "$COPROC_PID"
}
