# Names from programs, libraries and their debug files.
load helpers
load symbols

# Samples main and hidden in ./program, and then moves its symbols to program.debug.
# UNNAMED gets the names that they have without symbols.
sample_and_strip() {
	build_program program "$@"
	sample_file "$PWD/program" "$(build_id program)" "$(offset program main 1)" \
		"$(offset program hidden 1)"
	UNNAMED=$(printf fun_%x,fun_%x "$(offset program main)" "$(offset program hidden)")
	objcopy --only-keep-debug program program.debug
	strip program
}

check_linker() {
	need_program "ld.$1"
	for layout in -pie -no-pie -static; do
		echo "$layout"
		build_program program "-fuse-ld=$1" -Wl,--build-id "$layout"
		sample_file "$PWD/program" "$(build_id program)" "$(offset program main)" \
			"$(offset program hidden 5)"
		assert_names main,hidden

		echo "$layout, with only a debug file"
		id=$(build_id program)
		mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}"
		objcopy --only-keep-debug program "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
		assert_names main,hidden --symfs root
	done
}

@test "bfd's layouts are named" { check_linker bfd; }
@test "gold's layouts are named" { check_linker gold; }
@test "lld's layouts are named" { check_linker lld; }
@test "mold's layouts are named" { check_linker mold; }

@test "a stripped file names what it exports, and numbers its other functions" {
	sample_and_strip -rdynamic
	assert_names "main,${UNNAMED#*,}"
}

@test "every address of a stripped function has one name, in each layout" {
	for layout in -pie -no-pie -static; do
		build_program program "$layout"
		start=$(offset program hidden)
		sample_file "$PWD/program" "" "$start" $((start + 1)) $((start + 9))
		strip program
		name=$(printf fun_%x "$start")
		assert_names "$name,$name,$name"
		assert_equal "$("$PERF" report --stdio --sort sym | squeeze)" "100.00% [.] $name"
	done
}

@test "stripped code without unwinding ranges stays unknown" {
	sample_and_strip -fno-asynchronous-unwind-tables
	assert_names '[unknown],[unknown]'
}

@test "MiniDebugInfo adds to the exported names" {
	sample_and_strip -rdynamic
	objcopy -S --keep-symbol=hidden program.debug mini
	xz mini
	objcopy --add-section .gnu_debugdata=mini.xz program
	assert_names main,hidden
	truncate -s 100 mini.xz
	objcopy --update-section .gnu_debugdata=mini.xz program
	assert_names "main,${UNNAMED#*,}"
}

@test "a debug file is found by its link in each usual place" {
	sample_and_strip -Wl,--build-id=none
	objcopy --add-gnu-debuglink=program.debug program
	mv program.debug saved
	for folder in "$PWD" "$PWD/.debug" "/usr/lib/debug$PWD"; do
		rm -rf root
		install -D program "root$PWD/program"
		install -D saved "root$folder/program.debug"
		assert_names main,hidden --symfs root
	done
}

@test "a debug file with another checksum or build-id is not used" {
	sample_and_strip -Wl,--build-id=none
	objcopy --add-gnu-debuglink=program.debug program
	echo >>program.debug
	assert_names "$UNNAMED"

	sample_and_strip -Wl,--build-id
	build_program program.debug "-Wl,--build-id=0x$SOME_ID"
	objcopy --add-gnu-debuglink=program.debug program
	assert_names "$UNNAMED"
}

@test "the debug file with the most symbols wins" {
	sample_and_strip -Wl,--build-id
	id=$(build_id program)
	install -D program "root$PWD/program"
	install -D program.debug "root/usr/lib/debug$PWD/program"
	mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}"
	objcopy -N hidden program.debug "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	assert_names main,hidden --symfs root
}

@test "a rebuilt file gives a warning and no names, unless the cache has the old one" {
	build_program program -Wl,--build-id
	id=$(build_id program)
	sample_file "$PWD/program" "$id" "$(offset program main)"
	mv program old
	build_program program "-Wl,--build-id=0x$SOME_ID"
	assert_warns '[unknown]' "$PWD/program: it has changed since the recording"
	build_program program -Wl,--build-id=none
	assert_warns '[unknown]' "build-id none, recorded $id"
	install -D old "$HOME/.debug/.build-id/${id:0:2}/${id:2}/elf"
	assert_names main
}

