#!/usr/bin/env bats
# Unwinding while recording, and the names that a recording carries.

load helpers
load record

@test "-g gives whole stacks without frame pointers, and stores only addresses" {
	SPINNERS_SECRET=terces-eht "$PERF" record -g -o data "$SPINNERS" 1 200
	assert_whole data
	assert_contains "$(attr data)" CALLCHAIN
	assert_lacks "$(attr data)" _USER
	assert_lacks "$(attr data)" sample_stack_user
	run -1 grep -a -e the-secret -e terces-eht data
}

@test "a pipe gets the same stacks and no stack memory" {
	SPINNERS_SECRET=terces-eht "$PERF" record -g -o - "$SPINNERS" 1 200 >data
	assert_whole data
	run -1 grep -a the-secret data
}

@test "an ordinary user gets whole stacks, with the usual and the old limit on locked memory" {
	need_paranoid_2
	for limit in "$(prlimit --memlock --noheadings --raw -o SOFT)" 65536; do
		as_user prlimit "--memlock=$limit" "$PERF" record -g -o data "$SPINNERS" 1 200
		assert_whole data
	done
}

@test "--keep-stacks stores the stacks themselves" {
	SPINNERS_SECRET=terces-eht "$PERF" record --keep-stacks -g -o data "$SPINNERS" 1 100
	assert_contains "$(attr data)" 'REGS_USER|STACK_USER'
	assert_contains "$(attr data)" 'sample_stack_user: 32768'
	grep -aq the-secret data
	assert_whole data
}

@test "Debian's perf shows the same stacks, unwound or kept" {
	need_reference
	for option in -g --keep-stacks; do
		"$PERF" record "$option" -o data "$SPINNERS" 1 100
		assert_contains "$("$REFERENCE" script --no-inline -F ip,sym -i data | awk '{ print $2 }' | xargs)" "spin b a main"
	done
}

@test "the size of the copy is rounded and capped, and a later -g keeps it" {
	for sizes in 8191:8192 16K:16384 64000:64000 65535:65528 1M:65528; do
		"$PERF" record --call-graph "dwarf,${sizes%:*}" -g --keep-stacks -o data true
		assert_contains "$(attr data)" "sample_stack_user: ${sizes#*:}"
	done
}

@test "fp stays the kernel's, and so do the chains of tracepoints unless dwarf is asked for" {
	"$PERF" record --call-graph fp -g -o data "$SPINNERS" 1 100
	assert_lacks "$(stacks data)" "spin b a main"
	need_getppid
	run -0 "$PERF" record -g -e "$GETPPID" -o data "$WORKLOADS/ask_parent" 20000
	assert_equal "$(claimed "$output")" 20000
	"$PERF" record --call-graph dwarf -e "$GETPPID" -o data "$WORKLOADS/ask_parent" 10
	assert_equal "$(stacks data | grep -c 'getppid main .*_start $')" 10
}

@test "fields on either side of the stack survive" {
	"$PERF" record -g -d -R -e '{cpu-clock,task-clock}:S' -o data "$SPINNERS" 1 100
	assert_whole data
	run -0 --separate-stderr "$PERF" script -i data -G -F event,period
	assert_equal "${stderr?}" ""
	assert_contains "$output" task-clock
}

@test "without -F the rate drops until a ring holds 25 ms" {
	run -0 "$PERF" record -g -m 512K -o data true
	# 512 KiB hold 15.75 samples of 32.5 KiB.
	assert_contains "$output" "sampling at 630 Hz"
	assert_contains "$(attr data)" 'sample_freq }: 630,'
	run -0 "$PERF" record -g -m 512K -F 1000 -o data true
	assert_lacks "$output" "sampling at"
	assert_contains "$(attr data)" 'sample_freq }: 1000,'
	run -0 "$PERF" record --call-graph fp -m 512K -o data true
	assert_lacks "$output" "sampling at"
}

@test "the rate follows the rings that an ordinary user really gets" {
	need_paranoid_2
	run -0 as_user prlimit --memlock=65536 "$PERF" record -g -o data true
	assert_matches "$output" 'sampling at [0-9]{2,3} Hz'
	assert_contains "$output" 'sysctl kernel.perf_event_mlock_kb='
}

@test "eight spinning threads lose nothing" {
	need_root
	run -0 "$PERF" record -g -o data "$SPINNERS" 8 100
	assert_lacks "$output" "were full"
	assert_equal "$(stacks data | wc -l)" "$(claimed "$output")"
}

@test "stacks reach the file while recording, and survive a kill" {
	"$SPINNERS" 1 60000 3>&- &
	"$PERF" record -g -z -p $! -o data 3>&- &
	wait_until has_samples data 200
	kill -KILL $!
	wait $! || true
	assert_whole data
}

