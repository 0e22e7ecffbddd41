# The event syntax and the vendors' tables, by the attrs that reach a fake PMU.
load helpers
load pmu

record() { with_pmu "$PERF" record -q -o perf.data "$@" true; }

# opened EVENTS [OPTION...]: what recording them asks of the kernel on CPU 0, an attempt to a line.
opened() {
	rm -f attrs
	record -e "$@" && grep ' cpu=0 ' attrs | grep -v '^type=1 config=0x9 '
}

# refused EVENTS TEXT
refused() {
	run ! record -e "$1"
	assert_contains "$output" "$2"
}

@test "terms fill the bits that sysfs gives them" {
	fake_intel
	assert_contains "$(opened 'CPU/Event=0xa8, umask=1,inv,cmask=10/u')" \
		"type=4 config=0xa8001a8 config1=0x0 "
	assert_equal "$("$PERF" evlist)" "cpu/Event=0xa8, umask=1,inv,cmask=10/u"
	assert_contains "$(opened cpu/r1a8,edge/)" "config=0x401a8 "
	assert_contains "$(opened cpu/config=0x1b7,config1=0xff01/)" "config=0x1b7 config1=0xff01 "
	fake_amd
	assert_contains "$(opened cpu/event=0x18e,umask=0x1f/)" "config=0x100001f8e "
}

@test "an alias is refined by terms on either side of it, and may stand alone" {
	fake_intel
	assert_contains "$(opened cpu/ldlat=30,mem-loads/)" "config=0x100b config1=0x1e "
	assert_contains "$(opened MEM-LOADS:pp)" "config=0x100b config1=0x3 "
	assert_equal "$("$PERF" evlist)" mem-loads:pp
	assert_contains "$(opened cpu/branch-misses/)" "type=0 config=0x5 "
}

@test "an alias may leave a term to the user" {
	sysfs_pmu nest 130 format/event=config:0-7 format/core=config:8-11 'events/busy=event=3,core=?'
	assert_contains "$(opened nest/busy,core=2/)" "type=130 config=0x203 "
	refused nest/busy/ "busy needs a value for core"
}

@test "mistakes in terms are pointed at" {
	fake_intel
	refused cpu/evnt=1/ "did you mean 'event'?"
	assert_contains "$output" $'  cpu/evnt=1/\n      ^~~~'
	refused cpu/event=0x100/ "the largest value of this term is 0xff"
	refused cpu/event=x/ "'x' is not a whole number"
	refused cpu/event=1 "expected ',' or '/'"
	refused cpu/mem-loads,cpu-cycles/ "'mem-loads' has already named the event"
	refused cpuu/event=1/ "no PMU or event 'cpuu'; did you mean 'cpu'?"
	refused cycles/umask=1/ "unknown term 'umask'"
	refused cycles/period=0/ "above 0"
	refused mem-load "did you mean 'mem-loads'?"
}

@test "an event's own terms override the options" {
	"$PERF" record -q -c 5 -e "faults/period=7/,cpu-clock/freq=99,name='a,b',call-graph=fp/u,cs" true
	assert_equal "$("$PERF" evlist -F)" "faults/period=7/: sample_period=7
a,b: sample_freq=99
cs: sample_period=5"
	assert_equal "$("$PERF" evlist -v | grep CALLCHAIN | cut -d: -f1)" a,b
}

@test "a clock that stands in for cycles keeps its terms and modifiers" {
	FAKE_PMU_REFUSE='0:* 4:*' record -e cycles/period=500000/u
	assert_equal "$("$PERF" evlist -F)" "cpu-clock:u: sample_period=500000"
}

@test "PMUs of one kind are named together, and opened on their own CPUs" {
	need_root
	sysfs_pmu uncore_imc_0 110 cpumask=0 format/event=config:0-7 events/reads=event=4
	sysfs_pmu uncore_imc_1 111 cpumask=0 format/event=config:0-7 events/reads=event=5
	record -a -e imc/reads/
	assert_equal "$(awk '/^type=11/ { print $1, $2, $7 }' attrs)" "type=110 config=0x4 cpu=0
type=111 config=0x5 cpu=0"
	FAKE_PMU_REFUSE='110:*=22' refused imc/reads/ "cannot follow a task"
}

@test "a hybrid CPU gets each hardware event on each kind of core" {
	fake_hybrid
	record -e 'instructions:u,rc5,faults'
	assert_equal "$("$PERF" evlist | xargs)" "cpu_core/instructions/u cpu_atom/instructions/u \
cpu_core/rc5/ (branch-misses) cpu_atom/rc5/ (branch-misses) faults"
	assert_equal "$(awk '!/^type=1 / && !seen[$1 $2 $7]++ { print $1, $2, $7 }' attrs)" "type=0 config=0x400000001 cpu=0
type=0 config=0x6c00000001 cpu=1
type=4 config=0xc5 cpu=0
type=108 config=0xc5 cpu=1"
}

@test "a group is repeated for each kind of core, unless a member chooses one" {
	fake_hybrid
	record -e '{cycles,branches},{slots,cycles/period=1000000/}'
	assert_equal "$("$PERF" evlist -g)" "{cpu_core/cycles/,cpu_core/branches/}
{cpu_atom/cycles/,cpu_atom/branches/}
{slots,cpu_core/cycles,period=1000000/}"
	record
	assert_equal "$("$PERF" evlist | xargs)" "cpu_core/cycles/ cpu_atom/cycles/"
}