@test "a deleted file is read only if its build-id vouches for it" {
	build_program program -Wl,--build-id
	sample_file "$PWD/program (deleted)" "$(build_id program)" "$(offset program main)"
	assert_names main
	sample_file "$PWD/program (deleted)" "" "$(offset program main)"
	assert_names '[unknown]'
}

@test "warnings cover only files with samples, and are few" {
	{
		printf '%s\n' 'event cycles' 'default pid=10'
		echo "mmap2 start=0x1000 size=0x1000 path=$PWD/unused build_id=$SOME_ID"
		for i in {2..21}; do
			echo "mmap2 start=$((i << 12)) size=0x1000 path=$PWD/gone$i build_id=$SOME_ID"
			echo "sample ip=$((i << 12))"
		done
	} | mkdata
	names 2>warnings
	assert_equal "$(wc -l <warnings)" 6
	assert_contains "$(<warnings)" "gone2: No such file"
	assert_contains "$(<warnings)" "15 more objects"
	assert_lacks "$(<warnings)" unused
}

@test "a FIFO in a recording is not opened" {
	mkfifo fifo
	sample_file "$PWD/fifo" "$SOME_ID" 0
	assert_warns '[unknown]' "not a regular file"
}

@test "more files than descriptors are all named" {
	build_program program
	at=$(offset program main)
	{
		printf '%s\n' 'event cycles' 'default pid=10'
		for i in {1..200}; do
			ln program "program$i"
			echo "mmap2 start=$((i << 20)) size=0x10000 path=$PWD/program$i"
			echo "sample ip=$(((i << 20) + at))"
		done
	} | mkdata
	assert_equal "$(ulimit -n 50 && names | grep -o main | wc -l)" 200
}

@test "a cut or damaged file is survived" {
	build_program whole
	sample_file "$PWD/program" "" "$(offset whole main)"
	size=$(stat -c %s whole)
	for at in 0 4 17 32 40 54 56 58 60 62 64 $(seq $((size - 2000)) 53 "$size"); do
		head -c "$at" whole >program
		"$PERF" script >/dev/null
		cp whole program
		printf '\xff\xff\xff\x7f' | dd of=program bs=1 seek="$at" conv=notrunc status=none
		"$PERF" script >/dev/null
	done
}

@test "unusable --symfs and --kallsyms paths are errors" {
	sample_file /none "" 0
	run -1 "$PERF" script --symfs perf.data
	assert_contains "$output" "--symfs perf.data: Not a directory"
	run -1 "$PERF" script --kallsyms missing
	assert_contains "$output" "--kallsyms missing: No such file"
}

@test "labels name the code that no function covers" {
	cc -shared -nostdlib -o code.so -x assembler - <<-'END'
		.text
		.type outer, %function
		outer: .skip 16
		inside: .skip 16
		.size outer, 32
		.skip 16
		label: .skip 16
		last: .skip 16
	END
	sample_file "$PWD/code.so" "" "$(offset code.so inside 4)" "$(offset code.so outer 32)" \
		"$(offset code.so label 15)" "$(offset code.so last 15)" \
		$(($(offset code.so last) + 16))
	assert_names 'outer,[unknown],label,last,[unknown]'
}

@test "aliases are chosen as Debian's perf chooses them" {
	cc -shared -fPIC -o code.so -x c - <<-'END'
		#define ALIAS(of) __attribute__((alias(#of), used))
		void __strong(void) {}
		void weak_and_long(void) ALIAS(__strong) __attribute__((weak));
		void global(void) {}
		static void local_and_long(void) ALIAS(global);
		void plain(void) {}
		void __underscored(void) ALIAS(plain);
		void brief(void) {}
		void lengthier(void) ALIAS(brief);
	END
	sample_file "$PWD/code.so" "" "$(offset code.so __strong)" "$(offset code.so global)" \
		"$(offset code.so plain)" "$(offset code.so brief)"
	assert_names __strong,global,plain,lengthier
	need_reference
	PERF=$REFERENCE assert_names __strong,global,plain,lengthier
}

