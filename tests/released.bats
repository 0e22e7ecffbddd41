# What the recordings in tests/data hold besides names, arguments and variables, which have their own tests.
load helpers

@test "the waits of 'waits thirds 300' are read" {
	cp "$ROOT/tests/data/off-cpu-v1.data" perf.data
	assert_contains "$("$PERF" report --wall -g none | tr -s " ")" \
		"932.373 3.94% 32.32% 31.55% 0.00% 32.18% 0.01% waits:880"
	assert_contains "$("$PERF" report --locks | squeeze)" "294.205 294.205 1 1 lock the_lock"
}

@test "early features of version 1 are read" {
	# Without the feature table, which starts here.
	head -c 3326 "$ROOT/tests/data/labels-v1.data" >perf.data
	run -0 "$PERF" report --header-only
	assert_contains "$output" "hostname : demo"
	assert_contains "$output" "name = offcpu-waker"
}
