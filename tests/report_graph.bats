#!/usr/bin/env bats
# Children and call graphs.

load helpers
load report

# main calls a and b. Both call spin, and b also works itself.
calls() {
	names main a b spin
	build callchain <<-END
		sample ip=0x1310 chain=user,0x1310,0x1110,0x1010 period=30 repeat=2
		sample ip=0x1320 chain=user,0x1320,0x1210,0x1020 period=30
		sample ip=0x1220 chain=user,0x1220,0x1020 period=10
	END
}

graph() { report -q -s dso,sym "$@" | sed 's/\[JIT\] tid 10 *//; s/ *$//'; }

@test "children count callees" {
	calls
	assert_equal "$(rows -g none -s sym)" "\
100.00% 0.00% [.] main
90.00% 90.00% [.] spin
60.00% 0.00% [.] a
40.00% 10.00% [.] b"
	assert_equal "$(rows -g none -s dso)" "100.00% 100.00% [JIT] tid 10"
	assert_equal "$(rows -g none -s sym --no-children)" $'90.00% [.] spin\n10.00% [.] b'
	assert_equal "$(rows -g none -s sym -S a)" "60.00% 0.00% [.] a"
}

@test "a graph shows shares of all samples, and a fractal shares of the parent" {
	calls
	assert_equal "$(graph --percent-limit 95 -g 35)" "\
   100.00%     0.00%  [.] main
            |
            ---main
               |
               |--60.00%--a
               |          spin
               |
                --40.00%--b"
	assert_equal "$(graph --no-children --percent-limit 50 -g fractal,40)" "\
    90.00%  [.] spin
            |
            ---spin
               |
               |--66.67%--a
               |          main
               |
                --33.33%--[...]"
}

@test "flat and folded graphs list whole paths" {
	calls
	assert_equal "$(graph --no-children -g flat,50 | squeeze)" $'90.00% [.] spin\n60.00%\nspin\na\nmain\n10.00% [.] b'
	assert_equal "$(graph --no-children -g folded,caller,count | squeeze)" \
		$'90.00% [.] spin\n2 main;a;spin\n1 main;b;spin\n10.00% [.] b\n1 main;b'
	assert_equal "$(graph --no-children -G -g folded,0,1,period | squeeze)" \
		$'90.00% [.] spin\n60 main;a;spin\n10.00% [.] b\n10 main;b'
}

@test "--max-stack keeps the innermost frames" {
	calls
	assert_equal "$(rows -g none -s sym --max-stack 2 | cut -d' ' -f1,4 | xargs)" \
		"90.00% spin 60.00% a 40.00% b 10.00% main"
	assert_equal "$(rows -g none -s sym --max-stack 1 | cut -d' ' -f1,4 | xargs)" "90.00% spin 10.00% b"
}

@test "a call at the very end of a function belongs to that function" {
	names ends_in_abort next abort
	build callchain <<<"sample ip=0x1200 chain=user,0x1200,0x1100"
	assert_contains "$(graph --no-children -g folded)" "abort;ends_in_abort"
}

@test "a sample in the kernel keeps its place when the chain has only user frames" {
	names main
	build callchain <<<"sample kernel ip=0xffff0010 chain=user,0x1010"
	assert_contains "$(graph --no-children -g folded)" "100.00% 0xffff0010;main"
}

@test "the same chain is looked up again after its code is replaced" {
	names main spin
	build callchain <<-END
		sample ip=0x1110 chain=user,0x1110,0x1010
		mmap2 start=0x1000 size=0x100 path=/new
		sample ip=0x1110 chain=user,0x1110,0x1010
	END
	assert_equal "$(graph --no-children -g folded | squeeze | tail -2)" $'50.00% spin;main\n50.00% spin;0x10'
}

# Each row's folded paths, as random-stacks prints them.
paths() {
	report -q -s sym "$@" | awk '/\[\.\]/ { row = $NF; next } NF { print row, $0 }' | LC_ALL=C sort
}

@test "random recursive stacks give the totals and paths that brute force gives" {
	mkdir -p root/tmp
	for seed in 1 2 3; do
		random-stacks "$seed" describe | mkdata
		random-stacks "$seed" map >root/tmp/perf-4242.map
		for order in caller callee; do
			assert_equal "$(paths -g "folded,0,period,$order")" "$(random-stacks "$seed" "$order")"
			assert_equal "$(paths -g "folded,0,period,$order" --no-children)" \
				"$(random-stacks "$seed" "$order-self")"
		done
		assert_equal "$(rows -s sym -g none --show-total-period | awk '{ print $5, $3, $1 }' | sort)" \
			"$(random-stacks "$seed" rows | awk '{ row[NR] = $1 " " $2; children[NR] = $3; all += $2 }
				END { for (i = 1; i <= NR; i++) printf "%s %.2f%%\n", row[i], 100 * children[i] / all }')"
	done
}

@test "the number of threads does not change a report" {
	mkdir -p root/tmp
	random-stacks 4 describe | mkdata
	random-stacks 4 map >root/tmp/perf-4242.map
	cpu=$(taskset -cp $$ | grep -o '[0-9]*$')
	assert_equal "$(taskset -c "$cpu" "$PERF" report --symfs root -s tid,sym)" "$(report -s tid,sym)"
}