@test "C++ is demangled unless --no-demangle says otherwise" {
	need_program c++
	c++ -shared -o code.so -x c++ - <<<'namespace n { template <class T> T f(T t) { return t; }
		template int f(int); }'
	sample_file "$PWD/code.so" "" "$(offset code.so _ZN1n1fIiEET_S1_)"
	assert_names 'n::f<int>'
	assert_names _ZN1n1fIiEET_S1_ --no-demangle
}

@test "the C library's debug package names its internal functions" {
	libc=$(readlink -f "$(cc -print-file-name=libc.so.6)")
	id=$(build_id "$libc")
	debug=/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug
	[[ -f $debug ]] || skip "needs libc6-dbg"
	sample_file "$libc" "$id" "$(file_offset "$libc" "$(address "$debug" _int_malloc)")"
	assert_names _int_malloc
}

# assemble TRIPLE LINKER_FLAG...: from standard input to code.so.
assemble() {
	need_program llvm-mc
	need_program ld.lld
	llvm-mc -triple "$1" -filetype obj -o code.o
	ld.lld -shared --build-id -o code.so code.o "${@:2}"
}

@test "files of either class and byte order are named" {
	for triple in i386-linux powerpc-linux aarch64_be-linux riscv64-linux; do
		assemble "$triple" <<<'.type f, %function; f: nop; nop; .size f, . - f; g: nop'
		sample_file "$PWD/code.so" "$(build_id code.so)" "$(offset code.so f 1)" \
			"$(offset code.so g)"
		assert_names f,g
	done
}

@test "ARM's Thumb bit and mapping symbols are not part of names" {
	assemble armv7-linux <<<'.thumb; .type f, %function; f: nop; .size f, 2
		.type g, %function; g: nop; .word 0; nop'
	sample_file "$PWD/code.so" "" "$(offset code.so f -1)" "$(offset code.so g -1)" \
		"$(offset code.so g 5)"
	assert_names f,g,g
}

# Samples the first bytes of whatever the function `calls` calls.
sample_calls() {
	local target targets=()

	for target in $("$1" code.so | grep -oP '\t(call|bl)\s+(0x)?\K[0-9a-f]+'); do
		targets+=("$(file_offset code.so "0x$target")" "$(file_offset code.so $((0x$target + 5)))")
	done
	sample_file "$PWD/code.so" "" "${targets[@]}"
}

# The source of a library that calls through each kind of PLT entry. $1 is the call instruction.
plt_source() {
	echo ".text; .type picked, %gnu_indirect_function; picked: ret; .size picked, . - picked"
	echo "calls: $1 first$2; $1 picked$2; $1 taken$2; $1 _ZN1n4lastEv$2"
}

PLT_NAMES=first@plt,first@plt,picked@plt,picked@plt,taken@plt,taken@plt,n::last@plt,n::last@plt

check_x86_plt() {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	need_program "ld.$1"
	for flag in "${@:2}"; do
		echo "$flag"
		{ plt_source call @PLT && echo 'mov taken@GOTPCREL(%rip), %rax'; } |
			cc -shared -nostdlib "-fuse-ld=$1" "-Wl,-z,$flag" -o code.so -x assembler -
		sample_calls disassemble
		assert_names "$PLT_NAMES"
	done
}

disassemble() { objdump -d -j .text "$1"; }
disassemble_any() { llvm-objdump -d -j .text "$1"; }

@test "bfd's PLT entries are named" { check_x86_plt bfd lazy now ibtplt; }
@test "gold's PLT entries are named" { check_x86_plt gold lazy now; }
@test "lld's PLT entries are named" { check_x86_plt lld lazy now force-ibt; }
@test "mold's PLT entries are named" { check_x86_plt mold lazy now; }

@test "arm64's PLT entries are named" {
	need_program llvm-objdump
	for flag in lazy force-bti pac-plt; do
		assemble aarch64-linux -z "$flag" < <(plt_source bl)
		sample_calls disassemble_any
		assert_names "$PLT_NAMES"
	done
}

@test "a static program's PLT entries are named after their ifuncs" {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	cc -static -fno-builtin -o program -x c - <<<'#include <string.h>
		int main(int argc, char **argv) { return strlen(*argv); }'
	stub=$(objdump --disassemble=main program | grep -oP 'call\s+\K[0-9a-f]+')
	sample_file "$PWD/program" "" "$(file_offset program "0x$stub")"
	assert_names strlen@plt
}
