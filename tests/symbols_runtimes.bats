# JIT code in live recordings. Each runtime's file is removed before the recording is read.
load helpers
load record

export JIT=$WORKLOADS/jit

# share PATTERN: the percentage of the samples in perf.data whose symbols match.
share() {
	"$PERF" script -G -F ip,sym | awk -v pattern="$1" '$0 ~ pattern { n++ } END { print 100 * n / NR }'
}

# Removes the perf maps of the recorded processes.
remove_maps() {
	local pid

	for pid in $("$PERF" script -F pid | sort -u); do
		rm -f "/tmp/perf-$pid.map"
	done
}

need_containers() {
	need_root
	unshare -mpf mount -t tmpfs none /tmp 2>/dev/null || skip "needs namespaces"
}

# record_container ARGUMENT: runs the workload as pid 1, with a /tmp that vanishes with it.
record_container() {
	# shellcheck disable=SC2016
	"$PERF" record -o perf.data "${CLOCK[@]}" unshare -mpf sh -c \
		'exec 5<"$0" && mount -t tmpfs none /tmp && cd /tmp && exec /proc/self/fd/5 "$1"' "$JIT" "$1"
}

@test "a jitdump that is written late is read by time, on either clock" {
	for option in '' -kmono; do
		rm "$("$PERF" record -o perf.data "${CLOCK[@]}" $option "$JIT" dump)"
		assert_between "$(share ' first$')" 55 90
		assert_between "$(share ' second$')" 10 45
	done
}

@test "a perf map that is written at exit is stored" {
	rm "$("$PERF" record -o perf.data "${CLOCK[@]}" "$JIT" map)"
	assert_between "$(share ' second$')" 80 100
}

@test "a container's perf map is found by the inner pid" {
	need_containers
	assert_equal "$(record_container map)" /tmp/perf-1.map
	assert_between "$(share ' second$')" 70 100
}

@test "a container's jitdump is read after it has gone" {
	need_containers
	assert_equal "$(record_container dump)" jit-1.dump
	assert_between "$(share ' first$')" 50 90
	assert_between "$(share ' second$')" 10 45
}

@test "a map is trusted if the process's user owns it, and not if a third user does" {
	need_root
	install -m 755 "$JIT" "$TEST_DIR/copies/"
	user=(setpriv --reuid "$ORDINARY_USER" "$TEST_DIR/copies/jit")
	rm "$("$PERF" record -o perf.data "${CLOCK[@]}" "${user[@]}" map)"
	assert_between "$(share ' second$')" 70 100
	# shellcheck disable=SC2016
	"$PERF" record -o perf.data "${CLOCK[@]}" sh -c 'chown 54321 "$("$@")"' sh "${user[@]}" map 2>messages
	remove_maps
	assert_equal "$(share ' second$')" 0
	assert_contains "$(<messages)" "nor to the process's user"
}

write_script() {
	cat >hot.js <<-'END'
		function hot(n) {
			let sum = 0;
			for (let i = 0; i < n; i++) sum = (sum * 31 + i) | 0;
			return sum;
		}
		for (let i = 0; i < 3000; i++) hot(100000);
	END
}

@test "node --perf-basic-prof" {
	need_program node
	write_script
	"$PERF" record -o perf.data "${CLOCK[@]}" node --perf-basic-prof hot.js
	remove_maps
	assert_between "$(share 'hot\\.js')" 30 100
}

@test "node --perf-prof, with lines" {
	need_program node
	write_script
	"$PERF" record -o perf.data "${CLOCK[@]}" node --perf-prof hot.js
	rm jit-*.dump
	assert_between "$(share 'hot\\.js')" 30 100
	# Node.js at times writes freed memory in place of the name, and then there are no lines.
	assert_matches "$("$PERF" report -q -s srcline | head -1)" ' (hot\.js:3|\?\?:0)$'
}

@test "Java, which writes its map as it exits" {
	need_program javac
	cat >Hot.java <<-'END'
		class Hot {
			static int sum;
			static void hot() { for (int i = 0; i < 100000; i++) sum = sum * 31 + i; }
			public static void main(String[] words) { for (int i = 0; i < 5000; i++) hot(); }
		}
	END
	javac Hot.java
	java=(java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit)
	"$PERF" record -o perf.data "${CLOCK[@]}" "${java[@]}" Hot
	remove_maps
	assert_between "$(share 'Hot\\.(hot|main)')" 30 100
}

@test "Python's -X perf" {
	python3.12 -V &>/dev/null || skip "needs python3.12"
	"$PERF" record -o perf.data -e cpu-clock -g python3.12 -X perf -c $'def hot():\n sum(range(10**7))\nhot()'
	remove_maps
	assert_contains "$("$PERF" script -F ip,sym)" 'py::hot:<string>'
}
