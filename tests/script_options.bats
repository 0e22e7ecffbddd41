# The options of perf script and perf evlist that choose among events, on built recordings.
load helpers
load report

three_events() {
	mkdata <<-'END'
		tracepoint demo:on
		field 'int a' 'int b'
		print '"a=%d", REC->a'
		tracepoint demo:off
		field 'int c'
		print '"c=%d", REC->c'
		event cpu/work/ sample=identifier,ip,tid,time,period
		default pid=10
		sample event=cpu/work/ ip=1
		demo:on ip=2 a=1
		sample event=cpu/work/ ip=3
		demo:on ip=4 a=2
		demo:off ip=5 c=3
		sample event=cpu/work/ ip=6
		demo:on ip=7 a=4
		sample event=cpu/work/ ip=8
	END
}

ips() { "$PERF" script -F ip "$@" | xargs; }

@test "--switch-on and --switch-off keep the samples between two events" {
	three_events
	assert_equal "$(ips --switch-on demo:on)" "3 4 5 6 7 8"
	assert_equal "$(ips --switch-off demo:off)" "1 2 3 4"
	assert_equal "$(ips --switch-on demo:on --switch-off demo:off)" "3 4 8"
	assert_equal "$(ips --switch-on demo:on --switch-off demo:off --show-on-off-events)" "2 3 4 5 7 8"
	run -129 "$PERF" script --switch-on demo:no
	assert_contains "$output" "has no event 'demo:no'; did you mean 'demo:on'?"
}

@test "--per-event-dump writes a file for each event, and follows no link" {
	three_events
	run -0 "$PERF" script -F ip --per-event-dump
	assert_contains "$output" "MB perf.data.demo:on.dump (3 samples) ]"
	assert_equal "$(xargs <perf.data.demo:on.dump)" "2 4 7"
	assert_equal "$(xargs <perf.data.cpu_work_.dump)" "1 3 6 8"
	echo precious >other
	ln -sf other perf.data.demo:off.dump
	run -1 "$PERF" script --per-event-dump
	assert_contains "$output" "cannot create perf.data.demo:off.dump"
	assert_equal "$(<other)" precious
}

@test "--stop-bt ends a stack after the innermost of some symbols" {
	names main outer inner leaf
	build callchain <<<'sample ip=0x1310 chain=user,0x1310,0x1210,0x1110,0x1010'
	assert_equal "$("$PERF" script --symfs root -F ip,sym --stop-bt outer,inner | xargs)" \
		"1310 leaf 1210 inner"
}

@test "-D is report's, and -a changes nothing" {
	three_events
	assert_contains "$("$PERF" script -D)" PERF_RECORD_SAMPLE
	assert_equal "$("$PERF" script -D)" "$("$PERF" report -D)"
	assert_equal "$(ips -a)" "1 2 3 4 5 6 7 8"
}

@test "evlist --trace-fields" {
	three_events
	assert_equal "$("$PERF" evlist --trace-fields)" "demo:on: trace_fields: a,b
demo:off: trace_fields: c
cpu/work/: (not a tracepoint)"
}
