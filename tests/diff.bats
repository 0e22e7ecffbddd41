#!/usr/bin/env bats
# perf diff. The noise is simulated from fixed seeds, so each verdict is the same on every run.

load helpers
load report

compare() { "$PERF" diff --symfs root "$@"; }
# The verdict and name of each function that changed.
found() { compare "$@" | awk '/ (more|less|came|went) / { print $(NF - 2), $NF }'; }
json() { python3 -c "import json, sys; e = json.load(sys.stdin)['events'][0]; print($1)"; }

# alarms COUNT: in how many of 20 comparisons of old* and new*, COUNT a side, anything is found.
alarms() {
	local i old=(old*) new=(new*)

	for ((i = 0; i < 20; i++)); do
		compare "${old[@]:i:$1}" --vs "${new[@]:i:$1}"
	done | awk '/^# No significant change/ { quiet++ } END { print 20 - quiet }'
}

@test "an unchanged program is quiet, though the machine drifts and work comes in bursts" {
	noisy-runs --drift 0.15 --bursts 10 old{10..33}
	noisy-runs --drift 0.15 --bursts 10 --slowness 1.4 new{10..33}
	for count in 1 2 5; do
		assert_between "$(alarms "$count")" 0 1
	done
}

@test "phases on a drifting machine are no change either" {
	noisy-runs --rounds 1 --drift 0.04 old{10..29} new{10..29}
	assert_between "$(alarms 1)" 0 1
}

@test "20% is found from one recording a side, on a slower machine too" {
	noisy-runs old{1..5}
	noisy-runs --slower hash=20 --slowness 1.1 new{1..5}
	for i in {1..5}; do
		assert_equal "$(found "old$i" "new$i")" "more hash"
	done
	assert_equal "$(found new1 old1)" "less hash"
}

@test "5% is found from five a side, and the interval holds it" {
	noisy-runs --drift 0.1 old{1..5}
	noisy-runs --drift 0.1 --slower hash=5 new{1..5}
	assert_equal "$(found old? --vs new?)" "more hash"
	read -r low high < <(compare old? --vs new? --json |
		json "e['functions'][0]['low_percent'], e['functions'][0]['high_percent']")
	assert_between "$low" 0 5
	assert_between "$high" 5 10
}

@test "a phase that grew is found, however much" {
	noisy-runs --rounds 1 --drift 0.005 old
	for percent in 25 100 900; do
		noisy-runs --rounds 1 --drift 0.005 --slower "hash=$percent" new
		assert_equal "$(found old new)" "more hash"
	done
}

@test "functions come and go, and the others are not blamed" {
	for rounds in 1 200; do
		noisy-runs --rounds "$rounds" old
		noisy-runs --rounds "$rounds" --slower extra=30 --slower sort=-100 new
		assert_equal "$(found old new)" $'came extra\nwent sort'
	done
}

@test "a change of everything is the machine's, unless --absolute" {
	noisy-runs old
	noisy-runs --slowness 1.5 new
	run -0 compare old new --fail-above 10
	assert_contains "$output" "No significant change in 5 functions"
	assert_contains "$output" "--absolute counts that as a change"
	assert_near "$(compare old new --json | json "e['common_percent']")" 50 20
	run -1 compare old new --fail-above 10 --absolute
	assert_matches "$output" 'more +- +\[total\]'
}

@test "--fail-above fails only on growth that is significant and large enough" {
	noisy-runs perf.data.old same
	noisy-runs --slower hash=30 perf.data
	run -1 compare --fail-above 20%
	assert_contains "$output" "hash grew by more than 20%"
	run -0 compare --fail-above 40
	run -0 compare --fail-above 20 -S parse
	run -1 compare --fail-above 20 --percent-limit 25
	run -0 compare --fail-above 0 perf.data perf.data.old
	run -0 compare --fail-above 0 perf.data.old same
}

@test "the figures are periods, and names stay text" {
	names 'a"</script>' $'b\e[2J.isra.0'
	for counts in 300:perf.data.old 600:perf.data; do
		build <<<$'sample ip=0x1010 period=10 repeat='"${counts%:*}"$'\nsample ip=0x1110 repeat=900'
		[[ $counts == *old ]] && mv perf.data perf.data.old
	done
	assert_matches "$(compare)" '^ +3000 +6000 +\+3000 +\+100\.0% .* a"</script>$'
	assert_equal "$(compare --json | json "*(f['symbol'] for f in e['functions'])")" \
		'a"</script> b\x1b[2J'
}

@test "a function with nothing beside it is not judged" {
	names only
	build <<<"sample ip=0x1010 repeat=500"
	mv perf.data perf.data.old
	build <<<"sample ip=0x1010 repeat=1000"
	assert_matches "$(compare)" '\+100\.0% +- +unjudged .* only'
	assert_contains "$(compare 2>&1)" "too little ran beside only"
	assert_equal "$(found --absolute)" $'more only\nmore [total]'
}

@test "a program of one function is judged if the sides took turns" {
	lone() { noisy-runs --slower={parse,copy,sort,print}=-99.9 --drift 0.03 "$@"; }
	lone --start 1 old{1..5}
	lone --start 2 --slower hash=20 new{1..5}
	lone --start 2 same{1..5}
	lone --start 100 --slowness 1.2 later{1..5}
	run -1 compare old? --vs new? --fail-above 10
	assert_contains "$output" "hash grew by more than 10%"
	run -0 compare old? --vs same? --fail-above 0
	assert_matches "$output" 'noise .* hash'
	run -0 compare old? --vs later? --fail-above 10
	assert_contains "$output" "record five a side in turns"
}

@test "binaries with different file names are compared" {
	need_native
	for name in before after; do
		cp "$WORKLOADS/mixture" "$name"
		"$PERF" record -q -e cpu-clock:u -o "$name.data" "./$name" 200 0
	done
	run -0 "$PERF" diff before.data after.data -o graph.svg
	assert_equal "$(grep -c '<title>hash ' graph.svg)" 1
	assert_contains "$output" "# Comparing before with after"
	assert_matches "$output" '%\] .* after +hash$'
}

@test "-o draws both sides, and changes no figure" {
	noisy-runs old1 old2
	noisy-runs --slower extra=30 --slower sort=-100 new
	assert_equal "$(compare old? --vs new -o graph.html)" "$(compare old? --vs new)"
	assert_contains "$(<graph.html)" extra
	assert_contains "$(<graph.html)" "new against old1 and others"
	run -1 compare old1 new -o graph.svg --fail-above 5
	assert_contains "$(<graph.svg)" extra
}

@test "an event is not compared with its own user-space part, and the message says what to do" {
	printf '%s\n' 'event cpu-clock' 'sample pid=1 ip=0x1010' | mkdata && mv perf.data whole
	printf '%s\n' 'event cpu-clock:u' 'sample pid=1 ip=0x1010' | mkdata
	run -1 "$PERF" diff whole perf.data
	assert_contains "$output" "cannot compare cpu-clock with cpu-clock:u: :u leaves out the kernel"
	assert_contains "$output" "Record both sides with '-e cpu-clock:u'"
}

@test "mistakes are named" {
	noisy-runs a b c
	run -129 compare a b c
	assert_contains "$output" "put --vs between"
	run -129 compare a --vs
	run -1 compare a b -S prase
	assert_contains "$output" "no function to compare"
	run -1 compare
	assert_contains "$output" perf.data.old
	build <<<"sample ip=0x1010"
	run -1 compare a perf.data
	assert_contains "$output" "no event has samples in all"
}
