# Names that a recording carries. Some sections are spelled out from Documentation/file-format.md.
load helpers
load symbols

# entry BLOCK [STATED_SIZE]: for /gone/demo, as a zstd frame of one uncompressed block.
entry() {
	local size=$((${#1} / 2)) frame

	frame=28b52ffd0000$(printf '%02x%02x00' $(((size << 3 | 1) & 255)) $((size >> 5)))$1
	sized "010000$(hex '/gone/demo\0')${2:-$(printf %02x "$size")}$(sized "$frame")"
}

STRINGS=01$(sized "$(hex 'outer\0inner\0_Z5inner\0a.c\0')")
# outer from 0x10 to 0x40, with inner from 0x20 to 0x30 inside it.
SYMBOLS=02$(sized 101000002000010000100000000002030010'02')
# At 0x11, inner's line 7 is inlined in outer's line 5.
LINES_PART=03$(sized 11010002000405020407)

# with_names SECTION: what follows the magic.
with_names() {
	mkdata <<-END
		event cycles sample=ip,tid,time,period,callchain
		feature 200 hex:$(hex PERFNAME)$1
		default pid=10
		mmap2 start=0x1000 size=0x1000 path=/gone/demo
		sample ip=0x1011 chain=user,0x1011
		sample ip=0x1020 chain=user,0x1020
		sample ip=0x103f chain=user,0x103f
		sample ip=0x1040 chain=user,0x1040
	END
}

NO_NAMES='[unknown],[unknown],[unknown],[unknown]'

@test "a section that follows the documentation is read" {
	with_names "0101$(entry "$STRINGS$SYMBOLS$LINES_PART")"
	assert_names 'outer,inner,outer,[unknown]' -G --no-inline
	assert_names 'outer,_Z5inner,outer,[unknown]' -G --no-inline --no-demangle
	assert_matches "$("$PERF" script -F ip,sym,srcline | squeeze | head -4 | paste -sd' ')" \
		'inner.* a\.c:7.* outer a\.c:5'
}

@test "parts that a later release adds are passed over" {
	with_names "0101$(entry "$STRINGS${SYMBOLS}63$(sized ffff)")"
	assert_names 'outer,inner,outer,[unknown]' -G
}

@test "a later version is named, and the samples are kept" {
	with_names 0200
	assert_warns "$NO_NAMES" 'version 2, which needs a newer perf' -G
}

@test "stored names cannot drive the terminal" {
	with_names "0101$(entry "01$(sized "$(hex 'a\e[2J\0b\0c\0')")$SYMBOLS")"
	assert_names 'a\x1b[2J,b,a\x1b[2J,[unknown]' -G
}

@test "damage is reported, and gives no names" {
	# In turn: a size beyond the ratio, a wrong size, a missing string, a symbol that was never
	# given, an empty range, frames that cannot be kept, a cut part, and parts out of order.
	for bad in "$(entry "$STRINGS" ffffffffffff01)" "$(entry "$STRINGS$SYMBOLS" 7f)" \
		"$(entry "$SYMBOLS")" "$(entry "${STRINGS}02$(sized 101001)")" \
		"$(entry "${STRINGS}02$(sized 1000000000000100)")" \
		"$(entry "$STRINGS${SYMBOLS}03$(sized 11010500)")" "$(entry "$STRINGS${SYMBOLS}0309")" \
		"$(entry "$STRINGS$SYMBOLS$STRINGS")" '' 7f; do
		with_names "0101$bad"
		assert_warns "$NO_NAMES" damaged -G
	done
}

@test "a recording of version 1 is read" {
	cp "$ROOT/tests/data/names-v1.data" perf.data
	assert_equal "$("$PERF" script -F ip,sym,srcline 2>&1 | squeeze)" \
		"$(<"$ROOT/tests/data/names-v1.txt")"
}

@test "stored names win over the disk, and --symfs over them unless its file is stripped" {
	build_program demo
	sample_file "$PWD/demo" "$(build_id demo)" "$(offset demo hidden)"
	embed
	mkdir -p "root$PWD"
	objcopy --redefine-sym hidden=renamed demo
	assert_names hidden
	assert_names hidden --symfs root
	cp demo "root$PWD"
	assert_names renamed --symfs root
	strip "root$PWD/demo"
	assert_names hidden --symfs root
}

@test "an object that had no names gets them from disk" {
	build_program whole
	sample_file "$PWD/demo" "$(build_id whole)" "$(offset whole hidden)"
	cp perf.data bare
	embed 2>/dev/null
	cp whole demo
	assert_names hidden

	strip demo
	mv bare perf.data
	embed
	assert_matches "$(names)" '^fun_'
	cp whole demo
	assert_names hidden
}

@test "C++ with inline frames reads the same after a rebuild, mangled or not" {
	need_native
	need_program g++
	cat >demo.cc <<-'END'
		#include <map>
		#include <string>
		namespace app { __attribute__((noinline)) size_t fill() {
			std::map<std::string, int> map;
			for (int i = 0; i < 300000; i++) map[std::to_string(i)] = i;
			return map.size();
		} }
		int main() { return !app::fill(); }
	END
	g++ -O2 -g -o demo demo.cc
	# A pipe carries no names.
	"$PERF" record -g -e cpu-clock -o - ./demo >piped
	views() {
		"$PERF" script -i "$1" -F ip,sym,symoff,dso,srcline
		"$PERF" script -i "$1" -F ip,sym --no-demangle --no-inline
		"$PERF" report -i "$1" --stdio | grep -v '^#'
	}
	views piped >from_disk
	"$PERF" inject --embed -i piped -o once
	build_program demo
	"$PERF" inject --embed -i once -o twice
	assert_contains "$(<from_disk)" app::fill
	assert_contains "$(<from_disk)" _ZN3app4fillEv
	assert_contains "$(<from_disk)" stl_tree.h:
	views once 2>&1 | cmp - from_disk
	views twice 2>&1 | cmp - from_disk
}

@test "the names of another kernel and its modules are stored, and --kallsyms overrides them" {
	mkdata <<-END
		event cycles
		build_id path=[kernel.kallsyms] id=$SOME_ID kernel
		mmap kernel pid=-1 start=0xffffffff81000000 size=0x100000 offset=0xffffffff81000000 path=[kernel.kallsyms]_text
		mmap kernel pid=-1 start=0xffffffffc0000000 size=0x1000 path=[extra]
		sample kernel pid=10 ip=0xffffffff81000110
		sample kernel pid=10 ip=0xffffffffc0000010
	END
	cache=$HOME/.debug/.build-id/${SOME_ID:0:2}/${SOME_ID:2}
	mkdir -p "$cache"
	printf '%b\n' 'ffffffff81000000 T _text' 'ffffffff81000100 T old_core' \
		'ffffffffc0000000 t old_extra\t[extra]' | tee "$cache/kallsyms" | sed s/old/new/ >kallsyms
	embed
	rm -r "$HOME/.debug"
	assert_names old_core,old_extra
	assert_names new_core,new_extra --kallsyms kallsyms
}

@test "a file that is overwritten in place while it is pinned gives no wrong names" {
	need_native
	cp "$WORKLOADS/split" demo
	build_program other
	"$PERF" record -e cpu-clock sh -c './demo 100; cat other >demo; truncate -s 5000 demo'
	assert_equal "$("$PERF" script -F sym,dso 2>/dev/null | grep '/demo)' |
		grep -cE 'hidden|_start|frame_dummy|@plt.*puts')" 0
	assert_contains "$("$PERF" script -F ip,dso 2>/dev/null)" /demo
}

@test "a return address that the kernel made up, at the start of a function, keeps its line" {
	printf '%s\n' 'int main(void) { return 0; } __asm__(".skip 64");' \
		'int made_up(void) { return 1; }' >demo.c
	cc -g -fno-toplevel-reorder -o demo demo.c
	mkdata <<-END
		event cycles sample=ip,tid,time,period,callchain
		default pid=10
		mmap2 start=0x100000 size=0x100000 path=$PWD/demo
		sample ip=0x10 chain=user,0x10,$((0x100000 + $(offset demo made_up)))
	END
	before=$("$PERF" report --stdio -g none --children --sort sym,srcline | squeeze)
	assert_contains "$before" demo.c:2
	embed
	assert_equal "$("$PERF" report --stdio -g none --children --sort sym,srcline | squeeze)" "$before"
}
