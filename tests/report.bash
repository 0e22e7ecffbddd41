# For the tests of reports on built files.

# names NAME...: process 10's functions, at 0x1000, 0x1100 and so on.
names() {
	local name at=$((0x1000))

	mkdir -p root/tmp
	for name; do
		printf '%x 100 %s\n' "$at" "$name"
		at=$((at + 0x100))
	done >root/tmp/perf-10.map
}

# build FIELDS: a recording of process 10, with the records on standard input.
build() {
	mkdir -p root
	{
		echo "event cycles sample=ip,tid,time,period${1:+,$1}"
		echo "default pid=10 period=1"
		echo "comm name=demo"
		echo "mmap2 start=0x1000 size=0x1000 path=//anon"
		cat
	} | mkdata
}

report() { "$PERF" report --stdio --symfs root "$@"; }
rows() { report "$@" | squeeze; }

# peak_kib COMMAND...: the most memory that it held.
peak_kib() {
	python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' "$@"
}