@test "a raw bit that the kernel would drop is named" {
	fake_intel
	refused r1000000c0 "would drop bit 32 "
	refused cpu/config=0x3000800c0/ "would drop bits 19, 32, 33 "
	assert_contains "$(opened r7300c0)" "config=0x7300c0 "
	fake_amd
	assert_contains "$(opened r1000000c0)" "config=0x1000000c0 "
}

@test "without formats in sysfs, the table's mask decides" {
	sysfs_pmu cpu 4
	PERF_CPUID=GenuineIntel-6-8 refused r1000000c0 "bit 32 "
	PERF_CPUID=AuthenticAMD-16-2 refused r10000000c0 "bit 36 "
	PERF_CPUID=AuthenticAMD-16-2 record -e rfffd7ffff
}

@test "the raw code stands in for a generic event that the kernel refuses" {
	fake_intel
	export FAKE_PMU_REFUSE='0:* 3:*'
	assert_contains "$(opened bus-cycles)" "type=4 config=0x13c "
	assert_equal "$("$PERF" evlist)" bus-cycles
	assert_contains "$(opened LLC-load-misses)" "type=4 config=0x1b7 config1=0xf001 "
	assert_matches "$(opened cycles:P)" "type=4 config=0x3c .*precise=3"
	fake_intel 55
	refused LLC-load-misses "not supported on this CPU"
	fake_intel F
	refused node-loads "makes no sense on this CPU"
}

@test "no raw code is tried where the kernel has no PMU" {
	sysfs_pmu software 1
	PERF_CPUID=GenuineIntel-6-1A FAKE_PMU_REFUSE='0:*' refused branches "no hardware counter"
	assert_lacks "$(<attrs)" type=4
}

@test "a refusal by the branch trace store is explained" {
	fake_intel
	FAKE_PMU_REFUSE='0:4=95 4:0xc4=95' refused branches/period=1/ "branch trace store"
}

@test "evlist and report name a raw code by the recorded CPU" {
	recorded_on() {
		mkdata <<-END
			event r5300c3 type=4 config=0x5300c3
			feature cpuid $1
			sample ip=0xa
		END
	}
	recorded_on AuthenticAMD,23,49,0
	assert_equal "$("$PERF" evlist)" "r5300c3 (branch-misses)"
	assert_contains "$("$PERF" report --stdio)" "of event 'r5300c3' (branch-misses)"
	recorded_on GenuineIntel,6,85,4
	assert_equal "$("$PERF" evlist)" r5300c3
	assert_equal "$(PERF_CPUID=AuthenticAMD-16-2 "$PERF" evlist)" "r5300c3 (branch-misses)"
}

@test "libpfm4 encodes model-specific names" {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86"
	fake_intel
	export LIBPFM_FORCE_PMU=nhm
	assert_matches "$(opened nhm::uops_issued:any:c=1:i=1:u)" \
		"type=4 config=0x1[8d].010e .*exclude_kernel=1"
	assert_matches "$(opened L1D:REPL/period=1000000/)" "config=0x(5.0)?151 .*period=1000000"
	refused L1D:NOSUCH "libpfm4 cannot encode 'L1D:NOSUCH'"
	refused LLC_MISES "did you mean 'LLC_MISSES'?"
}

@test "a libpfm4 that cannot be loaded is named as the cause" {
	touch libpfm.so.4
	LD_LIBRARY_PATH=$PWD run -1 "$PERF" stat -e LLC_MISSES true
	assert_contains "$output" "looking for 'LLC_MISSES': cannot load libpfm4"
	LD_LIBRARY_PATH=$PWD run -1 "$PERF" list pfm
	assert_contains "$output" "cannot load libpfm4"
}

@test "libpfm4 is not loaded for other names" {
	assert_lacks "$(LD_DEBUG=files "$PERF" record -o perf.data -e faults,cpu-clock true 2>&1)" libpfm
}

@test "a breakpoint samples each write to its address" {
	address=0x$(nm "$WORKLOADS/watched" | awk '$3 == "watched" { print $1 }')
	run "$PERF" record -o perf.data -e "mem:$address/8:W:u" "$WORKLOADS/watched" 123
	[[ $output != *"no hardware breakpoints"* ]] || skip "needs hardware breakpoints"
	assert_contains "$output" "(123 samples)"
	run -1 "$PERF" record -o perf.data -e mem:0x1001/8:w true
	assert_contains "$output" "a multiple of the length"
}

@test "mistakes in breakpoints are pointed at" {
	refused mem: "expected an address"
	refused mem:main "'main' is not a whole number"
	refused mem:0x1000/3 "a power of two"
	refused mem:0x1000:wx "the access is r, w, rw or x"
}

@test "a real PMU samples a raw code from the table" {
	need_pmu
	code=$("$PERF" list --details instructions | sed -n 's/^  instructions .*raw=0x//p')
	[[ $code ]] || skip "needs a CPU that has a table"
	"$PERF" record -q -e "r$code:u" "$WORKLOADS/split" 100
	assert_contains "$("$PERF" report --stdio)" "(instructions)"
}

@test "stat names raw codes, scales aliases and counts through a raw code" {
	fake_intel
	assert_contains "$(with_pmu "$PERF" stat -e rc5:u true 2>&1)" branch-misses
	assert_matches "$(FAKE_PMU_REFUSE='0:*' FAKE_PMU_COUNTS=4:0x13c=77 \
		with_pmu "$PERF" stat -x, -e bus-cycles:u true 2>&1)" '^77,,bus-cycles:u,'
	need_root
	fake_power
	assert_matches "$(with_pmu "$PERF" stat -a -x, -e power/energy-pkg/ true 2>&1)" \
		'^250\.00,Joules,power/energy-pkg/,'
}
