# Hardware that the machine need not have: `load pmu`, describe a CPU with a fake_* function, and
# run perf through with_pmu. The top of workloads/fake_pmu.c lists the FAKE_PMU_* settings.

# with_pmu COMMAND...: runs it on the fake PMU, which logs each attempt to open an event in ./attrs.
with_pmu() {
	LD_PRELOAD=$WORKLOADS/fake_pmu FAKE_PMU_LOG=$PWD/attrs \
		ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 "$@"
}

# sysfs_pmu NAME TYPE [FILE=TEXT]...: adds a PMU to the test's own sysfs, or files to a PMU.
sysfs_pmu() {
	export SYSFS_PATH=$TEST_DIR/sys
	local file folder=$SYSFS_PATH/bus/event_source/devices/$1

	mkdir -p "$folder"/{format,events}
	for file in "type=$2" "${@:3}"; do
		echo "${file#*=}" >"$folder/${file%%=*}"
	done
}

sysfs_core_pmu() {
	sysfs_pmu "$1" "$2" format/event=config:0-7 format/umask=config:8-15 format/edge=config:18 \
		format/inv=config:23 format/cmask=config:24-31 "${@:3}"
}

# fake_intel [MODEL]: Nehalem, unless another model is given in hexadecimal.
fake_intel() {
	export PERF_CPUID=GenuineIntel-6-${1:-1A}
	sysfs_core_pmu cpu 4 format/any=config:21 format/ldlat=config1:0-15 \
		format/offcore_rsp=config1:0-63 events/cpu-cycles=event=0x3c \
		events/mem-loads=event=0x0b,umask=0x10,ldlat=3
}

fake_amd() {
	export PERF_CPUID=AuthenticAMD-25-1
	sysfs_core_pmu cpu 4 format/event=config:0-7,32-35
}

# CPU 0 is a performance core, and CPU 1 an efficient one.
fake_hybrid() {
	(($(nproc) > 1)) || skip "needs two CPUs"
	export PERF_CPUID=GenuineIntel-6-97
	sysfs_core_pmu cpu_core 4 cpus=0 events/slots=event=0,umask=4
	sysfs_core_pmu cpu_atom 108 cpus=1
}

# A package's energy counter, power/energy-pkg/, in quarters of a joule.
fake_power() {
	sysfs_pmu power 120 cpumask=0 format/event=config:0-7 events/energy-pkg=event=0x02 \
		events/energy-pkg.scale=2.5e-1 events/energy-pkg.unit=Joules
}
