# Names from the kernel, its modules and the vDSO.
load helpers
load symbols

TEXT=0xffffffff92000000

# sample_kernel HEADER_LINE DISTANCE...: samples at these distances from _text.
sample_kernel() {
	local at

	{
		printf '%s\n' "$1" 'event cycles' 'default pid=10'
		echo "mmap kernel pid=-1 start=$TEXT size=0x8000000 offset=$TEXT path=[kernel.kallsyms]_text"
		for at in "${@:2}"; do
			printf 'sample kernel ip=%#x\n' $((TEXT + at))
		done
	} | mkdata
}

kernel_id() { echo "build_id kernel path=[kernel.kallsyms] id=$1"; }

write_kallsyms() {
	printf '%b\n' 'ffffffff81000000 T _text' 'ffffffff81000100 t first' \
		'ffffffff81000200 T second' 'ffffffff81000200 W weak_alias' 'ffffffff81000300 T _etext' \
		'ffffffffc0400080 t ath_write\t[ath9k_hw]' 'ffffffffc0400010 T ath_read\t[ath9k_hw]' \
		'ffffffffc0300000 d ath_data\t[ath9k_hw]' 'ffffffffc0500000 t ext4_sync\t[ext4]' >kallsyms
}

# The distance of the running kernel's schedule() from _text.
find_schedule() {
	read -r text schedule < <(awk '$3 == "_text" { a = $1 } $3 == "schedule" { b = $1 }
		END { print a, b }' /proc/kallsyms)
	[[ $text == *[1-9a-f]* ]] || skip "needs the addresses in /proc/kallsyms"
	distance=$((0x$schedule - 0x$text))
}

@test "--kallsyms names a kernel that KASLR has moved" {
	write_kallsyms
	sample_kernel "$(kernel_id "$SOME_ID")" 0x100 0x1ff 0x200
	assert_names first,first,second --kallsyms kallsyms
}

@test "kallsyms reads the same however it was saved" {
	write_kallsyms
	sample_kernel "$(kernel_id "$SOME_ID")" 0x100 0x1ff 0x200
	# shellcheck disable=SC2016 # The $ is sed's.
	for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/^/0x/' G 's/ /\t/g' 's/.*/  & /' \
		's/^[^ ]*/\U&/' '$affffffff810001'; do
		assert_names first,first,second --kallsyms <(sed "$edit" kallsyms)
	done
	assert_names first,first,second --kallsyms <(tr '\n' '\r' <kallsyms)
	assert_names first,first,second --kallsyms <(head -c -4 kallsyms)
}

@test "a kernel function is not named after a section bound or its 32-bit twin" {
	printf 'ffffffff81000%s\n' '000 T _text' '100 t idle' '100 T __cpuidle_text_start' \
		'200 T __ia32_sys_getpid' '200 T __x64_sys_getpid' >kallsyms
	sample_kernel "" 0x100 0x200
	assert_names idle,__x64_sys_getpid --kallsyms kallsyms
}

@test "modules are named wherever they were loaded" {
	write_kallsyms
	mkdata <<-END
		event cycles
		default pid=10
		mmap kernel pid=-1 start=$TEXT size=0x1000 offset=$TEXT path=[kernel.kallsyms]_text
		mmap kernel pid=-1 start=0xffffffffc1000000 size=0x1000 path=/lib/ath9k-hw.ko.zst
		mmap kernel pid=-1 start=0xffffffffc2000000 size=0x1000 path=[ext4]
		sample kernel ip=0xffffffffc100007f
		sample kernel ip=0xffffffffc1000080
		sample kernel ip=0xffffffffc2000010
	END
	assert_names ath_read,ath_write,ext4_sync --kallsyms kallsyms
}

@test "hidden kernel addresses give no names, and the fix" {
	write_kallsyms
	sed -i -E 's/^[0-9a-f]+/0000000000000000/' kallsyms
	sample_kernel "" 0x100
	assert_warns '[unknown]' kptr_restrict --kallsyms kallsyms
}

@test "a file that is not kallsyms is named as such" {
	echo hello >kallsyms
	sample_kernel "" 0x100
	assert_warns '[unknown]' "has no 'ADDRESS TYPE NAME' lines" --kallsyms kallsyms
}

@test "the running kernel names its own recordings" {
	find_schedule
	sample_kernel "$(kernel_id "$("$PERF" buildid-list -k)")" "$distance"
	assert_names schedule
	sample_kernel "feature osrelease $(uname -r)" "$distance"
	assert_names schedule
}

@test "a recording without the kernel's address is named, with a warning" {
	find_schedule
	mkdata <<-END
		feature osrelease $(uname -r)
		event cycles
		mmap kernel pid=-1 start=0 size=0 path=[kernel.kallsyms]_text
		sample kernel pid=10 ip=0x$schedule
	END
	assert_warns schedule "if the machine has restarted"
}

@test "the running kernel never names another's recording" {
	find_schedule
	sample_kernel "$(kernel_id "$SOME_ID")"$'\n'"feature osrelease $(uname -r)" "$distance"
	assert_warns '[unknown]' "recorded on another kernel (build-id $SOME_ID)"
	sample_kernel "feature osrelease 2.6.32" "$distance"
	assert_warns '[unknown]' "recorded on another kernel (2.6.32)"
	sample_kernel "" "$distance"
	assert_names '[unknown]'
}

@test "the anchor of --kallsyms may be an absolute symbol" {
	write_kallsyms
	sed -i 's/ T _text$/ A _text/' kallsyms
	grep -q ' A _text' kallsyms
	sample_kernel "$(kernel_id "$SOME_ID")" 0x100 0x200
	assert_names first,second --kallsyms kallsyms
}

@test "kallsyms is found in Linux perf's cache" {
	write_kallsyms
	install -D kallsyms "$HOME/.debug/.build-id/${SOME_ID:0:2}/${SOME_ID:2}/kallsyms"
	sample_kernel "$(kernel_id "$SOME_ID")" 0x100
	assert_names first
}

@test "vmlinux is used if it has the recorded build-id" {
	mkdir -p root/boot
	cc -nostdlib -static -Wl,-e,_text "-Wl,--build-id=0x$SOME_ID" -o root/boot/vmlinux-9.9 \
		-x assembler - <<<'.globl _text; _text: .skip 256; start_kernel: .skip 16'
	sample_kernel "$(kernel_id "$SOME_ID")"$'\nfeature osrelease 9.9' 0x104
	assert_names start_kernel --symfs root
	sample_kernel "$(kernel_id "ff${SOME_ID:2}")"$'\nfeature osrelease 9.9' 0x104
	assert_warns '[unknown]' "another kernel" --symfs root
}

@test "--vmlinux names the kernel, unless it is another build" {
	cc -nostdlib -static -Wl,-e,_text "-Wl,--build-id=0x$SOME_ID" -o image \
		-x assembler - <<<'.globl _text; _text: .skip 256; start_kernel: .skip 16'
	sample_kernel "$(kernel_id "$SOME_ID")" 0x104
	assert_names start_kernel -k image
	assert_contains "$("$PERF" report --vmlinux image -m --demangle-kernel)" "[k] start_kernel"
	assert_contains "$("$PERF" script -k image --show-kernel-path)" "start_kernel+0x4 (image)"
	sample_kernel "" 0x104
	assert_names start_kernel -k image
	sample_kernel "$(kernel_id "ff${SOME_ID:2}")" 0x104
	assert_warns '[unknown]' "image is not the ELF file of the kernel that was recorded" -k image
	run -1 "$PERF" script -k missing
	assert_contains "$output" "cannot use --vmlinux missing"
}

# sample_vdso HEADER_LINE [START]: a sample at the offset $at.
sample_vdso() {
	local start=${2:-0x7f0000000000}

	mkdata <<-END
		$1
		event cycles
		mmap2 pid=10 start=$start size=0x4000 path=[vdso]
		sample pid=10 ip=$((start + at))
	END
}

@test "the vDSO is named only for recordings of this kernel" {
	need_native
	python3 - <<-'END'
		import ctypes
		line = next(line for line in open("/proc/self/maps") if "[vdso]" in line)
		start, end = (int(word, 16) for word in line.split()[0].split("-"))
		open("vdso", "wb").write(ctypes.string_at(start, end - start))
	END
	symbol=$(readelf -sW vdso | grep -om1 '__[a-z]*_clock_getres[^ ]*')
	at=$(offset vdso "$symbol")
	sample_vdso "build_id path=[vdso] id=$(build_id vdso)"
	assert_names "${symbol%%@*}"
	sample_vdso "feature osrelease $(uname -r)"
	assert_names "${symbol%%@*}"
	sample_vdso "feature osrelease 2.6.32"
	assert_names '[unknown]'
	sample_vdso "build_id path=[vdso] id=$SOME_ID"
	assert_warns '[unknown]' "not the running kernel's"

	echo "a 32-bit program has another vDSO"
	sample_vdso "feature osrelease $(uname -r)" 0xf7f00000
	assert_names '[unknown]'
}

@test "a private copy of kallsyms is used until it is stale" {
	local copy=$HOME/.cache/perf/kallsyms

	find_schedule
	sample_kernel "feature osrelease $(uname -r)" "$distance"
	assert_names schedule
	assert_equal "$(stat -c %a "$copy" "${copy%/*}" | xargs)" "600 700"
	cp "$copy" whole
	ln "$copy" first
	assert_names schedule
	[[ $copy -ef first ]] || fail "a sound copy was replaced"

	echo "one of another boot, or a damaged or cut one, is replaced"
	for change in '1s/-/+/' 's/\x00schedule\x00/\x00borrowed\x00/'; do
		LC_ALL=C sed "$change" whole >"$copy"
		assert_names schedule
		cmp -n 60 "$copy" whole
	done
	for size in 0 100 $(($(stat -c %s whole) - 1)); do
		head -c "$size" whole >"$copy"
		assert_names schedule
		assert_equal "$(stat -c %s "$copy")" "$(stat -c %s whole)"
	done
}

@test "no copy of kallsyms is left in another user's home" {
	need_root
	find_schedule
	sample_kernel "feature osrelease $(uname -r)" "$distance"
	chown "$ORDINARY_USER" "$HOME"
	assert_names schedule
	assert_equal "$(ls -A "$HOME")" ""
}