@test "the names survive a rebuild in place, in flat recordings too" {
	cp "$SPINNERS" program
	"$PERF" record -g -o data ./program 1 100
	"$PERF" record -o flat ./program 1 100
	before=$("$PERF" script -i data)
	cp "$SPLIT" program
	assert_whole data
	assert_equal "$("$PERF" script -i data)" "$before"
	rm program
	assert_matches "$("$PERF" report -i flat --stdio --sort sym)" '\[\.\] spin'
}

@test "a program that is replaced during the recording keeps the names of each build" {
	"$PERF" record -g -o data sh -c \
		"cp '$SPINNERS' program; ./program 1 200; rm program; cp '$SPLIT' program; ./program 200; rm program"
	assert_whole data
	assert_contains "$(stacks data)" "heavy b a main"
}

@test "so does one that is overwritten in place" {
	"$PERF" record -g -o data sh -c \
		"cp '$SPINNERS' program; ./program 1 200; cp '$SPLIT' program; ./program 200; : >program"
	assert_whole data
	assert_contains "$(stacks data)" "heavy b a main"
}

@test "two builds without build-ids at one path lend each other no names" {
	for name in one two; do
		echo "void $name(void) { for (volatile int i = 0; i < 100000000; i++); } int main(void) { $name(); }" |
			cc -x c -Wl,--build-id=none -o "$name" -
	done
	run -0 "$PERF" record -o data sh -c 'cp one program; ./program; cp two program; ./program'
	assert_contains "$output" "link with --build-id"
	run -0 "$PERF" script -i data -F ip,sym,dso
	assert_equal "$(awk '/program/ { print $2 }' <<<"$output" | sort -u)" "[unknown]"
	assert_lacks "$output" damaged

	"$PERF" record -o data sh -c 'cp one program; ./program; cp one program; ./program'
	assert_contains "$("$PERF" script -i data -F ip,sym)" " one"
}

@test "an ordinary user attaches to a program that has been deleted" {
	cp "$SPLIT" program
	# shellcheck disable=SC2016
	as_user sh -c './program 60000 3>&- & trap "kill $!" EXIT
		until grep -qx program /proc/$!/comm && grep -q libc /proc/$!/maps; do sleep 0.05; done
		rm -f program
		"$0" record -g -o data -p $! sleep 0.5' "$PERF"
	chown "$EUID" data
	assert_contains "$(stacks data)" "heavy b a main"
}

@test "a container is named and unwound after it has gone" {
	need_root
	mkdir private
	unshare -mpf mount -t tmpfs none private || skip "needs namespaces"
	"$PERF" record -g -o data unshare -mpf sh -c \
		"mount -t tmpfs none private; cp '$SPINNERS' private/program; private/program 1 200"
	[[ ! -e private/program ]]
	assert_whole data
}

@test "each of 200 loaded libraries is named after it has gone" {
	echo 'void work(void) { for (volatile int i = 0; i < 3000000; i++); }' |
		cc -x c -O2 -g -shared -fPIC -o library -
	for i in {1..200}; do cp library "$i.so"; done
	"$PERF" record -g -o data "$WORKLOADS/load_all" ./*.so
	rm ./*.so
	assert_between "$("$PERF" script -i data -F ip,sym,dso | awk '$2 == "work" { print $3 }' | sort -u | wc -l)" 190 200
}

@test "a recording that has no room for its names is kept" {
	# A long name that does not compress.
	name=f$(head -c 30000 /dev/urandom | od -An -tx1 | tr -d ' \n')
	echo "int $name(void) { for (volatile int i = 0; i < 200000000; i++); } int main(void) { $name(); }" |
		cc -x c -o program -
	run -1 prlimit --fsize=20000 "$PERF" record -F 200 -o data ./program
	assert_contains "$output" "the recording is whole"
	run -0 --separate-stderr "$PERF" script -i data -F ip,sym
	assert_equal "${stderr?}" ""
	assert_contains "$output" "${name:0:100}"
}

@test "the kernel functions in a tracepoint's fields are stored" {
	need_tracepoints
	"$PERF" record -e timer:hrtimer_start -o data sleep 0.01
	assert_contains "$("$PERF" script -i data)" function=hrtimer_wakeup
}

@test "the function that a page fault touched is stored" {
	cc -x c -O1 -o program - <<-'END'
		#include <sys/mman.h>
		__asm__(".text; .balign 65536; .type far, @function; far: .skip 65536; .size far, 65536");
		extern volatile char far[];
		/* The kernel may have mapped the page along with a neighbour. */
		int main(void) { madvise((void *)far, 65536, MADV_DONTNEED); return far[0]; }
	END
	"$PERF" record -e page-faults:u -c 1 -d -o data ./program
	rm program
	assert_matches "$("$PERF" script -i data -F addr,ip,sym)" ' far .* main'
}

@test "stacks that end in a file which has gone are not blamed on their depth" {
	cp "$SPINNERS" program
	"$PERF" record -g --keep-stacks -e cpu-clock:u -F 200 -o - ./program 1 100 >data
	rm program
	assert_matches "$("$PERF" report -i data --stdio 2>/dev/null)" \
		'truncated in program .*its file could not be read'
}
