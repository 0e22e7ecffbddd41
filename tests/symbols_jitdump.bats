# Names from jitdumps that are built record by record.
load helpers
load symbols

MONOTONIC='flags=sample_id_all,use_clockid clockid=1'

# build_recording EVENT_KEYS [MARKER_TIME]: a process with a dump, and the records on standard input.
build_recording() {
	{
		printf '%s\n' "event cycles $1" 'default pid=7'
		echo "mmap2 time=${2:-1s} start=0x9000 size=0x1000 path=$PWD/jit-7.dump"
		echo "mmap2 time=${2:-1s} start=0x1000 size=0x1000 path=//anon"
		cat
	} | mkdata
}

# two_in_turn HEADER_KEYS TIME TIME
two_in_turn() {
	mkjitdump jit-7.dump <<-END
		header $1
		load time=$2 addr=0x1000 size=0x100 name=first
		record type=4
		load time=$3 addr=0x1000 size=0x80 name=second
		record type=3
	END
}

three_samples() { printf 'sample time=%s ip=0x1010\n' 1.5s 2.5s 3.5s; }

@test "two functions at one address are named by time, in either byte order" {
	three_samples | build_recording "$MONOTONIC"
	for order in '' big-endian; do
		two_in_turn "$order" 2s 3s
		assert_names '[unknown],first,second'
	done
	assert_contains "$("$PERF" report --stdio --sort dso,sym | squeeze)" '[JIT] tid 7 [.] second'
}

@test "loads that are out of order in the dump are put in order" {
	three_samples | build_recording "$MONOTONIC"
	two_in_turn '' 3s 2s
	assert_names '[unknown],second,first'
}

@test "another clock is lined up by the moment when the dump was mapped" {
	three_samples | build_recording ''
	two_in_turn time=500s 501s 502s
	assert_names '[unknown],first,second'
	# V8 puts the time of day in the header, so the first load stands in for it.
	two_in_turn time=1800000000000000 500s 502s
	assert_names first,first,second
}

@test "cycle counts are converted by the recording's TIME_CONV" {
	# Half a nanosecond to a cycle, from 1 s on.
	{
		echo 'record type=79 body=0100000000000000010000000000000000ca9a3b00000000'
		three_samples
	} | build_recording ''
	two_in_turn cycles 2000000000 4000000000
	assert_names '[unknown],first,second'
}

@test "where nothing relates the clocks, the last load wins" {
	three_samples | build_recording '' 0
	two_in_turn time=500s 501s 502s
	assert_warns second,second,second 'record with -k mono'
}

@test "a function keeps its name when it moves, and when its memory is mapped again" {
	mkjitdump jit-7.dump <<-'END'
		header
		load time=1s addr=0x1000 size=0x100 name=mover index=4
		load time=1s addr=0x1100 size=0x100 name=other index=5
		move time=3s from=0x1000 addr=0x1800 size=0x100 index=4
		move time=3s from=0x1000 addr=0x1900 size=0x100 index=99
	END
	build_recording "$MONOTONIC" <<-'END'
		sample time=2s ip=0x1000
		sample ip=0x1800
		mmap2 start=0x1000 size=0x1000 path=//anon
		sample ip=0x1100
		sample time=4s ip=0x18ff
		sample ip=0x1900
	END
	assert_names 'mover,[unknown],other,mover,[unknown]'
}

@test "a dump's lines are used, with V8's shift undone" {
	printf 'sample time=2s ip=%s\n' 0x1010 0x101f 0x1020 0x10ff | build_recording "$MONOTONIC"
	for variant in ':0x1010:0x1020' 'v8:0x1050:0x1060'; do
		IFS=: read -r flag one two <<<"$variant"
		mkjitdump jit-7.dump <<-END
			header $flag
			lines addr=0x1000 at=$one:a.js:3,$two:b.js:9,0x5000:c.js:1
			load time=1s addr=0x1000 size=0x100 name=f
		END
		assert_equal "$("$PERF" script -F ip,sym,srcline | grep -o '[a-z]\.js:[0-9]*' | paste -sd,)" \
			a.js:3,a.js:3,b.js:9,b.js:9
	done
}

@test "a dump that is cut anywhere gives its whole records" {
	three_samples | build_recording "$MONOTONIC"
	two_in_turn '' 1s 3s
	mv jit-7.dump whole
	# The header has 40 bytes, and the loads end at 358 and 565.
	for size in 40 41 56 100 357; do
		head -c "$size" whole >jit-7.dump
		assert_names '[unknown],[unknown],[unknown]'
	done
	for size in 358 380 564; do
		head -c "$size" whole >jit-7.dump
		assert_names first,first,first
	done
}

@test "a dump that is missing, damaged or not a dump is named in a warning" {
	three_samples | build_recording "$MONOTONIC"
	assert_warns '[unknown],[unknown],[unknown]' 'jit-7.dump: No such file'
	mkfifo jit-7.dump
	assert_warns '[unknown],[unknown],[unknown]' 'not a regular file'
	rm jit-7.dump
	seq 100 >jit-7.dump
	assert_warns '[unknown],[unknown],[unknown]' 'no jitdump header'
	printf '%s\n' header 'load time=1s addr=0x1000 size=0x100 name=f' 'record type=0 stated_size=3' |
		mkjitdump jit-7.dump
	assert_warns f,f,f 'only its first 1 functions'
}

@test "another user's dump needs -f" {
	need_root
	three_samples | build_recording "$MONOTONIC"
	two_in_turn '' 1s 3s
	chown "$ORDINARY_USER" jit-7.dump
	assert_warns '[unknown],[unknown],[unknown]' 'use -f'
	assert_names first,first,second -f
}

@test "a dump ends with its program" {
	two_in_turn '' 1s 3s
	build_recording "$MONOTONIC" <<-'END'
		sample time=2s ip=0x1010
		comm name=next exec
		sample time=4s ip=0x1010
	END
	assert_names 'first,[unknown]'
}

@test "stored names keep the times of the loads" {
	three_samples | build_recording "$MONOTONIC"
	two_in_turn '' 2s 3s
	"$PERF" inject --embed -i perf.data -o stored
	rm jit-7.dump
	assert_names '[unknown],first,second' -i stored
}
