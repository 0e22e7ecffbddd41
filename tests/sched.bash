# For the tests of `perf sched` on built files. Task N is named tN unless NAME[N] says otherwise.

declare -ga NAME=([0]=swapper/0)
# prev_state as Linux 4.14 and later write it.
declare -gA STATE=([R]=0 [S]=1 [D]=2 [T]=4 [X]=16 [Z]=32 [I]=128 [R+]=256)
STATE_FORMAT='REC->prev_state & 255 ? __print_flags(REC->prev_state & 255, "|", { 1, "S" }, { 2, "D" }, { 4, "T" }, { 8, "t" }, { 16, "X" }, { 32, "Z" }, { 64, "P" }, { 128, "I" }) : "R", REC->prev_state & 256 ? "+" : ""'
WAKEUP_FIELDS="'int prio' 'int target_cpu'"

# events NAME...: declares sched_switch and those others.
events() {
	local event

	echo "tracepoint sched:sched_switch"
	echo "field 'char prev_comm[16]' 'pid_t prev_pid' 'long prev_state' 'char next_comm[16]' 'pid_t next_pid'"
	echo "print '\"prev_comm=%s prev_pid=%d prev_state=%s%s ==> next_pid=%d\", REC->prev_comm, REC->prev_pid, $STATE_FORMAT, REC->next_pid'"
	for event; do
		echo "tracepoint sched:sched_$event"
		case $event in
		wak*) echo "field 'char comm[16]' 'pid_t pid' $WAKEUP_FIELDS" ;;
		stat_runtime) echo "field '__data_loc char[] comm' 'pid_t pid' 'u64 runtime'" ;;
		migrate_task) echo "field 'char comm[16]' 'pid_t pid' 'int orig_cpu' 'int dest_cpu'" ;;
		process_fork) echo "field 'char parent_comm[16]' 'pid_t parent_pid' 'char child_comm[16]' 'pid_t child_pid'" ;;
		esac
		echo "print '\"\"'"
	done
}

# Each of these takes a time in milliseconds and a CPU first.
# switch MS CPU PREV STATE NEXT [KEY=VALUE...]
switch() {
	echo "sched:sched_switch time=$1ms cpu=$2 pid=$3 prev_comm=${NAME[$3]-t$3} prev_pid=$3" \
		"prev_state=${STATE[$4]} next_comm=${NAME[$5]-t$5} next_pid=$5 ${*:6}"
}

# wake EVENT MS CPU WAKER TASK TARGET_CPU [KEY=VALUE...]
wake() {
	echo "sched:sched_$1 time=$2ms cpu=$3 pid=$4 comm=${NAME[$5]-t$5} .pid=$5 target_cpu=$6 ${*:7}"
}

# charge MS CPU TASK LENGTH_MS
charge() { echo "sched:sched_stat_runtime time=$1ms cpu=$2 pid=$3 comm=t$3 .pid=$3 runtime=${4}000000"; }

# migrate MS CPU CURRENT TASK FROM TO
migrate() { echo "sched:sched_migrate_task time=$1ms cpu=$2 pid=$3 comm=t$4 .pid=$4 orig_cpu=$5 dest_cpu=$6"; }

# figures [OPTIONS]: "TID RUNTIME COUNT DELAY" of each thread, in milliseconds, and "gaps N".
figures() {
	"$PERF" sched latency -p --json "$@" 2>/dev/null | jq -r '
		(.tasks | sort_by(.tid)[] | "\(.tid) \(.runtime_ns / 1e6) \(.count) \(.total_delay_ns / 1e6)"),
		"gaps \(.gaps)"' | paste -sd,
}
