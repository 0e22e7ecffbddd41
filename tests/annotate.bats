#!/usr/bin/env bats
# perf annotate, on recordings built for a program whose instructions are known.

load helpers

# The program is mapped at 0x10000. Its labels give the addresses of instructions.
# shellcheck disable=SC2016 # The dollar signs are the assembler's.
compile() {
	[[ $PERF_MACHINE == x86_64 ]] || skip "needs x86-64"
	# shellcheck disable=SC2016 # The dollar is the assembler's.
	printf '%b\n' '\t.globl main' '\t.type main, @function' 'main:' \
		'\tmov $9, %ebx' '.Lloop:' '\tcall helper' '\tcall getpid@PLT' \
		'\tcall *getuid@GOTPCREL(%rip)' '\tdec %ebx # \033[31m' '\tjnz .Lloop' '\tret' \
		'\t.size main, .-main' '\t.type helper, @function' "helper: ${1-nop}" '\tret' \
		'\t.size helper, .-helper' '\t.section .note.GNU-stack,"",@progbits' >demo.s
	gcc -g -pie -Wl,--build-id -o demo demo.s
	MAIN=$((0x$(nm demo | awk '$3 == "main" { print $1 }')))
}

# build [MMAP2_KEYS]: 3 samples on main's dec, 1 on its mov, and 2 in helper.
build() {
	mkdata <<-END
		event cycles
		default pid=10 period=10
		comm name=demo
		mmap2 start=0x10000 size=0x4000 path=$PWD/demo ${1-build_id=$(build_id demo)}
		sample ip=$((0x10000 + MAIN + 21)) repeat=3
		sample ip=$((0x10000 + MAIN))
		sample ip=$((0x10000 + MAIN + 26)) repeat=2
	END
}

hex() { printf %x $((MAIN + $1)); }

@test "each instruction and line has its share of the function" {
	compile && build
	run -0 "$PERF" annotate --stdio main
	assert_contains "$output" "Disassembly of demo for cycles (4 samples, percent: local period)"
	assert_contains "$output" "<main>:  66.67% of the event"
	assert_matches "$output" "^ +25.00 : +$(hex 0): +mov +.0x9,%ebx$"
	assert_matches "$output" "^ +75.00 : +$(hex 21): │ +dec +%ebx$"
	assert_matches "$output" '^ +75.00 \| +9 +│ +dec %ebx # \\x1b\[31m$'
	assert_matches "$output" "^ +0.00 : +$(hex 25): +ret$"
	assert_lacks "$output" nop
}

@test "jumps have arrows, and calls have names" {
	compile && build
	run -0 "$PERF" annotate main --stdio
	assert_matches "$output" "$(hex 5): ┌> +call +$(hex 26) <helper>$"
	assert_matches "$output" "│ +call +[0-9a-f]+ <getpid@plt>$"
	assert_matches "$output" "│ +call .* <getuid@got>$"
	assert_matches "$output" "└─ +jne +$(hex 5) <main\+0x5>$"
}

@test "on arm64, branches have arrows, and calls and address loads have none" {
	[[ $PERF_MACHINE == aarch64 ]] || skip "needs arm64"
	need_program clang
	need_program ld.lld
	clang --target=aarch64-linux -fuse-ld=lld -nostdlib -shared -Wl,-z,separate-code -o demo \
		-x assembler - <<-'END'
			.type main, %function
			main: mov w19, #9
			1: bl helper
			bl getpid
			adr x0, 2f
			subs w19, w19, #1
			b.ne 1b
			2: ret
			.size main, .-main
			.type helper, %function
			helper: ret
			.size helper, .-helper
		END
	MAIN=$((0x$(nm demo | awk '$3 == "main" { print $1 }')))
	mkdata <<-END
		event cycles
		default pid=10 period=10
		mmap2 start=0x100000 size=0x40000 path=$PWD/demo
		sample ip=$((0x100000 + MAIN + 16)) repeat=3
		sample ip=$((0x100000 + MAIN))
	END
	run -0 "$PERF" annotate --stdio main
	assert_matches "$output" "^ +25.00 : +$(hex 0): +mov +w19, #0x9"
	assert_matches "$output" "$(hex 4): ┌> +bl +$(hex 28) <helper>$"
	assert_matches "$output" "$(hex 8): │ +bl +[0-9a-f]+ <getpid@plt>$"
	assert_matches "$output" "^ +75.00 : +$(hex 16): │ +subs +w19, w19, #0x1$"
	assert_matches "$output" "└─ +b.ne +$(hex 4) <main\+0x4>"
	assert_matches "$output" "$(hex 24): +ret$"
}

