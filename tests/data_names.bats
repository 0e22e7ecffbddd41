# The names of locks. The workload describes its own mappings and variables, as waits for mkdata.
load helpers
load symbols

NAMES=in_data,in_bss,table+0x80040,queue::lock,_IO_2_1_stdout_,-,-
ONLY_LIBC=-,-,-,-,_IO_2_1_stdout_,-,-

build() { cc -o demo "$ROOT/tests/workloads/variables.c" -Wl,--build-id "$@"; }

# describe [all]: runs ./demo. Lines on standard input are added.
describe() {
	{
		echo "event offcpu-time type=1 config=10 flags=sample_id_all,context_switch" \
			"sample=ip,tid,time,addr,cpu,period,callchain,weight"
		echo "default pid=10 cpu=0 weight=2 ip=1 chain=user,1"
		[[ -z $(build_id demo) ]] || echo "build_id path=$PWD/demo id=$(build_id demo)"
		cat
		./demo "$@"
	} | mkdata
}

record() { describe "$@" </dev/null; }
locks() { "$PERF" report -i perf.data --locks --json "$@"; }
lock_names() { locks "$@" | jq -r '[.locks[] | .name // "-"] | join(",")'; }

setup() {
	common_setup
	need_program jq
}

# check_layouts FLAGS...: with and without mappings of data, from the disk and as stored.
check_layouts() {
	local maps pie

	for pie in -pie -no-pie; do
		build -fPIC "$pie" "$@"
		for maps in "" all; do
			record $maps
			assert_equal "$pie $maps $(lock_names)" "$pie $maps $NAMES"
		done
		embed
		rm demo
		assert_equal "$pie $(lock_names)" "$pie $NAMES"
	done
}

@test "variables in .data, .bss and a library are named, and the heap and stack are not" {
	check_layouts
	assert_equal "$(locks | jq -r '[.locks[0, 4].dso] | join(",")')" demo,libc.so.6
	assert_equal "$(lock_names --no-demangle)" "${NAMES/queue::lock/_ZN5queue4lockE}"
}

@test "with code in the first segment, and with large pages" {
	check_layouts -Wl,-z,noseparate-code
	check_layouts -Wl,-z,max-page-size=0x200000
}

@test "as lld lays them out" {
	need_program ld.lld
	check_layouts -fuse-ld=lld
}

@test "as mold lays them out" {
	need_program mold
	check_layouts -fuse-ld=mold
}

@test "in a static program" {
	build -static
	record
	assert_equal "$(lock_names)" "$NAMES"
}

@test "a stripped program has the names that it exports, and its debug file the rest" {
	build -rdynamic
	objcopy --only-keep-debug demo aside
	strip demo
	record
	assert_equal "$(lock_names)" "${NAMES/in_bss/-}"
	mv aside demo.debug
	objcopy --add-gnu-debuglink demo.debug demo
	assert_equal "$(lock_names)" "$NAMES"
}

@test "a rebuilt program gives no names, but stored ones last" {
	build
	record
	"$PERF" inject --embed -i perf.data -o stored.data
	build -Din_data=renamed -O1
	assert_equal "$(lock_names)" "$ONLY_LIBC"
	mv stored.data perf.data
	assert_equal "$(lock_names)" "$NAMES"
	embed
	assert_equal "$(lock_names)" "$NAMES"
}

@test "without a build-id, what the recorder could not name stays unnamed" {
	build -Wl,--build-id=none
	cp demo whole
	strip demo
	record
	embed
	mv whole demo
	assert_equal "$(lock_names)" "$ONLY_LIBC"
}

@test "names survive --redact, and the home folder does not" {
	cd "$HOME"
	build
	record
	embed --redact
	run ! grep -q "$HOME" perf.data
	assert_equal "$(lock_names)" "$NAMES"
}

@test "a damaged or newer section is reported, and the files are read" {
	local section

	build
	for section in "" 0105 0103000000 02; do
		describe <<<"feature 199 hex:$(printf PERFDATA | od -An -tx1 | tr -d ' ')$section"
		run -0 --separate-stderr lock_names
		assert_equal "$output" "$NAMES"
		assert_matches "$stderr" "names of variables (are damaged|have version 2)"
	done
}

@test "Linux perf reads a recording that has them" {
	need_reference
	build
	record
	embed
	grep -q PERFDATA perf.data
	assert_equal "$("$REFERENCE" script -i perf.data -F period | wc -l)" 7
}

@test "a recording of version 1 is read" {
	cp "$ROOT/tests/data/labels-v1.data" perf.data
	assert_equal "$(lock_names)" the_lock
}

@test "the recorder stores the name of a lock" {
	cp "$WORKLOADS/waits" demo
	"$PERF" record -q --off-cpu -o perf.data ./demo thirds 100
	rm demo
	assert_contains ",$(lock_names)," ,the_lock,
}
