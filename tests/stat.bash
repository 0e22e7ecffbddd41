# What the tests of perf stat share. Load it after helpers and record.

export COUNTED=$WORKLOADS/counted

# csv ARGUMENT...: perf stat's CSV, on standard output.
csv() { "$PERF" stat -x, --log-fd 1 "$@"; }
# column N...: a filter that keeps those fields of CSV, all on one line.
column() { cut -d, -f"$1" | paste -sd' '; }
# count EVENT ARGUMENT...: that event's count.
count() { csv -e "$@" | column 1; }

# make_cgroups NAME...: sets CGROUPS to a folder of the test's own that has those. Then remove_cgroups.
make_cgroups() {
	local root

	root=$(findmnt -nfo TARGET -t cgroup -O perf_event || findmnt -nfo TARGET -t cgroup2)
	CGROUPS=$root/perf-stat-test-$$
	[[ $root ]] || skip "needs a cgroup file system"
	mkdir "$CGROUPS" "${@/#/$CGROUPS/}" || skip "needs a cgroup of its own"
}

remove_cgroups() { find "$CGROUPS" -depth -type d -delete; }
