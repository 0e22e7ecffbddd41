# record --cmdlines and report --sort cmdline. Sections are spelled out from file-format.md.
load helpers
load symbols

# entry PID TIME ARGUMENTS [FLAGS]
entry() { sized "$(number "$1")$(number "$2")${4:-00}$(sized "$(hex "$3")")"; }

# with_arguments SECTION: what follows the magic. The records are on standard input.
with_arguments() {
	{ echo "event cycles" && echo "feature 198 hex:$(hex PERFARGS)$1" && cat; } | mkdata
}

one_process() {
	with_arguments "01$(entry 10 5 "$@")" <<-END
		comm pid=10 name=demo exec time=5
		sample pid=10 ip=1
	END
}

# Each row's samples and command line.
rows() { "$PERF" report --stdio -q -n -s cmdline -t '|' "$@" | cut -s -d '|' -f 2-; }
shown() { "$PERF" report --stdio -q -s cmdline "$@" | squeeze | cut -d ' ' -f 2-; }
record() { "$PERF" record -q -e cpu-clock -F 2000 "$@"; }
# shellcheck disable=SC2016
SPIN='i=0; while [ $i -lt 60000 ]; do i=$((i + 1)); done'

family() {
	with_arguments "01$(entry 10 0 'make\0-j2')$(entry 11 50 'make\0-C\0sub')" <<-END
		comm pid=10 name=make time=0
		fork pid=10 tid=12 ppid=10 time=10
		comm pid=10 tid=12 name=worker time=11
		sample pid=10 tid=12 ip=1 time=12
		fork pid=11 ppid=10 time=20
		sample pid=11 ip=1 time=21 repeat=4
		comm pid=11 name=make exec time=50
		sample pid=11 ip=1 time=51 repeat=3
		comm pid=11 name=missed exec time=60
		sample pid=11 ip=1 time=61 repeat=2
	END
}
FAMILY=$'5|make -j2\n3|make -C sub\n2|missed'

@test "threads and children have their process's arguments until an exec" {
	family
	assert_equal "$(rows 2>&1)" "$FAMILY"
}

@test "merged recordings keep their arguments" {
	family
	mv perf.data first.data
	one_process 'make\0-j2'
	assert_equal "$(rows -i first.data -i perf.data)" "${FAMILY/5/6}"
}

@test "inject carries arguments on, and --redact drops them" {
	family
	"$PERF" inject --embed -i perf.data -o kept
	assert_equal "$(rows -i kept)" "$FAMILY"
	"$PERF" inject --redact -i perf.data -o public
	run ! grep -qe -j2 public
	run --separate-stderr rows -i public
	assert_equal "$output" $'7|make\n2|missed\n1|worker'
	assert_contains "$stderr" "record --cmdlines"
}

@test "odd arguments stay text, and stay apart" {
	one_process "a\0b c\0\0it's\0\x1b[2J\n\0\xff\0é"
	assert_equal "$(rows)" "1|a 'b c' '' 'it'\\''s' \\x1b[2J\\x0a \\xff é"
	one_process 'server: worker 3' 01
	assert_equal "$(rows)" "1|server: worker 3 ..."
}

@test "a long line keeps its program and its file, and is whole under -t" {
	local options line

	options=$(printf -- '-Wwarning-number-%d ' {10..24})
	line="/usr/lib/gcc/12/cc1 -I /usr/include/x ${options}src/long.c $options-o /tmp/cc.s"
	one_process "${line// /\\x00}"
	assert_equal "$(rows)" "1|$line"
	assert_matches "$(shown)" '^cc1 .*\.\.\. src/long\.c \.\.\..* /tmp/cc\.s$'
	assert_between "$(shown | wc -L)" 60 80
	one_process "$(printf 'x%.0s' {1..200})"
	assert_matches "$(shown)" '^x{76} \.\.\.$'
}

@test "a damaged or newer section is reported, and names stand in" {
	local whole section

	whole=01$(entry 10 5 'demo\0x')
	for section in "" "${whole%??}" 01ffffffffffffffffffff "02${whole#01}"; do
		with_arguments "$section" <<<$'comm pid=10 name=demo exec time=5\nsample pid=10 ip=1'
		run -0 --separate-stderr rows
		assert_equal "$output" "1|demo"
		assert_matches "$stderr" "command lines (are damaged|have version 2)"
	done
}

@test "each exec gets its own arguments, for an ordinary user" {
	echo "$SPIN" >spin
	echo ". ./spin; sh ./spin child; exec sh ./spin last" >script
	as_user "$PERF" record -q -e cpu-clock --cmdlines sh ./script first
	assert_equal "$(rows -f | head -3 | cut -d '|' -f 2 | sort)" \
		$'sh ./script first\nsh ./spin child\nsh ./spin last'
}

@test "an exec that is soon followed by another never gets the later one's arguments" {
	# Each step leaves page faults, and is called sh. Only the order tells them apart.
	cat >step <<-'END'
		[ "$1" -lt 100 ] && exec sh ./step $(($1 + 1))
		exit 0
	END
	"$PERF" record -q --cmdlines -e page-faults -c 1 sh ./step 1
	local times step row caught=0

	mapfile -t times < <("$PERF" script --show-task-events --ns -F time |
		awk '/COMM exec/ { print $1 }' | tr -d :)
	assert_equal "${#times[@]}" 100
	for step in {1..99}; do
		row=$(rows --time "${times[step - 1]},${times[step]}" | awk -F '|' 'NR == 1 { print $2 }')
		[[ $row == sh ]] && continue
		assert_equal "$row" "sh ./step $step"
		caught=$((caught + 1))
	done
	((caught))
}

@test "a process that was already running has its arguments" {
	sh -c 'while :; do :; done' early &
	local pid=$!

	until grep -q early "/proc/$pid/cmdline"; do sleep 0.01; done
	run record --cmdlines -o perf.data -p "$pid" sleep 0.2
	kill "$pid"
	assert_equal "$status:$output" 0:
	assert_equal "$(shown)" "sh -c 'while :; do :; done' early"
}

@test "arguments are cut at 4,096 bytes" {
	echo "$SPIN" >spin
	record --cmdlines sh ./spin "$(printf 'x%.0s' {1..9000})"
	assert_matches "$(rows)" '\|sh \./spin x{4086} \.\.\.$'
}

@test "without the option no child's arguments are stored, and with it Linux perf reads the file" {
	echo "$SPIN" >spin
	echo "sh ./spin hunter2" >script
	record sh ./script
	run ! grep -q hunter2 perf.data
	record --cmdlines sh ./script
	grep -q hunter2 perf.data
	need_reference
	run -0 "$REFERENCE" report --stdio -s comm
	assert_matches "$output" '% +sh'
}

@test "a pipe is refused before the command runs, and top has no such key" {
	run -129 record --cmdlines -o - touch ran
	assert_contains "$output" "--cmdlines needs a regular file"
	[[ ! -e ran ]]
	run -129 "$PERF" top -s cmdline
	assert_contains "$output" "record --cmdlines"
}

@test "a recording of version 1 is read" {
	assert_equal "$(shown -i "$ROOT/tests/data/labels-v1.data" -f -g none --no-children | sort -u)" \
		"./waits thirds 20"
}
