# Inline frames and source lines, from each compiler and each way of packing DWARF.
load helpers
load symbols

# sample_stacks PATH OFFSET...: each offset is a stack of its own, or several with commas between.
sample_stacks() {
	local stack at chain

	{
		printf '%s\n' 'event cycles sample=ip,tid,time,period,callchain' 'default pid=10'
		echo "mmap2 start=0x7f0000000000 size=0x10000000 path='$1' build_id=$(build_id "$1")"
		for stack in "${@:2}"; do
			chain=
			for at in ${stack//,/ }; do chain+=,$((0x7f0000000000 + at)); done
			echo "sample ip=$((0x7f0000000000 + ${stack%%,*})) chain=user$chain"
		done
	} | mkdata
}

# frames [OPTION...]: a line for each frame, as "NAME FILE:LINE".
frames() {
	"$PERF" script -F ip,sym,srcline "$@" |
		sed -E '/^$/d; s/^\t *[0-9a-f]+ //; N; s/\n +/ /; s/ \(inlined\)$//'
}

# The label `spot` is in code that has been inlined five deep, with and without linkage names.
write_nest() {
	cat >nest.cc <<-'END'
		#define INLINE inline __attribute__((always_inline))
		namespace geo {
		template <class T> struct Box { INLINE void fill(T) { asm volatile("spot: nop"); } };
		namespace {
		struct Local { static INLINE void pass() { Box<int>().fill(1); } };
		}
		static INLINE void hidden() { Local::pass(); }
		INLINE void open() { hidden(); }
		}
		extern "C" INLINE void plain() { geo::open(); }
		int main() { plain(); }
	END
}

NEST='geo::Box<int>::fill nest.cc:3
geo::(anonymous namespace)::Local::pass nest.cc:5
geo::hidden nest.cc:7
geo::open nest.cc:8
plain nest.cc:10
main nest.cc:11'

# sample_nest COMPILER FLAG...
sample_nest() {
	need_program "$1"
	write_nest
	"$@" -O2 -c nest.cc
	"$@" -Wl,--build-id -o nest nest.o
	sample_stacks "$PWD/nest" "$(offset nest spot)"
}

assert_nest() { assert_equal "$(frames "$@" 2>&1)" "$NEST"; }

check_compiler() {
	for flags in -gdwarf-{4,5}{,' -gz',' -gsplit-dwarf',' -gdwarf64',' -ffunction-sections'}; do
		echo "$flags"
		read -ra words <<<"$flags"
		sample_nest "$1" "${words[@]}"
		assert_nest
	done
}

# check_against_llvm FILE: the files and lines of all frames, at 2,000 addresses.
check_against_llvm() {
	local start at size addresses=() offsets=() known

	need_program llvm-symbolizer
	read -r start at size < <(readelf -SW "$1" | sed -nE 's/.* \.text +\w+ +(\w+ \w+ \w+).*/\1/p')
	read -ra addresses < <(seq -s ' ' $((16#$start)) $((16#$size / 2000 + 1)) \
		$((16#$start + 16#$size - 1)))
	read -ra offsets < <(printf '%s\n' "${addresses[@]}" |
		awk -v by=$((16#$at - 16#$start)) '{ printf "%d ", $1 + by } END { print "" }')
	printf 'sample chain=user,%s\n' "${offsets[@]}" | cat <(printf '%s\n' 'default pid=10' \
		'event cycles sample=ip,tid,time,callchain' "mmap2 start=0 size=0x10000000 path=$1") - |
		mkdata
	frames | sed 's/.* //; s/.*:0$/none/' >ours
	llvm-symbolizer -se "$1" "${addresses[@]}" |
		sed -nE 's/^(.*:[0-9]+):[0-9]+$/\1/p' | sed 's/.*:0$/none/' >theirs
	known=$(grep -cv none theirs)
	((known > 1000)) || fail "only $known frames have lines"
	diff theirs ours
}

@test "GCC's DWARF gives qualified inline frames and their lines" { check_compiler g++; }
@test "Clang's does too, without .debug_aranges" { check_compiler clang++; }

@test "a unit that .debug_aranges leaves out is found among those that it has" {
	need_program clang++
	write_nest
	echo 'int before(void) { return 1; }' >before.c
	echo 'int after(void) { return 2; }' >after.c
	gcc -g -c before.c after.c
	clang++ -g -O2 -c nest.cc
	g++ -Wl,--build-id -o nest before.o nest.o after.o
	sample_stacks "$PWD/nest" "$(offset nest before)" "$(offset nest spot)" "$(offset nest after)"
	assert_equal "$(frames)" "before before.c:1"$'\n'"$NEST"$'\n'"after after.c:1"
}

@test "an event has lines after another has had only inline frames" {
	sample_nest g++ -g -gz
	spot=$(offset nest spot)
	mkdata <<-END
		event cpu-clock sample=identifier,ip,tid,time,callchain
		event cycles sample=identifier,ip,tid,time,callchain
		default pid=10
		mmap2 start=0 size=0x10000000 path=$PWD/nest
		sample event=cpu-clock ip=$spot chain=user,$spot
		sample event=cycles ip=$spot chain=user,$spot
	END
	run -0 "$PERF" script -F sw:ip,sym -F hw:ip,sym,srcline
	assert_equal "$(grep -c 'geo::hidden' <<<"$output")" 2
	assert_equal "$(grep -o 'nest.cc:[0-9]*' <<<"$output")" "$(grep -o 'nest.cc:.*' <<<"$NEST")"
}

@test "link-time optimisation keeps the names" {
	sample_nest g++ -g -flto
	assert_nest
}

@test "sections are read in each kind of compression" {
	for kind in zlib-gnu zlib-gabi zstd; do
		sample_nest g++ -g
		objcopy "--compress-debug-sections=$kind" nest
		assert_nest
	done
}

@test "a lambda is named after the function that it is in" {
	cat >lambda.cc <<-'END'
		namespace app { void run() { [] { asm volatile("spot: nop"); }(); } }
		int main() {}
	END
	g++ -O2 -g -o lambda lambda.cc
	sample_stacks "$PWD/lambda" "$(offset lambda spot)"
	assert_equal "$(frames)" $'app::run::{lambda}::operator() lambda.cc:1\napp::run lambda.cc:1'
}

@test "script lays out inline frames and lines as Linux perf does" {
	sample_nest g++ -g
	at=$(printf '\t%16x' "$(offset nest spot)")
	run -0 "$PERF" script -F ip,sym,dso
	assert_equal "${lines[0]}" "$at geo::Box<int>::fill (inlined)"
	assert_equal "${lines[5]}" "$at main ($PWD/nest)"
	run -0 "$PERF" script -F ip,sym,dso,srcline
	assert_contains "$output" "$at plain"$'\n  nest.cc:10 (inlined)\n'"$at main ($PWD/nest)"
	assert_equal "$(frames --no-inline)" 'main nest.cc:3'
	assert_equal "$(frames --no-inline --full-source-path)" "main $PWD/nest.cc:3"
	assert_contains "$(frames --no-demangle)" '_ZN3geo3BoxIiE4fillEi nest.cc:3'
	assert_equal "$("$PERF" script -G -F ip,sym,srcline | squeeze | cut -d' ' -f2)" $'main\nnest.cc:3'
	run -129 "$PERF" script -F srcline
}

@test "a caller has the name and line of its call, even one that ends a function" {
	cat >last.c <<-'END'
		__attribute__((noreturn, noinline)) void stop(void) { for (;;); }
		void first(void) {
			stop();
		}
		int main(void) { return 0; }
	END
	cc -g -o last last.c
	sample_stacks "$PWD/last" "$(offset last main),$(offset last main)"
	assert_equal "$(frames)" $'main last.c:5\nfirst last.c:3'
}

@test "code that the linker dropped lends its lines to no other" {
	{
		echo 'volatile int v; void dropped(void) {'
		printf 'v++;\n%.0s' {1..3000}
		echo '}'
		echo 'int main(void) { asm volatile(".skip 200, 0x90; spot: nop"); }'
	} >big.c
	cc -g -ffunction-sections -Wl,--gc-sections -o big big.c
	sample_stacks "$PWD/big" "$(offset big spot -100)"
	assert_equal "$(frames)" 'main big.c:3003'
}

@test "DWARF comes from the file that has it, whichever has the symbols" {
	sample_nest g++ -g
	id=$(build_id nest)
	objcopy --only-keep-debug --compress-debug-sections nest nest.debug
	strip -g nest
	assert_equal "$(frames)" 'main ??:0'
	objcopy --add-gnu-debuglink=nest.debug nest
	assert_nest
	install -D nest.debug "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	assert_nest --symfs root
}

@test "what dwz moved to a shared file is found there, by a relative or an absolute link" {
	need_program dwz
	for link in shared.debug "$PWD/shared.debug"; do
		sample_nest g++ -g
		cp nest twin
		dwz -m shared.debug -M "$link" nest twin
		objcopy --compress-debug-sections shared.debug
		assert_nest
	done
	rm shared.debug
	assert_equal "$(frames | tail -1)" 'main nest.cc:11'
	assert_contains "$(frames -v 2>&1)" 'file that dwz made'
}

@test "without its .dwo file, split DWARF still has lines" {
	sample_nest g++ -g -gsplit-dwarf
	rm nest.dwo
	assert_equal "$(frames)" 'main nest.cc:3'
	assert_contains "$(frames -v 2>&1)" 'cannot read nest.dwo'
}

@test "damaged DWARF leaves the symbols" {
	for section in info abbrev aranges line str line_str rnglists; do
		for damage in 'head -c 40' 'tr \0\1 \377\200' 'tr \2-\7 \0'; do
			[[ -e whole ]] || { sample_nest g++ -g && cp nest whole; }
			objcopy --dump-section ".debug_$section=bytes" whole
			$damage <bytes >damaged
			objcopy --update-section ".debug_$section=damaged" whole nest
			run -0 "$PERF" script -F ip,sym,srcline
			assert_contains "$output" ' main'
		done
	done
}

@test "std::regex has qualified inline frames, at the lines that LLVM finds" {
	g++ -O1 -g -include regex -o regex -x c++ - <<<'int main(int, char **v) { std::regex r(v[1]); }'
	check_against_llvm "$PWD/regex"
	run -0 "$PERF" script -F ip,sym
	assert_matches "$output" ' std::__detail::_Compiler<.*>::_M_\w+ \(inlined\)$'
	assert_lacks "$output" _ZN
}

@test "the C library's debug package gives the lines that LLVM finds" {
	libc=$(realpath "$(cc -print-file-name=libc.so.6)")
	id=$(build_id "$libc")
	[[ -e /usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug ]] || skip "needs libc6-dbg"
	check_against_llvm "$libc"
}

@test "Rust's inline frames are demangled in both schemes" {
	need_program rustc
	cat >demo.rs <<-'END'
		mod shapes {
		    pub struct Square;
		    impl Square {
		        #[inline(always)]
		        pub fn draw(&self) { unsafe { std::arch::asm!(".globl spot", ".set spot, .", "nop") } }
		    }
		    #[inline(never)]
		    pub fn all() { Square.draw() }
		}
		fn main() { shapes::all() }
	END
	rustc -O -g -C link-arg=-Wl,--build-id demo.rs
	sample_stacks "$PWD/demo" "$(offset demo spot)"
	assert_equal "$(frames | tr -d '<>')" \
		$'demo::shapes::Square::draw demo.rs:5\ndemo::shapes::all demo.rs:8'
	check_against_llvm "$PWD/demo"
	rustc -O -g -C link-arg=-Wl,--build-id -C symbol-mangling-version=v0 demo.rs
	sample_stacks "$PWD/demo" "$(offset demo spot)"
	assert_equal "$(frames)" $'<demo::shapes::Square>::draw demo.rs:5\ndemo::shapes::all demo.rs:8'
}
