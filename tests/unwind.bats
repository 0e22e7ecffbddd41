# Stacks of running programs. tests/workloads/stacks.c gives the right answers.
load helpers
load unwind

STACKS=$WORKLOADS/stacks
# The C library's frames have names only if its debug symbols are there.
MAIN='_start [^ ]+ [^ ]+ main a b'
THREAD='[^ C]+ [^ ]+ worker'
KEEP_FRAME_POINTERS=(-fno-omit-frame-pointer -DFRAME_POINTERS)

record() { "$PERF" record -q -g -e cpu-clock:u -c 1000000 -- "$@"; }

build() {
	cc -O2 -fomit-frame-pointer -fno-optimize-sibling-calls -D_GNU_SOURCE -pthread -o stacks \
		"$ROOT/tests/workloads/stacks.c" "$@" 2>build.log || fail "$(<build.log)"
}

@test "optimised code without frame pointers has whole stacks, for an ordinary user too" {
	as_user "$PERF" record -q -g -e cpu-clock:u -- "$STACKS" chain
	chown "$EUID" perf.data
	assert_stacks spin "$MAIN spin"
}

@test "report and script unwind the raw stacks of Linux perf" {
	need_reference
	"$REFERENCE" record -q -N --call-graph dwarf -e cpu-clock:u -c 1000000 "$STACKS" chain
	assert_stacks spin "$MAIN spin"
	run --separate-stderr "$PERF" report --stdio -g none --sort sym
	assert_between "$(awk '$NF == "main" { print $1 }' <<<"$output")" 90 100
	assert_lacks "$stderr" unwind
}

@test "20 KB of stack is whole, and 200 KB is cut" {
	record "$STACKS" deep 20
	assert_stacks spin "$MAIN $(repeated deep 20) spin"
	record "$STACKS" deep 200
	assert_stacks spin "CUT( deep){29,32} spin"
}

@test "a stack has up to 1,024 frames" {
	record "$STACKS" thin 1017
	assert_stacks spin "$MAIN( thin){1017} spin"
	record "$STACKS" thin 1100
	assert_stacks spin "CUT( thin){1023} spin"
}

@test "an untouched page cuts a stack, unless frame pointers lead past it" {
	record "$STACKS" hole
	assert_stacks spin "CUT hole spin"
	build "${KEEP_FRAME_POINTERS[@]}"
	record ./stacks hole
	assert_stacks spin "[^ C]+ main a b hole spin"
}

@test "frame pointers carry a walk past the copy, as far as the kernel follows them" {
	(($(</proc/sys/kernel/perf_event_max_stack) == 127)) || skip "needs perf_event_max_stack 127"
	build "${KEEP_FRAME_POINTERS[@]}"
	record ./stacks deep 100
	assert_stacks spin "[^ C]+ main a b( deep){100} spin"
	record ./stacks thread 100
	assert_stacks spin "[^ C]+ worker( deep){100} spin"
	record ./stacks deep 200
	assert_stacks spin "CUT( deep){126} spin"
}

check_linker() {
	local layout

	need_program "ld.$1"
	for layout in -pie -no-pie -static; do
		build -fuse-ld="$1" "$layout"
		record ./stacks chain
		assert_stacks spin "$MAIN spin"
	done
	build -fuse-ld="$1"
	record ./stacks clock
	assert_between "$(whole_percent read_clock)" 100 100
}

@test "bfd's layouts and PLT unwind" { check_linker bfd; }
@test "gold's layouts and PLT unwind" { check_linker gold; }
@test "lld's layouts and PLT unwind" { check_linker lld; }
@test "mold's layouts and PLT unwind" { check_linker mold; }

@test ".debug_frame serves, in the program or in a compressed debug file" {
	build -g -fno-asynchronous-unwind-tables -fno-unwind-tables
	record ./stacks chain
	assert_stacks spin "$MAIN spin"
	objcopy --only-keep-debug --compress-debug-sections stacks stacks.debug
	objcopy --strip-all --add-gnu-debuglink=stacks.debug stacks
	record ./stacks chain
	assert_stacks spin "$MAIN spin"
}

@test "code without CFI is whole with frame pointers, and cut without" {
	build -fno-asynchronous-unwind-tables -fno-unwind-tables "${KEEP_FRAME_POINTERS[@]}"
	record ./stacks chain
	assert_stacks spin "$MAIN spin"
	[[ $(uname -m) == x86_64 ]] || return 0
	build -fno-asynchronous-unwind-tables -fno-unwind-tables -ffixed-rbp
	record ./stacks deep 3
	assert_lacks "$(stacks | grep 'spin$')" "deep spin"
}

@test "a walk goes through a signal handler" {
	record "$STACKS" signal
	assert_stacks spin "$MAIN [^ ]*(raise|gsignal)( [^ ]+){2,3} handler spin"
}

@test "a thread's stack ends where the thread began" {
	record "$STACKS" thread 2
	assert_stacks spin "$THREAD deep deep spin"
}

