#!/usr/bin/env bats
# What perf doctor finds, and that its remedies work. No real setting is changed: a test binds a file
# over one in a mount namespace of its own.

load helpers
load record
load pmu

# check KEY FIELD: of the JSON in $output.
check() { jq -r ".checks.$1.$2" <<<"$output"; }

need_namespaces() {
	need_root
	unshare -m true 2>/dev/null || skip "needs a mount namespace"
}

# with_files PATH=TEXT... -- COMMAND...: the kernel behaves as before, but those files read otherwise.
with_files() {
	local script=

	while [[ $1 != -- ]]; do
		echo "${1#*=}" >"$TEST_DIR/copies/file$#"
		script+="mount --bind $TEST_DIR/copies/file$# ${1%%=*} && "
		shift
	done
	unshare -m sh -c "$script"' exec "$@"' sh "${@:2}"
}

# Sets NOBODY to the words that run a command as the ordinary user, and COPY to a perf that they may.
prepare_user() {
	need_root
	need_paranoid_2
	COPY=$TEST_DIR/copies/perf
	install -m 755 "$PERF" "$COPY"
	NOBODY=(setpriv --reuid "$ORDINARY_USER" --regid "$(id -g "$ORDINARY_USER")" --clear-groups)
}

with_capability() { "${NOBODY[@]}" --inh-caps "+$1" --ambient-caps "+$1" "${@:2}"; }

@test "root may do all that the machine can, and nothing is left behind" {
	need_tracepoints
	mounts=$(</proc/self/mounts)
	run -0 --separate-stderr "$PERF" doctor --json
	assert_equal "$stderr" ""
	for key in own_tasks kernel cpus tracefs tracepoints blocked_stacks locked_memory; do
		assert_equal "$key $(check $key verdict) $(check $key cause)" "$key yes null"
	done
	assert_equal "$(find . "$HOME" -mindepth 1)" ""
	assert_equal "$(</proc/self/mounts)" "$mounts"
}

@test "an ordinary user is told the highest level that allows each thing, on one screen" {
	need_paranoid_2
	run -0 as_user "$PERF" doctor --json
	assert_equal "$(check own_tasks verdict) $(check kernel verdict)" "yes no"
	assert_equal "$(check kernel command)" "sudo sysctl kernel.perf_event_paranoid=1"
	assert_equal "$(check cpus command)" "sudo sysctl kernel.perf_event_paranoid=0"
	assert_equal "$(check tracepoints command)" "sudo sysctl kernel.perf_event_paranoid=-1"
	run -0 as_user "$PERF" doctor
	assert_matches "$output" '^no +Measure the kernel$'
	assert_between "$(wc -l <<<"$output")" 12 30
}

@test "a failing command gives the doctor's cause and remedy" {
	need_paranoid_2
	run -0 as_user "$PERF" doctor --json
	cause=$(check cpus cause) remedy=$(check cpus remedy)
	run -1 as_user "$PERF" record -a -o data true
	assert_contains "$output" "$cause"
	assert_contains "$output" "$remedy"
}

@test "the capabilities that it names are enough" {
	prepare_user
	run -0 with_capability perfmon "$COPY" doctor --json
	assert_equal "$(check kernel verdict) $(check cpus verdict) $(check kernel_names verdict)" "yes yes no"
	(($(</proc/sys/kernel/kptr_restrict) < 2)) || return 0
	run -0 with_capability syslog "$COPY" doctor --json
	assert_equal "$(check kernel verdict) $(check kernel_names verdict)" "no yes"
}

@test "seccomp is named once, and is not blamed on the paranoid level" {
	run -1 as_user "$WORKLOADS/deny_perf" "$PERF" doctor
	assert_contains "$output" "under a seccomp filter"
	assert_equal "$(grep -c 'seccomp filter blocks' <<<"$output")" 1
	assert_contains "$output" "Measure the kernel: as above"
	assert_lacks "$output" "measuring the kernel needs"
}

@test "a container is told what to ask of Docker" {
	need_namespaces
	need_paranoid_2
	run -1 unshare -pf --mount-proc "$WORKLOADS/deny_perf" "$PERF" doctor --json
	assert_equal "$(jq -c '[.container, .seccomp]' <<<"$output")" "[true,true]"
	assert_equal "$(check own_tasks command)" "docker run --cap-add PERFMON ..."
	run -0 unshare -pf --mount-proc setpriv --bounding-set -all "$PERF" doctor --json
	assert_equal "$(check cpus command)" "docker run --cap-add PERFMON ..."
	assert_equal "$(check kernel_names verdict)" no
}

