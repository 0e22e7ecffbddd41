#!/usr/bin/env bats
# record --switch-output, --timestamp-filename, --overwrite and --max-size.

load helpers
load record

STAMP='[0-9]{16}'

has_parts() { (($(grep -c 'Dump data\.' log) >= $1)); }
data_size() { od -An -tu8 -j48 -N8 "$1" | tr -d ' '; }

all_samples() {
	local file total=0

	for file in data.[0-9]*; do total=$((total + $(samples "$file"))); done
	echo "$total"
}

@test "each part stands alone, with whole stacks and its own names, and no sample is lost" {
	cp "$SPINNERS" spinners
	run -0 "$PERF" record -g -z "${CLOCK[@]}" --switch-output=300ms -o data sh -c './spinners 1 900; :'
	rm spinners
	assert_matches "$output" '^\[ perf record: Captured and wrote .* data\.<timestamp> '
	assert_equal "$(all_samples)" "$(claimed "$output")"
	assert_equal "$(sed -En "s/^\[ perf record: Dump (data\.$STAMP) \]$/\1/p" <<<"$output")" "$(ls)"
	set -- data.*
	(($# >= 2))
	assert_whole "$2"
	assert_equal "$("$PERF" script -F comm -G -i "$2" | grep -Evc 'spinners|sh')" 0
}

@test "Linux perf reads a later part" {
	need_reference
	"$PERF" record "${CLOCK[@]}" --switch-output=200ms -o data "$SPLIT" 500
	set -- data.*
	run -0 "$REFERENCE" report --stdio -i "$2"
	assert_matches "$output" '% +split +split +\[\.\] heavy'
	assert_contains "$("$REFERENCE" buildid-list -i "$2")" "$SPLIT"
}

@test "a forked child has its parent's maps and name in a later part" {
	"$PERF" record "${CLOCK[@]}" --switch-output=200ms -o data \
		bash -c '(while ((SECONDS < 2)); do :; done); :'
	set -- data.*
	assert_lacks "$("$PERF" script -F comm,ip,dso -i "$3" | awk '{ print $1, $3 }' | grep -v kernel)" unknown
	assert_equal "$("$PERF" script -F comm -i "$3" | sort -u | xargs)" bash
}

@test "parts switch at a size, however it is typed, and only the newest are kept" {
	touch data.2000010100000000
	run -0 "$PERF" record "${CLOCK[@]}" --switch-output=8kib --switch-max-files 2 -o data "$SPLIT" 1500
	(($(grep -c Dump <<<"$output") >= 4))
	assert_equal "$(ls)" "data.2000010100000000"$'\n'"$(grep -Eo "data\.$STAMP" <<<"$output" | tail -2)"
	set -- data.*
	assert_between "$(data_size "$2")" 8192 30000
}

@test "SIGUSR2 ends a part, which has everything before it" {
	mkfifo go
	"$PERF" record "${CLOCK[@]}" --switch-output -o data \
		sh -c "$SPLIT 100; kill -USR2 \$PPID; read -r line <go; $SPINNERS 1 100" 2>log 3>&- &
	wait_until has_parts 1
	echo >go
	wait $!
	set -- data.*
	assert_equal $# 2
	assert_between "$("$PERF" script -F comm -i "$1" | grep -c split)" 70 130
	assert_lacks "$("$PERF" script -F comm -i "$2")" split
	assert_contains "$("$PERF" script -F ip,sym -i "$2")" spin
}

@test "the waits of the parts add up, and none is counted twice" {
	"$PERF" record --off-cpu --switch-output=300ms -o data sleep 1
	for file in data.*; do "$PERF" script -F event,period -G -i "$file"; done >all
	assert_between "$(awk '/offcpu-time/ { ns += $1 } END { print int(ns / 1e6) }' all)" 995 1500
	set -- data.*
	assert_contains "$("$PERF" report --wall --stdio -i "$2")" clock_nanosleep
}

@test "sched reads each part of sched record" {
	need_tracepoints
	"$PERF" sched record --switch-output=300ms -o data sh -c "for i in 1 2 3 4 5 6 7 8; do sleep 0.1; done"
	set -- data.*
	assert_matches "$("$PERF" sched latency -i "$2")" '^ +sleep:'
}

@test "--timestamp-filename names the one file" {
	"$PERF" record --timestamp-filename -o data true
	assert_matches "$(echo *)" "^data\.$STAMP$"
}

@test "--overwrite keeps the newest samples, with the maps and names from before them" {
	cp "$SPINNERS" spinners
	run -0 "$PERF" record -g "${CLOCK[@]}" --overwrite --tail-synthesize --max-size 20K -o data \
		sh -c "$SPLIT 200; ./spinners 1 800"
	rm spinners
	assert_equal "$(samples data)" "$(claimed "$output")"
	assert_between "$(samples data)" 80 400
	assert_between "$(data_size data)" 20000 40000
	assert_lacks "$("$PERF" script -F comm -G -i data)" split
	assert_whole data
}

@test "a process keeps its maps while thousands of threads come and go" {
	"$PERF" record -g "${CLOCK[@]}" --overwrite --max-size 16K -o data bash -c \
		'for ((i = 0; i < 2200; i++)); do (:); done; for ((i = 0; i < 300000; i++)); do :; done'
	assert_equal "$("$PERF" script -F comm -G -i data | sort -u | xargs)" bash
	assert_near "$(stacks data | grep -c ' main .*_start $')" "$(samples data)" 5
}

@test "--overwrite holds what the ring buffers would, and goes through a pipe" {
	"$PERF" record -e cpu-clock -c 100000 --overwrite -m 16K -z -o - "$SPLIT" 1000 >data
	assert_between "$(samples data)" 400 $((512 * $(getconf _NPROCESSORS_ONLN)))
	assert_contains "$("$PERF" report --stdio -i data)" heavy
}

@test "--overwrite writes a snapshot for each SIGUSR2, and Linux perf reads it" {
	need_reference
	start_spinner
	"$PERF" record "${CLOCK[@]}" --overwrite --switch-output --max-size 4K -o data -p "$SPINNER" 2>log 3>&- &
	wait_until test -e data
	for part in 1 2; do
		sleep 1
		kill -USR2 $!
		wait_until has_parts "$part"
	done
	set -- data.[0-9]*
	for file; do
		assert_between "$(samples "$file")" 20 110
		assert_matches "$("$REFERENCE" report --stdio -i "$file")" '% +split +split +\[\.\] heavy'
	done
	assert_equal "$(for file; do "$PERF" script --ns -F time -i "$file"; done | sort | uniq -d)" ""
}

@test "--overwrite cuts the waits that began before its oldest record" {
	"$PERF" record --off-cpu --overwrite --max-size 8K -o data sh -c "sleep 5 & $SPLIT 400; kill \$!"
	"$PERF" script -F time,period,event -G --ns -i data | tr -d : >all
	assert_between "$(awk 'NR == 1 { first = $1 } /offcpu-time/ && first - ($1 - $2 / 1e9) > most {
		most = first - ($1 - $2 / 1e9) } END { print int(most * 1000) }' all)" 0 100
}

@test "--max-size stops the recording and the command" {
	for size in 64K 64kB '64 KiB'; do
		run -0 "$PERF" record -e cpu-clock -c 100000 --max-size "$size" -o data "$SPLIT" 60000
		assert_contains "$output" "size limit reached"
		assert_equal "$(samples data)" "$(claimed "$output")"
		assert_between "$(data_size data)" 40000 70000
	done
	assert_contains "$("$PERF" report --stdio -i data)" heavy
}

@test "what cannot be cut into parts is refused" {
	for options in '--switch-output -o -' '--timestamp-filename -o -' --switch-output={10,soon,0s,0K} \
		'--switch-max-files 2' '--overwrite --switch-output=1M' '--overwrite --cmdlines' \
		'--switch-output --namespaces' '--overwrite -e cpu-clock:S'; do
		read -ra words <<<"$options"
		run -129 "$PERF" record "${words[@]}" touch ran
	done
	assert_equal "$(ls)" ""
}
