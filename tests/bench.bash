# bench_json FILTER ARGS...: what a jq filter makes of one benchmark's JSON object.
bench_json() {
	"$PERF" bench --format json "${@:2}" >result.json && jq -cr ".[0] | $1" result.json
}

# assert_refused TEXT ARGS...: a failing status, one line with that text, and no results.
assert_refused() {
	local message

	! message=$("$PERF" bench "${@:2}" 2>&1 >results) || fail "'${*:2}' was accepted" || return
	assert_contains "$message" "$1" && assert_lacks "$message" $'\n' &&
		assert_equal "$(<results)" ""
}
