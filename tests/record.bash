# What the tests of perf record share. Load it after helpers.

export SPLIT=$WORKLOADS/split
# A millisecond of CPU time for each sample, with or without a PMU.
export CLOCK=(-e cpu-clock -c 1000000)
export GETPPID=syscalls:sys_enter_getppid

end_jobs() {
	local pid

	for pid in $(jobs -p); do
		{ kill -KILL "$pid" && wait "$pid"; } 2>/dev/null || true
	done
}

teardown() {
	end_jobs
	common_teardown
}

paranoid() { cat /proc/sys/kernel/perf_event_paranoid; }
need_paranoid_2() { (($(paranoid) == 2)) || skip "needs perf_event_paranoid 2"; }

need_getppid() {
	need_tracepoints
	[[ -d /sys/kernel/tracing/events/${GETPPID/://} ]] || skip "needs system call tracepoints"
}

# claimed TEXT: the N of the closing line.
claimed() { sed -n 's/^\[ perf record: Captured and wrote .* (\([0-9]*\) samples) \]$/\1/p' <<<"$1"; }

# samples FILE [OPTION...]: how many samples our reader finds.
samples() { "$PERF" script -F tid -i "$@" | wc -l; }

# wait_until COMMAND...: for up to 20 seconds.
wait_until() {
	local try

	for ((try = 0; try < 400; try++)); do
		"$@" && return
		sleep 0.05
	done
	fail "still false: $*"
}

has_samples() { (($(samples "$1" 2>/dev/null) >= ${2:-1})); }

# Starts a spinner, and sets SPINNER once it runs its own code.
start_spinner() {
	"$SPLIT" 60000 3>&- &
	SPINNER=$!
	wait_until grep -q libc "/proc/$SPINNER/maps"
	wait_until grep -qx split "/proc/$SPINNER/comm"
}

export SPINNERS=$WORKLOADS/spinners

# stacks FILE [OPTION...]: a line for each sample, with its functions from the innermost out.
stacks() {
	"$PERF" script -f --no-inline -F ip,sym -i "$@" |
		awk -v RS= -F '\n' '{ for (i = 1; i <= NF; i++) { split($i, word, " "); printf "%s ", word[2] }; print "" }'
}

# assert_whole FILE: the spinners were sampled, and nearly every such stack is right to its end.
assert_whole() {
	local all

	all=$(stacks "$1" | grep -E '(^| )spin ') || fail "no samples in spin" || return
	assert_near "$(grep -c 'spin b a main .*_start $' <<<"$all")" "$(wc -l <<<"$all")" 1
}

# attr FILE: the attrs of its events.
attr() { "$PERF" evlist -f -v -i "$1"; }