@test "root of a user namespace is not taken for privileged" {
	need_paranoid_2
	unshare -r true 2>/dev/null || skip "needs user namespaces"
	run -0 unshare -r "$PERF" doctor --json
	assert_equal "$(check cpus remedy)" "Allow it on the host with: sudo sysctl kernel.perf_event_paranoid=0"
}

@test "above level 2, CAP_PERFMON is not offered; and what works is believed over the setting" {
	need_namespaces
	prepare_user
	run -0 with_files /proc/sys/kernel/perf_event_paranoid=3 -- "${NOBODY[@]}" "$COPY" doctor --json
	assert_contains "$(check kernel cause)" "is 3, and measuring the kernel needs 1 or CAP_SYS_ADMIN"
	assert_equal "$(check own_tasks verdict)" yes
}

@test "only the settings that hide the kernel's addresses are changed" {
	need_namespaces
	prepare_user
	names_need() {
		run -0 with_files /proc/sys/kernel/kptr_restrict="$1" /proc/sys/kernel/perf_event_paranoid="$2" \
			/proc/kallsyms="0000000000000000 T _text" -- "${@:4}" "$COPY" doctor --json
		assert_equal "$(check kernel_names command)" "$3"
	}
	names_need 0 2 "sudo sysctl kernel.perf_event_paranoid=1" "${NOBODY[@]}"
	names_need 1 1 "sudo sysctl kernel.kptr_restrict=0" "${NOBODY[@]}"
	names_need 1 2 "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1" "${NOBODY[@]}"
	names_need 2 2 "sudo sysctl kernel.kptr_restrict=1"
	names_need 0 2 null
}

@test "a missing tracefs is not mounted by looking" {
	need_namespaces
	need_tracepoints
	prepare_user
	without_tracefs() { unshare -m sh -c 'umount -a -t tracefs; "$@" && ! grep -q tracefs /proc/mounts' sh "$@"; }
	run -0 without_tracefs "$COPY" doctor --json
	assert_equal "$(check tracefs verdict) $(check tracepoints verdict)" "partly partly"
	run -0 without_tracefs "${NOBODY[@]}" "$COPY" doctor --json
	assert_equal "$(check tracefs verdict): $(check tracefs cause)" "no: tracefs is not mounted"
	assert_contains "$(check tracefs command)" /sys/kernel/tracing
}

@test "with no memory to lock, the allowance for each CPU is raised" {
	need_paranoid_2
	(($(</proc/sys/kernel/perf_event_mlock_kb) < 4096)) || skip "needs the usual perf_event_mlock_kb"
	run -0 as_user prlimit --memlock=0 "$PERF" doctor --json
	assert_equal "$(check locked_memory verdict)" partly
	assert_matches "$(check locked_memory command)" '^sudo sysctl kernel.perf_event_mlock_kb=4[0-9]{3}$'
}

@test "a soft limit on locked memory is raised without root, and that is enough" {
	need_paranoid_2
	[[ $(ulimit -Hl) == unlimited ]] || (($(ulimit -Hl) >= 2300 * $(nproc --all))) ||
		skip "needs a higher limit on locked memory"
	run -0 as_user prlimit --memlock=0: "$PERF" record -m 2M -o data true
	kib=$(sed -n 's/^Allow more with: ulimit -Sl //p' <<<"$output")
	assert_between "$kib" 2048 $((2300 * $(nproc --all)))
	run -0 as_user prlimit --memlock=$((kib * 1024)): "$PERF" record -m 2M -o data true
	assert_lacks "$output" Warning
}

@test "too few open files" {
	run -0 prlimit --nofile=512 "$PERF" doctor --json
	assert_equal "$(check open_files verdict)" partly
	assert_contains "$(check open_files cause)" "limit of 512 open files"
	assert_contains "$(check open_files command)" nofile=
}

@test "a PMU that samples, one that is absent, and no command for that" {
	fake_intel
	run -0 with_pmu "$PERF" doctor --json
	assert_equal "$(check pmu verdict)" yes
	rm -r "$SYSFS_PATH/bus/event_source/devices/cpu"
	FAKE_PMU_REFUSE='0:* 4:*' run -0 with_pmu "$PERF" doctor --json
	assert_equal "$(check pmu verdict) $(check pmu command)" "no null"
	assert_contains "$(check pmu remedy)" "-e cpu-clock"
}
