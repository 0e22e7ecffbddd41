# Unwinding of built files, over hand-written code for both architectures.
load helpers
load sched
load symbols
load unwind

SP=0x7f0000001000
# The frame pointer, sp and pc; and before them the link register.
X86_REGISTERS=0x1c0
ARM64_REGISTERS=0x1e0000000

# assemble TRIPLE: links standard input as ./code.
assemble() {
	need_program llvm-mc
	need_program ld.lld
	llvm-mc -triple "$1" -filetype obj -o code.o
	ld.lld --eh-frame-hdr --image-base 0x400000 -z separate-loadable-segments -o code code.o
}

# at SYMBOL [DISTANCE]
at() { echo $(($(address code "$1") + ${2:-0})); }

# words NUMBER...: as a stack's bytes.
words() {
	python3 -c 'import sys
print("".join((int(word, 0) % 2**64).to_bytes(8, "little").hex() for word in sys.argv[1:]))' "$@"
}

# recording ARCH REGISTER_MASK SAMPLE_KEY...
recording() {
	mkdata <<-END
		feature arch $1
		event cycles sample=ip,tid,time,period,callchain,regs_user,stack_user regs_user=$2
		default pid=10
		comm name=demo
		mmap2 start=0x400000 size=0x100000 path=$PWD/code
		mmap2 start=0x7f0000000000 size=0x10000 path=[stack] data
		sample ${*:3}
	END
}

x86_code() {
	assemble x86_64-linux <<-'END'
		.macro function name
		.globl \name; .type \name, @function; .size \name, 32; .balign 32; \name:
		.endm
		function _start
		.cfi_startproc; .cfi_undefined rip; .fill 32, 1, 0x90; .cfi_endproc
		.skip 128
		function framed
		.cfi_startproc; .cfi_def_cfa rbp, 16; .cfi_offset rbp, -16; .fill 32, 1, 0x90; .cfi_endproc
		function frameless
		.cfi_startproc; .fill 32, 1, 0x90; .cfi_endproc
		function bare
		push %rbp; mov %rsp, %rbp; nop; pop %rbp; ret
		function restorer
		mov $15, %rax; syscall
		function clone
		.cfi_startproc; mov $56, %eax; .cfi_endproc
		syscall; test %rax, %rax; jl 1f; je 1f; ret; 1:
		.data
		variable: .quad 0, 0
	END
}

# x86 PC FP STACK_WORDS [KEY...]
x86() {
	# shellcheck disable=SC2086 # The words are a list.
	recording x86_64 $X86_REGISTERS "ip=$1 regs_user=$2,$SP,$1 stack=$(words $3)" "${@:4}"
	stacks
}

arm64_code() {
	assemble aarch64-linux <<-'END'
		.macro function name
		.globl \name; .type \name, @function; .size \name, 16; .balign 32; \name:
		.endm
		function _start
		.cfi_startproc; .cfi_undefined x30; nop; nop; .cfi_endproc
		.skip 128
		function signing
		.cfi_startproc; hint 25; .cfi_negate_ra_state
		stp x29, x30, [sp, -32]!
		.cfi_def_cfa_offset 32; .cfi_offset x29, -32; .cfi_offset x30, -24
		nop; nop; .cfi_endproc
		function leaf
		.cfi_startproc; nop; ret; .cfi_endproc
		function restorer
		mov x8, 139; svc 0
	END
}

# arm64 PC LR FP STACK_WORDS [KEY...]
arm64() {
	# shellcheck disable=SC2086 # The words are a list.
	recording aarch64 $ARM64_REGISTERS "ip=$1 regs_user=$3,$2,$SP,$1 stack=$(words $4)" "${@:5}"
	stacks
}

