# What the tests of perf stat share. Load it after helpers and record.

export COUNTED=$WORKLOADS/counted

# csv ARGUMENT...: perf stat's CSV, on standard output.
csv() { "$PERF" stat -x, --log-fd 1 "$@"; }
# column N...: a filter that keeps those fields of CSV, all on one line.
column() { cut -d, -f"$1" | paste -sd' '; }
# count EVENT ARGUMENT...: that event's count.
count() { csv -e "$@" | column 1; }
