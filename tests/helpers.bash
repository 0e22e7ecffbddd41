# Every bats file starts with `load helpers`. Each test then runs in an empty folder of its own,
# with an empty HOME and with tests/bin on PATH. A file that defines its own setup or teardown
# calls common_setup or common_teardown from it.

bats_require_minimum_version 1.5.0

ROOT=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)
# The binary under test, Debian's perf, and the built tests/workloads.
export PERF=${PERF:-$ROOT/perf}
export REFERENCE=/usr/bin/perf
export WORKLOADS=$ROOT/build/workloads
# What $PERF was built for. It is not the host's under qemu-user.
export PERF_MACHINE=${PERF_MACHINE:-$HOSTTYPE}
export ORDINARY_USER=nobody
# rustup looks for its toolchains under HOME, which each test replaces.
export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}

common_setup() {
	# Not under bats's own folder, which only its owner can enter.
	TEST_DIR=$(mktemp -d)
	mkdir "$TEST_DIR"/{home,work,copies}
	chmod 755 "$TEST_DIR" "$TEST_DIR/copies"
	export HOME=$TEST_DIR/home PATH=$ROOT/tests/bin:$PATH LC_ALL=C.UTF-8
	unset XDG_CACHE_HOME XDG_CONFIG_HOME DEBUGINFOD_URLS
	cd "$TEST_DIR/work" || return
}

common_teardown() {
	# A sanitizer's report may be in a file that took the standard error.
	[[ ${BATS_TEST_COMPLETED-} ]] ||
		grep -rIhs -A 40 -e '^==[0-9]*==' -e ': runtime error: ' "$TEST_DIR/work" || true
	cd / && rm -rf "$TEST_DIR"
}

setup() { common_setup; }
teardown() { common_teardown; }

is_root() { ((EUID == 0)); }

# as_user COMMAND...: runs it without privileges. The checkout may be closed to that user, so any
# word that names $PERF or a workload is replaced by a copy.
as_user() {
	local word words=()

	is_root || { "$@"; return; }
	for word; do
		if [[ $word == "$PERF" || $word == "$WORKLOADS"/* ]]; then
			install -C -m 755 "$word" "$TEST_DIR/copies/"
			word=$TEST_DIR/copies/${word##*/}
		fi
		words+=("$word")
	done
	chown "$ORDINARY_USER" "$HOME" "$TEST_DIR/work"
	setpriv --reuid "$ORDINARY_USER" --regid "$(id -g "$ORDINARY_USER")" --clear-groups \
		"${words[@]}"
}

need_root() { is_root || skip "needs root"; }
need_program() { command -v "$1" >/dev/null || skip "needs $1"; }
need_native() { [[ $PERF_MACHINE == "$HOSTTYPE" ]] || skip "needs to run without an emulator"; }
need_reference() { "$REFERENCE" version &>/dev/null || skip "needs Debian's linux-perf"; }

has_pmu() { compgen -G '/sys/bus/event_source/devices/@(cpu|cpu_core|armv*)' >/dev/null; }
shopt -s extglob
need_pmu() { has_pmu || skip "needs a hardware PMU"; }
need_no_pmu() { ! has_pmu || skip "needs a machine without a hardware PMU"; }

need_tracepoints() {
	need_root
	[[ -r /sys/kernel/tracing/events/sched/sched_switch/id ||
		-r /sys/kernel/debug/tracing/events/sched/sched_switch/id ]] || skip "needs tracefs"
}

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# assert_between VALUE LOW HIGH: inclusive. The value may have decimals and a percent sign.
assert_between() {
	[[ $1 =~ ^-?[0-9]+(\.[0-9]+)?%?$ ]] || fail "'$1' is not a number" || return
	awk -v value="${1%\%}" -v low="$2" -v high="$3" \
		'BEGIN { exit !(value >= low && value <= high) }' || fail "$1 is not between $2 and $3"
}

# assert_near VALUE EXPECTED PERCENT: within that share of a positive expected value.
assert_near() {
	assert_between "$1" "$(awk "BEGIN { printf \"%f\", $2 * (1 - $3 / 100) }")" \
		"$(awk "BEGIN { printf \"%f\", $2 * (1 + $3 / 100) }")"
}

# These take the text first and what is expected of it second.
assert_equal() { [[ $1 == "$2" ]] || fail "$(diff -u <(echo "$2") <(echo "$1"))"; }
assert_contains() { [[ $1 == *"$2"* ]] || fail "'$2' is not in:" "$1"; }
assert_lacks() { [[ $1 != *"$2"* ]] || fail "'$2' is in:" "$1"; }
assert_matches() { grep -Eq -- "$2" <<<"$1" || fail "no line matches '$2' in:" "$1"; }

# A filter that drops comments and blank lines, and leaves one space between words.
squeeze() { awk '!/^#/ && NF { $1 = $1; print }'; }

build_id() { readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'; }