@test "a frame pointer that leads nowhere cuts the stack" {
	x86_code
	local pc
	pc=$(at bare 4)
	assert_equal "$(x86 "$pc" $SP "0 $(at _start 5)")" "_start bare"
	# To data, to the stack, to nothing, down the stack, round in a circle, and to 0.
	assert_equal "$(x86 "$pc" $SP "0 $(at variable 1)")" "CUT bare"
	assert_equal "$(x86 "$pc" $SP "0 $SP")" "CUT bare"
	assert_equal "$(x86 "$pc" $SP "0 0x1234")" "CUT bare"
	assert_equal "$(x86 "$pc" $((SP - 8)) "$(at _start 5) 0")" "CUT bare"
	assert_equal "$(x86 "$pc" $SP "$SP $(at bare 5)")" "CUT bare bare"
	assert_equal "$(x86 "$pc" 0 "0 $(at _start 5)")" "CUT bare"
}

@test "a prologue or an epilogue without CFI skips no caller" {
	x86_code
	local rest
	rest="$(at framed 5) 0 $(at _start 5)"
	assert_equal "$(x86 "$(at bare)" $((SP + 8)) "$rest")" "_start framed bare"
	assert_equal "$(x86 "$(at bare 1)" $((SP + 16)) "$((SP + 16)) $rest")" "_start framed bare"
	assert_equal "$(x86 "$(at bare 6)" $((SP + 8)) "$rest")" "_start framed bare"
}

@test "where clone's CFI has ended, the parent has its callers and the child has none" {
	x86_code
	local pc stack
	stack=$(words "$(at framed 5)" 0 "$(at _start 5)")
	with_rax() {
		recording x86_64 $((X86_REGISTERS | 1)) "ip=$pc regs_user=$1,$((SP + 8)),$SP,$pc stack=$stack"
		stacks
	}
	for pc in $(at clone 5) $(at clone 7) $(at clone 14); do
		assert_equal "$(with_rax 1234)" "_start framed clone"
	done
	pc=$(at clone 7)
	assert_equal "$(with_rax 0)" clone
}

@test "the kernel's chain is joined by counting hops, and only through frames that it can see" {
	x86_code
	local again start copy
	again=$(at framed 5) start=$(at _start 5) copy="$((SP + 16)) $again $((SP + 32)) $again"
	join() { x86 "$again" $SP "$copy" "chain=user,$again,$1"; }
	assert_equal "$(join "$again,$again,$again,$start")" "_start $(repeated framed 4)"
	assert_equal "$(join "$again,$again,$again")" "CUT $(repeated framed 4)"
	assert_equal "$(join "$again,$again,$(at frameless 5),$start")" \
		"CUT frameless $(repeated framed 3)"
	assert_equal "$(join "$again,$start,$again,$start")" "CUT $(repeated framed 3)"
}

@test "a frame record that was worked out from the code must fit its caller" {
	[[ $PERF_MACHINE == x86_64 ]] || skip "needs the x86-64 disassembler"
	assemble x86_64-linux <<-'END'
		.macro function name, body:vararg
		.globl \name; .type \name, @function; .size \name, 32; .balign 32; \name:
		.cfi_startproc; push %rbp; mov %rsp, %rbp; .cfi_def_cfa rbp, 16; .cfi_offset rbp, -16
		sub $16, %rsp; \body; leave; ret; .cfi_endproc
		.endm
		.globl _start; .type _start, @function; .size _start, 5
		_start: .cfi_startproc; .cfi_undefined rip; call caller; .cfi_endproc
		function waiter, syscall
		function caller, call waiter
		function stranger, call caller
	END
	# blocked SAVED_FP RETURN_ADDRESS
	blocked() {
		recording x86_64 0x180 "ip=$(at waiter 10) regs_user=$SP,$(at waiter 10)" \
			"stack=$(words 0 0 "$@" 0 0 0 "$(at _start 5)")"
		stacks
	}
	assert_equal "$(blocked $((SP + 48)) "$(at caller 13)")" "_start caller waiter"
	# After a call to another function, after no call, and with the frame pointer of another frame.
	assert_equal "$(blocked $((SP + 48)) "$(at stranger 13)")" "CUT waiter"
	assert_equal "$(blocked $((SP + 48)) "$(at caller 8)")" "CUT waiter"
	assert_equal "$(blocked $((SP + 32)) "$(at caller 13)")" "CUT waiter"
}