@test "a real program's graphs are those of Debian's perf" {
	need_reference
	"$REFERENCE" record -N -q -e cpu-clock:u -g --user-callchains "$WORKLOADS/split" 300 ||
		skip "needs Debian's perf to record"
	for options in "" --no-children "-g callee" "--no-children -g fractal,5" "-g flat" "-g folded"; do
		read -ra words <<<"--stdio --no-inline --percent-limit 10 $options"
		assert_equal "$("$PERF" report "${words[@]}" | squeeze | sort)" \
			"$("$REFERENCE" report "${words[@]}" | squeeze | sort)"
	done
}

@test "under --sort symbol a graph does not repeat its row" {
	calls
	assert_equal "$(rows -s sym -S a)" $'60.00% 0.00% [.] a\n|\n---spin'
}

@test "each thread's row has that thread's graph" {
	names main a b spin
	build callchain <<-END
		sample tid=11 ip=0x1310 chain=user,0x1310,0x1110 period=30
		sample tid=12 ip=0x1310 chain=user,0x1310,0x1010 period=1
		sample tid=13 ip=0x1310 chain=user,0x1310,0x1210 period=69
	END
	assert_equal "$(rows -s tid,sym --no-children --percent-limit 5 -g folded)" "\
69.00% 13::13 [.] spin
69.00% spin;b
30.00% 11::11 [.] spin
30.00% spin;a"
}

@test "a stack that was cut hangs under [truncated], and the report says how many were" {
	names main spin
	mkdata <<-END
		event cycles sample=ip,tid,time,period,callchain max_stack=1024
		default pid=10 period=1
		mmap2 start=0x1000 size=0x1000 path=//anon
		sample ip=0x1110 chain=user,0x1110,0x1010 repeat=3
		sample ip=0x1110 chain=user,0x1110,0x7fffffffffffffff
	END
	run -0 report --no-children -g folded,caller
	assert_equal "${lines[0]}" "# Quality: 75.0% whole stacks, 100.0% named samples, 0.0% lost samples"
	assert_contains "${lines[1]}" "truncated in [JIT] tid 10 (25.0%): for deep stacks record with --call-graph dwarf,"
	assert_equal "$(squeeze <<<"$output" | tail -2)" $'75.00% main;spin\n25.00% [truncated];spin'
	assert_contains "$(report --no-children -g none -s comm)" "# Quality: 75.0% whole stacks, 0.0% lost"
	assert_contains "$(rows -g none -s dso)" "25.00% 0.00% [truncated]"
}

@test "the kernel's chains are whole if they reach main, and cut at its limit" {
	names main spin
	build callchain <<-END
		sample ip=0x1110 chain=user,0x1110,0x1010,0xbad repeat=2
		sample ip=0x1110 chain=user,0x1110,0xbad
		sample ip=0x1110 chain=user$(printf ',0x1110%.0s' {1..127})
	END
	run -0 report -g none -s sym
	assert_contains "${lines[0]}" "50.0% whole stacks"
	assert_contains "${lines[1]}" "record with -g, which needs no frame pointers"
	assert_contains "$(squeeze <<<"$output")" "25.00% 0.00% [.] [truncated]"
}

@test "missing names are blamed on their objects, and a silent runtime gets its flags" {
	for runtime in node:--perf-basic-prof libjvm.so:+DumpPerfMapAtExit "python3.12:-X perf"; do
		build <<-END
			mmap2 start=0x5000 size=0x1000 path=/gone/${runtime%%:*}
			sample ip=0x5010 repeat=3
			sample ip=0x1010
		END
		run -0 report
		assert_contains "${lines[1]}" "Names are missing in ${runtime%%:*} (75.0%), [JIT] tid 10 (25.0%)"
		assert_matches "${lines[2]}" "functions cannot be seen: run it as .*\\${runtime#*:}"
	done
	names hot
	assert_lacks "$(report)" "cannot be seen"
}

@test "inlined functions have frames and children, and lines have rows" {
	need_native
	cat >inlined.c <<-'END'
		static volatile long sink;
		static inline __attribute__((always_inline)) void inner(void)
		{ for (long i = 0; i < 100000000; i++) sink += i; }
		static inline __attribute__((always_inline)) void middle(void) { inner(); }
		__attribute__((noinline)) void outer(void) { middle(); }
		int main(void) { outer(); return sink & 0; }
	END
	cc -O1 -g -o inlined inlined.c
	"$PERF" record -q -g -e cpu-clock:u -o perf.data ./inlined
	assert_matches "$("$PERF" report --no-children -g folded)" '^[0-9.]+% inner \(inlined\);middle \(inlined\);outer'
	read -r children self _ < <("$PERF" report -q -g none -s sym -S inner)
	assert_between "$children" 80 100
	assert_equal "$self" 0.00%
	assert_lacks "$("$PERF" report --no-inline)" "(inlined)"
	assert_matches "$("$PERF" report -q --no-children -g none -s srcline,srcfile,sym | head -1)" \
		'inlined.c:3 +inlined.c +\[\.\] outer$'
}