@test "a recording with stored names gives the same listing" {
	compile && build
	"$PERF" inject --embed -i perf.data -o stored.data
	assert_equal "$("$PERF" annotate -i stored.data main)" "$("$PERF" annotate main)"
}

@test "without a symbol the hottest functions come first" {
	compile && build
	names() { "$PERF" annotate "$@" | grep -o '<[a-z]*>:' | paste -sd' '; }
	assert_equal "$(names)" "<main>: <helper>:"
	assert_equal "$(names --max-functions 1)" "<main>:"
	assert_equal "$(names --percent-limit 40)" "<main>:"
	assert_equal "$(names -s helper)" "<helper>:"
}

@test "code that is in no file takes no place among the hottest" {
	compile
	mkdir -p root/tmp "root$PWD" && cp demo "root$PWD"
	echo "1000 100 jitted" >root/tmp/perf-10.map
	mkdata <<-END
		event cycles
		default pid=10 period=10
		mmap2 start=0x10000 size=0x4000 path=$PWD/demo
		mmap2 start=0x1000 size=0x1000 path=//anon
		sample ip=0x1010 repeat=5
		sample ip=$((0x10000 + MAIN))
	END
	run -0 "$PERF" annotate --symfs root --max-functions 1
	assert_contains "$output" "<main>:"
	[[ $output != *jitted* ]]
}

@test "options choose the figures, the syntax and the source" {
	compile && build
	assert_matches "$("$PERF" annotate -n -M intel main)" "^ +3 : .* dec +ebx$"
	assert_matches "$("$PERF" annotate --show-total-period main)" "^ +30 : .* dec"
	assert_matches "$("$PERF" annotate -n -i perf.data -i perf.data main)" "^ +6 : .* dec"
	assert_lacks "$("$PERF" annotate --no-source main)" "demo.s"
	mkdir -p "moved$PWD" && mv demo.s "moved$PWD"
	assert_contains "$("$PERF" annotate --prefix moved main)" "jnz .Lloop"
}

@test "a source that is not a regular file gives only its line numbers" {
	compile && build
	rm demo.s && mkfifo demo.s
	run -0 timeout 20 "$PERF" annotate main
	assert_matches "$output" "^ +75.00 \| +9 .* // $PWD/demo.s:9$"
}

@test "a source that is newer than the recording is pointed out" {
	compile && build
	touch -d '+1 hour' demo.s
	run -0 "$PERF" annotate main
	assert_contains "$output" "demo.s is newer than the recording"
}

@test "a binary that has changed or gone is refused" {
	compile && build
	"$PERF" inject --embed -i perf.data -o stored.data
	compile hlt
	for data in perf.data stored.data; do
		run -1 "$PERF" annotate -i $data main
		assert_contains "$output" "demo: it has changed since the recording"
		assert_lacks "$output" Percent
	done
	rm demo
	run -1 "$PERF" annotate -i stored.data main
	assert_contains "$output" "cannot annotate main: $PWD/demo: No such file or directory"
}

@test "refusing the hottest function is a failure, though another is shown" {
	compile
	cp demo other
	mkdata <<-END
		event cycles
		default pid=10 period=10
		mmap2 start=0x10000 size=0x4000 path=$PWD/demo
		mmap2 start=0x20000 size=0x4000 path=$PWD/other
		sample ip=$((0x10000 + MAIN)) repeat=3
		sample ip=$((0x20000 + MAIN + 26))
	END
	"$PERF" inject --embed -i perf.data -o stored.data
	rm demo
	run -1 "$PERF" annotate -i stored.data
	assert_contains "$output" "cannot annotate main"
	assert_contains "$output" "<helper>:"
}

@test "without a build-id, a newer binary is refused" {
	compile && build ""
	run -0 "$PERF" annotate main
	touch -d '+1 hour' demo
	run -1 "$PERF" annotate main
	assert_contains "$output" "it has changed since the recording"
	run -0 "$PERF" annotate --symfs / main
}

@test "a name without samples, and two names, are errors" {
	compile && build
	run -1 "$PERF" annotate absent
	assert_contains "$output" "no program or library has samples in 'absent'"
	run -129 "$PERF" annotate main helper
}

@test "a running program's samples fall on the lines of its loop" {
	need_native
	"$PERF" record -q "$WORKLOADS/split" 200
	run -0 "$PERF" annotate heavy
	assert_contains "$output" "spin (inlined)"
	assert_between "$(awk '/while \(turns|value \* value/ { sum += $1 } END { print sum }' <<<"$output")" 90 100.1
}
