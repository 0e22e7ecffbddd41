# The views of a file's own contents: evlist, and report's --header-only, --stats and -D.
load helpers

three_events() {
	mkdata <<-END
		feature hostname box
		event cycles sample=identifier,ip,tid,time freq=4000 flags=sample_id_all,precise_2 ids=7,8
		event instructions sample=identifier,ip,tid,time period=5 read=id,group
		event page-faults sample=identifier,ip,tid,time
		group cycles 2 pair
		comm pid=3 name=demo
		sample repeat=2
		sample event=page-faults
		lost_samples event=page-faults count=40
		$1
	END
}

@test "evlist names the events" {
	three_events
	assert_equal "$("$PERF" evlist)" $'cycles\ninstructions\npage-faults'
	assert_equal "$("$PERF" evlist -g)" $'pair{cycles,instructions}\npage-faults'
	assert_equal "$("$PERF" evlist -F | head -2)" \
		$'cycles: sample_freq=4000\ninstructions: sample_period=5'
}

@test "evlist -v shows the fields that are set" {
	three_events
	assert_equal "$("$PERF" evlist -v | head -1)" "cycles: size: 128, \
{ sample_period, sample_freq }: 4000, sample_type: IP|TID|TIME|IDENTIFIER, freq: 1, \
precise_ip: 2, sample_id_all: 1"
}

@test "evlist refuses to describe a group as one event" {
	three_events
	run -129 "$PERF" evlist -g -v
	assert_contains "$output" "cannot be combined"
}

@test "--stats counts records by type, and samples by event" {
	three_events "record type=99"
	assert_equal "$("$PERF" report --stats | squeeze)" "Aggregated stats:
TOTAL events: 6
COMM events: 1 (16.7%)
SAMPLE events: 3 (50.0%)
LOST_SAMPLES events: 1 (16.7%)
UNKNOWN events: 1 (16.7%)
cycles stats:
SAMPLE events: 2
page-faults stats:
SAMPLE events: 1
LOST_SAMPLES events: 40"
}

@test "--stats has a SAMPLE row without samples" {
	mkdata <<<$'event cycles\ncomm name=demo'
	assert_matches "$("$PERF" report --stats)" '^ +SAMPLE events: +0 '
}

@test "--header-only shows features in either byte order, and the long ones under -I" {
	for order in "" big-endian; do
		mkdata <<-END
			file $order
			feature nrcpus u32:2 u32:1
			feature cmdline u32:2 perf record
			feature cpu_topology u32:1 0-1 u32:1 0-1 u32:5 u32:0 u32:6 u32:1
			feature sample_time u64:1.5s u64:1.75s
			feature mem_topology u64:1 u64:0x8000000 u64:1 u64:0 u64:66 u64:66 u64:0xb u64:3
			event cycles
			sample
		END
		run -0 "$PERF" report --header-only
		assert_contains "$output" $'# nrcpus online : 1\n# nrcpus avail : 2\n# cmdline : perf record'
		assert_contains "$output" "# sample duration :    250.000 ms"
		assert_contains "$output" "# CPU_TOPOLOGY info available, use -I to display"
		run -0 "$PERF" report --header-only -I
		assert_contains "$output" "# CPU 1: Core ID 6, Socket ID 1"
		assert_contains "$output" "#    0 [640M]: 0-1,3,64-65"
	done
}

@test "--header-only keeps to comment lines, whatever the features hold" {
	mkdata <<-END
		feature hostname hex:08000000610a621b5b324a00
		feature cmdline u32:0xffffffff perf
		feature mem_topology u64:1 u64:1 u64:-1 u64:0 u64:-1 u64:-1
		feature cpudesc
		event cycles
		sample
	END
	run -0 "$PERF" report --header-only -I
	assert_contains "$output" '# hostname : a\x0ab\x1b[2J'
	assert_contains "$output" "# CMDLINE info is damaged"
	assert_contains "$output" "# MEM_TOPOLOGY info is damaged"
	assert_contains "$output" "# CPUDESC info is empty"
	assert_equal "$(squeeze <<<"$output")" ""
}

@test "-D shows each record's offset, bytes and fields in the stored order, then the counts" {
	mkdata <<-END
		event cycles sample=ip,tid,time,period,callchain
		sample pid=3 time=9 ip=0x10 period=7 chain=user,0x10
		comm pid=3 time=8 name=demo
	END
	run -0 "$PERF" report -D
	assert_contains "$output" "0x100@perf.data [0x40]: event: 9"
	assert_contains "$output" ".  0010:  64 65 6d 6f 00 00 00 00 03 00 00 00 03 00 00 00  demo......"
	assert_equal "$(grep -E 'PERF_RECORD|^\.\.\.|TOTAL' <<<"$output" | squeeze)" \
		"9 0x100 [0x40]: PERF_RECORD_SAMPLE(IP, 0x2): 3/3: 0x10 period: 7 addr: 0
... FP chain: nr:2
..... 0: fffffffffffffe00
..... 1: 0000000000000010
8 0x140 [0x28]: PERF_RECORD_COMM: demo:3/3
TOTAL events: 2"
}

@test "the header, events and counts of Debian's recording are as Debian's perf shows them" {
	need_reference
	"$REFERENCE" record -N --no-bpf-event -k mono -e '{cpu-clock,page-faults}:u' \
		"$WORKLOADS/split" 20 || skip "needs permission to record"
	for view in "evlist -v" "evlist -g" "report --stats" "report --header-only -I"; do
		read -ra words <<<"$view"
		assert_equal "$("$PERF" "${words[@]}")" "$("$REFERENCE" "${words[@]}")"
	done
}
