# Unwinding from only sp and the pc, which is what /proc shows of a blocked thread.
load helpers
load unwind

SP_AND_PC=0x180

# check_shapes COMPILER FLAG...: the stacks of tests/workloads/blocked.c, from `main` on.
check_shapes() {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	need_program "$1"
	"$@" -o blocked "$ROOT/tests/workloads/blocked.c"
	{
		echo "feature arch x86_64"
		echo "event cycles sample=ip,tid,time,period,callchain,regs_user,stack_user" \
			"regs_user=$SP_AND_PC"
		echo "default pid=10"
		./blocked
	} | mkdata
	# The C library's frames have names only if its debug symbols are there.
	assert_equal "$(stacks | sed -E 's/^.*main outer/outer/; s/ jumping//
		s/signalled .* handler/signalled handler/')" "outer plain block
outer large block
outer pushing block
outer switching block
outer direct plain block
outer signalled handler block
CUT growing block
CUT aligned block"
}

@test "gcc -O0" { check_shapes gcc -O0; }
@test "gcc -O2" { check_shapes gcc -O2; }
@test "gcc with frame pointers, probes and branch targets" {
	check_shapes gcc -O2 -fno-omit-frame-pointer -fstack-clash-protection -fcf-protection
}
@test "gcc without an index of its CFI" { check_shapes gcc -O0 -static; }
@test "gcc without CFI" { check_shapes gcc -O0 -fno-asynchronous-unwind-tables; }
@test "clang -O0" { check_shapes clang -O0; }
@test "clang with frame pointers and probes" {
	check_shapes clang -O2 -fno-omit-frame-pointer -fstack-clash-protection
}
