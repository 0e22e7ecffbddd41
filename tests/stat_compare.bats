# perf stat --compare. The unit test paired_test covers its statistics.
load helpers
load record
load stat

@test "a real change gets its ratio, interval and verdict" {
	run -0 csv -r 20 -e faults --compare "$COUNTED faults 4000" "$COUNTED faults 2000"
	IFS=, read -r _ _ _ _ ratio low high pairs verdict <<<"${lines[0]}"
	assert_between "$ratio" 0.5 0.52
	assert_between "$ratio" "$low" "$high"
	assert_equal "$pairs $verdict" "20 lower"
	assert_matches "${lines[1]}" '^duration_time,ns,'
	run -0 "$PERF" stat -r 20 --compare "$COUNTED faults 2000" "$COUNTED faults 4000"
	assert_matches "$output" ' page-faults.* B is 9[0-9]\.[0-9]% higher$'
}

@test "too few pairs are inconclusive, however large the change" {
	need_program python3
	"$PERF" stat -j -o out -r 3 -e faults --compare true "$COUNTED faults 2000"
	assert_equal "$(python3 -c 'import json
row = json.loads(open("out").readline())
print(row["verdict"], row["low"], row["high"], row["ratio"] > 10)')" "inconclusive 0.0 None True"
}

@test "counts that never differ are equal" {
	need_getppid
	run -0 csv -r 12 -e "$GETPPID" --compare "$COUNTED calls 5" "$COUNTED calls 5"
	assert_equal "$(column 3,5,9 <<<"${lines[0]}")" "5.000000,1.000000,equal"
}

@test "each command goes first in half of the pairs, in no fixed order" {
	run -0 --separate-stderr "$PERF" stat -n -r 40 --compare 'printf A >>order; echo noise' \
		'printf B >>order'
	assert_equal "$output" ""
	fold -w2 order | tail -n +2 >pairs
	assert_equal "$(sort pairs | uniq -c | xargs)" "20 AB 20 BA"
	"$PERF" stat -n -r 40 --compare 'printf A >>again' 'printf B >>again'
	[[ $(<order) != "$(<again)" ]]
}

@test "a command that fails is not compared" {
	run -3 "$PERF" stat --compare true 'exit 3;'
	assert_equal "${#lines[@]}" 1
	assert_contains "$output" "'exit 3;' failed with status 3"
	run -129 "$PERF" stat --compare sleep 1 true
	assert_contains "$output" "two commands"
}
