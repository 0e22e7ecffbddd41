# perf buildid-list.
load helpers
load symbols

A=aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
B=bbbbbbbbbbbbbbbb
C=cccccccccccccccccccccccccccccccccccccccc

# Three files, of which /a has a sample and /c its caller. $1 to $3 are more keys for each.
records() {
	cat <<-END
		event cycles sample=ip,tid,time,period,callchain
		default pid=10
		mmap2 start=0x1000 size=0x1000 path=/a $1
		mmap2 start=0x2000 size=0x1000 path=/b $2
		mmap2 start=0x3000 size=0x1000 path=/c $3
		sample ip=0x1000 chain=user,0x1000,0x3010
	END
}

listed() { printf 'build_id id=%s path=%s\n' $A /a $B /b $C /c && records; }
lines() { printf '%-40s %s\n' "$@"; }

@test "the header's list is printed in Debian's layout" {
	listed | mkdata
	assert_equal "$("$PERF" buildid-list)" "$(lines $A /a $B /b $C /c)"
	need_reference
	assert_equal "$("$REFERENCE" buildid-list)" "$(lines $A /a $B /b $C /c)"
}

@test "--with-hits keeps the objects of samples and their callers" {
	listed | mkdata
	assert_equal "$("$PERF" buildid-list -H)" "$(lines $A /a $C /c)"
}

@test "ids in mapping records are listed from files, pipes and unfinished files" {
	for kind in '' pipe unfinished; do
		{ echo "file $kind" && records build_id=$A build_id=$B; } | mkdata
		assert_equal "$("$PERF" buildid-list -i perf.data)" "$(lines $A /a $B /b '' /c)"
		assert_equal "$("$PERF" buildid-list -H -i perf.data)" "$(lines $A /a '' /c)"
	done
}

@test "an ELF file gives its own id" {
	build_program program "-Wl,--build-id=0x$SOME_ID"
	assert_equal "$("$PERF" buildid-list -i program)" "$SOME_ID"
	build_program program -Wl,--build-id=none
	run -1 "$PERF" buildid-list -i program
	assert_contains "$output" "program has no build-id"
}

@test "-k agrees with Debian's perf" {
	need_reference
	assert_equal "$("$PERF" buildid-list -k)" "$("$REFERENCE" buildid-list -k)"
}