@test "a signal frame without CFI is known by its code" {
	x86_code
	# The saved rsp and rip are words 15 and 16 of the context, which starts at word 5.
	assert_equal "$(x86 "$(at frameless)" 0 "$(at restorer) $(repeated 0 20) $((SP + 23 * 8)) \
		$(at frameless) $(at _start 5)" | sed 's/frameless [^ ]* /frameless - /')" \
		"_start frameless - frameless"
}

@test "a stack is cut where the file is missing, and on an unknown architecture" {
	x86_code
	local pc
	pc=$(at framed 5)
	recording riscv64 $X86_REGISTERS "ip=$pc regs_user=$SP,$SP,$pc stack=$(words 0 "$(at _start 5)")"
	assert_equal "$(stacks)" "CUT framed"
	assert_contains "$("$PERF" report --stdio)" " 0.0% whole stacks"
	assert_equal "$(x86 "$pc" $SP "0 $(at _start 5)")" "_start framed"
	rm code
	assert_equal "$(stacks 2>/dev/null)" "CUT [unknown]"
}

@test "sched timehist unwinds raw stacks" {
	x86_code
	local fields=identifier,ip,tid,time,cpu,period,callchain,raw,regs_user,stack_user
	{
		echo "feature arch x86_64"
		events | sed "1s/\$/ sample=$fields regs_user=$X86_REGISTERS/"
		echo "mmap2 pid=10 start=0x400000 size=0x100000 path=$PWD/code"
		switch 1 0 0 R 10
		switch 2 0 10 S 11 "regs_user=$SP,$SP,$(at framed 5) stack=$(words 0 "$(at _start 5)")"
		echo "fork pid=12 ppid=10 time=3ms"
		switch 4 0 11 S 12
		switch 5 0 12 S 0 "regs_user=0,$SP,$(at framed 5) stack=00"
	} | mkdata
	run -0 "$PERF" sched timehist
	assert_contains "$output" "framed <- _start"
	assert_contains "$output" "framed <- [truncated]"
}

@test "arm64: a leaf's caller is in the link register, and signatures are removed" {
	arm64_code
	local signature=$((0x2d << 48)) frame
	frame="0 $(($(at _start 4) | signature)) 0 0"
	assert_equal "$(arm64 "$(at leaf)" "$(at signing 12)" $SP "$frame")" "_start signing leaf"
	# Signed but not yet saved; and saved, with a stale link register.
	assert_equal "$(arm64 "$(at signing 4)" $(($(at _start 4) | signature)) 0 0)" "_start signing"
	assert_equal "$(arm64 "$(at signing 8)" "$(at leaf 4)" $SP "$frame")" "_start signing"
	# A caller cannot have its own return address there.
	assert_equal "$(arm64 "$(at leaf)" "$(at leaf 4)" $SP "$frame")" "CUT leaf leaf"
}

@test "arm64: with only sp and the pc, a saved record is followed and a leaf is cut" {
	arm64_code
	blocked() {
		recording aarch64 0x180000000 "ip=$1 regs_user=$SP,$1 stack=$(words 0 "$(at _start 4)" 0 0)"
		stacks
	}
	assert_equal "$(blocked "$(at signing 12)")" "_start signing"
	assert_equal "$(blocked "$(at leaf)")" "CUT leaf"
}

@test "arm64: the kernel's chain carries a walk on" {
	arm64_code
	local inner
	inner=$(at signing 12)
	assert_equal "$(arm64 "$(at leaf)" "$inner" $SP "$((SP + 32)) $inner 0 0" \
		"chain=user,$(at leaf),$inner,$inner,$(at _start 4)")" "_start $(repeated signing 3) leaf"
}

@test "arm64: a signal interrupts a leaf" {
	arm64_code
	# x30, sp and pc follow 39 words of siginfo and context, and x0 to x29.
	assert_equal "$(arm64 "$(at leaf)" "$(at restorer)" 0 \
		"$(repeated 0 69) $(at _start 4) $((SP + 4096)) $(at leaf)")" "_start leaf restorer leaf"
}