@test "a walk leaves the vDSO" {
	record "$STACKS" clock
	assert_contains "$("$PERF" script -F ip,dso)" "[vdso]"
	assert_equal "$(stacks | grep clock_gettime | grep -Ev "^$MAIN read_clock ")" ""
}

@test "a library is unwound by its own rules where another one was" {
	local size

	for size in 100 1000; do
		cc -O2 -shared -fPIC -o "$size.so" -x c - <<-END
			__attribute__((noipa)) static void with_$size(void (*next)(void))
			{ volatile char room[$size]; room[0] = 0; next(); room[1] = 0; }
			void relay(void (*next)(void)) { with_$size(next); __asm__ volatile(""); }
		END
	done
	record "$STACKS" load ./100.so ./1000.so
	assert_stacks "with_100 spin" "$MAIN load relay with_100 spin"
	assert_stacks "with_1000 spin" "$MAIN load relay with_1000 spin"
	assert_stacks spin "$MAIN load relay with_1000? spin"
}

@test "a walk goes through the loader's lazy binding" {
	cc -O2 -shared -fPIC -o liblazy.so -x c - <<-'END'
		static void chosen(void) {}
		static void *choose(void)
		{ for (long i = 0; i < 100000000; i++) __asm__ volatile(""); return chosen; }
		void late(void) __attribute__((ifunc("choose")));
	END
	echo 'void late(void); int main(void) { late(); return 0; }' >main.c
	cc -O2 -o lazy main.c -L. -llazy -Wl,-z,lazy,-rpath,"$PWD"
	record ./lazy
	assert_stacks "(choose|late)" "_start [^ ]+ [^ ]+ main( [^ ]+){3}"
}

@test "JIT code is walked by its frame pointer" {
	record "$STACKS" jit
	assert_stacks spin "$MAIN compile_and_run [^ ]+ spin"
}

@test "a walk goes through Python's trampolines, and the report sees its functions" {
	python3.12 -X perf -c '' 2>/dev/null || skip "needs python3.12"
	record python3.12 -X perf -c $'def hot():\n for i in range(5000000): pass\ndef outer(): hot()\nouter()'
	rm -f "/tmp/perf-$("$PERF" script -F pid -G | awk 'END { print $1 }').map"
	assert_contains "$("$PERF" script -F ip,sym)" 'py::outer:<string>'
	run -0 "$PERF" report --stdio --no-children -g none
	assert_between "$(awk '{ print $3 }' <<<"${lines[0]}")" 95 100
	assert_lacks "$output" "cannot be seen"
}

@test "a goroutine's stack is whole, leaf and all" {
	need_program go
	cat >chain.go <<-'END'
		package main
		//go:noinline
		func spin() (sum int) { for i := 0; i < 200000000; i++ { sum += i }; return }
		//go:noinline
		func b() int { return spin() + 1 }
		//go:noinline
		func a() int { return b() + 1 }
		func main() { a() }
	END
	go build chain.go
	record ./chain
	assert_stacks main.spin "runtime.goexit[^ ]* runtime.main main.main main.a main.b main.spin"
}

@test "a JVM's compiled frames are whole only if it preserves the frame pointer" {
	need_program javac
	cat >Chain.java <<-'END'
		class Chain {
			static volatile int sink;
			static void spin() { for (int i = 0; i < 1000; i++) sink = i; }
			static void b() { spin(); sink++; }
			static void a() { b(); sink++; }
			public static void main(String[] words) { for (int i = 0; i < 100000; i++) a(); }
		}
	END
	javac Chain.java
	in_spin() {
		# shellcheck disable=SC2016 # The inner shell expands these.
		record sh -c 'echo $$ >pid; exec "$@"' sh java -XX:-Inline -XX:-UsePerfData -Xbatch \
			-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "$1" Chain >/dev/null
		"$PERF" script -F ip,sym | awk -v RS= -F'\n' '$1 $2 ~ /Chain.spin/ { all++
			whole += !/7fffffffffffffff/; skipping += !/7fffffffffffffff/ && !/Chain.b/ }
			END { print 100 * whole / all, 100 * skipping / all }'
		rm "/tmp/perf-$(<pid).map"
	}
	read -r whole skipping < <(in_spin -XX:+PreserveFramePointer)
	assert_between "$whole" 95 100
	assert_between "$skipping" 0 5
	read -r whole skipping < <(in_spin -XX:-PreserveFramePointer)
	assert_between "$whole" 0 5
}

@test "nearly all stacks of real programs are whole" {
	record python3 "$ROOT/tests/benchmark/interpret.py"
	assert_between "$(whole_percent)" 99 100
	seq 100000 >numbers
	record sort -R -o sorted numbers
	assert_between "$(whole_percent)" 99 100
}

@test "nearly all of node's stacks are whole" {
	need_program node
	record node -e 'for (let i = 0; i < 30; i++)
		JSON.stringify(Array.from({ length: 20000 }, Math.random).sort((a, b) => a - b))'
	assert_between "$(whole_percent)" 99 100
}
