# Dispatch, help, version, and the agreement of each command's help with its manual page.
load helpers

commands() { "$PERF" | awk '/^   [a-z]/ { print $1 }'; }

# A filter from lines that start with options to the options alone, without any no- in front.
option_names() {
	sed -E 's/\[no-\]//; s/--no-/--/g' | grep -oE -- '(^|[ *])--?[A-Za-z][A-Za-z0-9-]*' |
		tr -d ' *' | sort -u
}

@test "perf alone, help and --help list the commands" {
	run -0 "$PERF"
	assert_matches "$output" '^   version +[A-Z]'
	assert_equal "$("$PERF" help)" "$output"
	assert_equal "$("$PERF" --help)" "$output"
}

@test "help COMMAND, -h and --help print the same on standard output" {
	for command in $(commands | grep -vx help); do
		run -0 --separate-stderr "$PERF" help "$command"
		assert_contains "$output" "Usage: perf $command"
		assert_equal "$stderr" ""
		assert_equal "$("$PERF" "$command" -h)" "$output"
		assert_equal "$("$PERF" "$command" --help)" "$output"
	done
}

bench_names() { "$PERF" bench "$@" | awk -F'[ :]+' '/^ +[a-z-]+: / && $2 != "all" { print $2 }'; }

# A command's help, and that of each subcommand that has options of its own.
all_help() {
	local subcommand

	"$PERF" "$1" -h
	for subcommand in $("$PERF" "$1" -h | awk '/^    [a-z]+  / && !/^    (record|script) / { print $1 }'); do
		"$PERF" "$1" "$subcommand" -h
	done
	[[ $1 != bench ]] || for collection in $(bench_names); do
		bench_names "$collection" | xargs -I{} "$PERF" bench "$collection" {} -h
	done
}

@test "each command's help and manual page name the same options" {
	for command in $(commands | grep -vx help); do
		echo "perf-$command.adoc (-) against perf $command -h (+)"
		assert_equal \
			"$(all_help "$command" |
				grep -oE -- '^ {4,8}(-[A-Za-z](, )?)?(--[][a-z0-9-]*[a-z0-9])?' | option_names)" \
			"$(grep -E '^\*+-.*::' "$ROOT/Documentation/perf-$command.adoc" |
				sed 's/::.*//' | option_names)"
	done
}

@test "perf(1) names every command" {
	for command in $(commands | grep -vx help); do
		grep -qF "*perf-$command*(1)" "$ROOT/Documentation/perf.adoc" || fail "no $command"
	done
}

@test "version and --version print the version" {
	run -0 "$PERF" version
	assert_matches "$output" '^perf version [0-9]+\.[0-9]+'
	assert_equal "$("$PERF" --version)" "$output"
}

@test "a mistyped command gets the nearest match" {
	run -1 --separate-stderr "$PERF" verison
	assert_contains "$stderr" "'verison' is not a perf command; did you mean 'version'?"
	assert_equal "$output" ""
	run -1 "$PERF" help verison
	assert_contains "$output" "did you mean 'version'?"
	run -1 "$PERF" trace
	assert_contains "$output" "Linux perf's command 'trace' is not supported"
	run -1 "$PERF" xyzzy
	assert_contains "$output" "see 'perf help'"
}

@test "a mistyped option gets the nearest match and the usage status" {
	run -129 "$PERF" version --biuld-options
	assert_contains "$output" "did you mean '--build-options'?"
	run -129 "$PERF" version --bild
	assert_contains "$output" "did you mean '--build-options'?"
}

@test "an option of Linux perf that is missing is refused as such" {
	for option in --itrace --itrace=i1 --no-xed -L; do
		run -129 "$PERF" script "$option"
		assert_contains "$output" "Linux perf's ${option%=*} is not supported"
	done
}

@test "each option of Debian's perf is ours too, or is refused by name" {
	need_reference
	options() { "$@" -h 2>&1 | grep -oE -- '^ {4,8}(-[A-Za-z](, )?)?(--(\[no-\])?[a-zA-Z0-9_-]*)?' | tr , ' '; }
	# The help leaves out other spellings, and what record accepts without effect.
	hidden=" --CPU --dump-unsorted-raw-trace "
	accepted=" -B --buildid -N --buildid-cache -T --timestamp --affinity --buildid-all --buildid-mmap"
	accepted+=" --mmap-flush --bpf-event --buffering --num-thread-synthesize --proc-map-timeout"
	accepted+=" --tail-synthesize --threads --timestamp-boundary "
	for command in annotate buildid-list diff evlist inject list record report script stat top \
		"sched "{latency,map,replay,timehist}; do
		read -ra words <<<"$command"
		ours=" $(options "$PERF" "${words[@]}" | sed -E 's/--\[?no-\]?/--/' | tr '\n' ' ') "
		[[ $command != record ]] || ours+=$accepted
		for option in $(options "$REFERENCE" "${words[@]}"); do
			[[ $ours$hidden != *" ${option/#--no-/--} "* ]] || continue
			assert_contains "$command: $("$PERF" "${words[@]}" "$option" --stop --here 2>&1)" \
				"Linux perf's $option is not supported"
		done
	done
}

@test "an error message does not pass escape sequences on" {
	run -1 "$PERF" $'\e[2J'
	assert_contains "$output" '\x1b[2J'
}

@test "output that cannot be written is an error" {
	version_to_full_disk() { "$PERF" version >/dev/full; }
	run -1 version_to_full_disk
	assert_contains "$output" "No space left on device"
}
