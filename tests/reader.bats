# The reader, on files that are built record by record.
load helpers

# fields LIST [OPTION...]: those fields of every sample, all on one line.
fields() { "$PERF" script -F "$@" | squeeze | paste -sd ' '; }

# Every kind of content that a container must carry, in the layout given.
typical() {
	mkdata <<-END
		file $1
		feature hostname box
		event first sample=identifier,ip,tid,time,period,callchain $2
		tracepoint demo:tick $2
		field 'int count' 'char word[8]'
		print '"count=%d word=%s", REC->count, REC->word'
		default pid=7
		comm name=demo
		mmap2 start=0x1000 size=0x1000 path=/none/demo
		sample ip=0x1010 period=3 chain=user,0x1010,0x1020
		round
		demo:tick count=-2 word=two period=4
	END
}

assert_typical() {
	assert_equal "$(fields comm,tid,period,event,trace "$@")" \
		"demo 7 3 first: demo 7 4 demo:tick: count=-2 word=two"
}

assert_one_line_error() {
	run -1 --separate-stderr "$PERF" script "${@:2}"
	assert_equal "$output" ""
	assert_equal "${#stderr_lines[@]}" 1
	assert_contains "$stderr" "$1"
}

@test "files and pipes, in either byte order and with either magic" {
	for container in "" pipe attrs-last early; do
		for order in "" big-endian; do
			for magic in "" old-magic; do
				echo "$container $order $magic"
				typical "$container $order $magic"
				assert_typical
			done
		done
	done
}

@test "standard input can hold a pipe or a whole file, and is the default when it is a pipe" {
	for container in "" pipe; do
		typical "$container"
		mv perf.data other.data
		assert_typical -i - <other.data
		dd if=other.data bs=7 status=none | assert_typical
	done
}

@test "attrs of every size" {
	for size in 64 72 80 96 112 120 128 136 144 176; do
		for container in "" pipe; do
			typical "$container" size=$size
			assert_typical
		done
	done
}

@test "a big-endian attr's bit fields" {
	mkdata <<-END
		file big-endian
		event cycles flags=disabled,precise_1,sample_id_all,build_id
		sample
	END
	assert_contains "$("$PERF" evlist -v)" "disabled: 1, precise_ip: 1, sample_id_all: 1, build_id: 1"
}

@test "every sample field, in either byte order" {
	local all=identifier,ip,tid,time,addr,id,stream_id,cpu,period,read,callchain,raw,branch_stack
	all+=,regs_user,stack_user,weight,data_src,transaction,regs_intr,phys_addr,cgroup
	all+=,data_page_size,code_page_size,aux

	for order in "" big-endian; do
		mkdata <<-END
			file $order
			event all sample=$all read=id,lost,total_time_enabled regs_user=0xc0 regs_intr=1 branch_type=0xa0008
			default pid=1 tid=2 time=3 cpu=4 ip=5 addr=6 period=7 stream_id=8 counts=9 chain=10
			default raw=0102 branches=11/12/0xd1 regs_user=14,15 stack=0011223344556677 stack_used=4
			sample weight=16 data_src=17 transaction=18 regs_intr=19 phys_addr=20 cgroup=21 data_page_size=22 code_page_size=23 aux=ff
		END
		assert_equal "$("$PERF" report -D | sed -n '/RECORD_SAMPLE/,/event: all/p' |
			sed -E 's/ 0x\w+ \[0x\w+\]//; s/\b(0x)?0+([0-9a-f])/\1\2/g; s/^[. ]+//' | squeeze | paste -sd '|')" \
			"4 3: PERF_RECORD_SAMPLE(IP, 0x2): 1/2: 0x5 period: 7 addr: 0x6|FP chain: nr:1|0: a|\
branch stack: nr:1|0: b -> c 13 cycles M 0|user regs: mask 0xc0 ABI 64-bit|reg 6 0xe|reg 7 0xf|\
intr regs: mask 0x1 ABI 64-bit|reg 0 0x13|ustack: size 4|weight: 16|data_src: 0x11|phys_addr: 0x14|\
data page size: 22|code page size: 23|transaction: 12|cgroup: 21|stream_id: 8|sample_read:|\
id 1, value 9|event: all"
	done
}

@test "records that are not aligned" {
	mkdata <<-END
		event cycles sample=ip,tid,time,callchain
		sample ip=0xa pad=3
		sample ip=0xb chain=user,0xb,0xc pad=2
		sample ip=0xd chain=user,0xd
	END
	assert_equal "$(fields ip -G)" "a b d"
	assert_contains "$(fields ip)" "b c d"
}

@test "events with different fields, and the attr's period where samples have none" {
	mkdata <<-END
		event short sample=identifier,ip,tid,time period=500 ids=10,11
		event long sample=identifier,ip,tid,time,addr,cpu,period ids=12
		sample event=long ip=0xa period=7
		sample event=short id=11 ip=0xb
	END
	assert_equal "$(fields period,event,ip)" "7 long: a 500 short: b"
}

@test "without times or ids, the stored order holds" {
	mkdata <<-END
		event cycles sample=ip,tid ids= flags=
		comm pid=1 name=before
		sample pid=1 ip=0xb
		comm pid=1 name=after
		sample pid=1 ip=0xa
	END
	assert_equal "$(fields comm,ip)" "before b after a"
}

@test "without rounds, records come in time order, and ties in the stored order" {
	mkdata <<-END
		event cycles sample=ip,tid,time,cpu
		default pid=1
		sample cpu=0 time=30 ip=3
		sample cpu=0 time=10 ip=1
		sample cpu=0 time=50 ip=5
		sample cpu=1 time=30 ip=4
		comm cpu=1 time=20 name=new
		comm cpu=1 time=5 name=old
	END
	assert_equal "$(fields comm,ip)" "old 1 new 3 new 4 new 5"
}

@test "a record may be older than those of the round before" {
	mkdata <<-END
		event cycles
		sample time=10 ip=1
		sample time=30 ip=3
		round
		sample time=20 ip=2
		sample time=50 ip=5
		round
		round
		sample time=60 ip=6
	END
	assert_equal "$(fields ip)" "1 2 3 5 6"
}

@test "interleaved runs that outlast the reader's buffers stay in order" {
	need_program zstd
	for layout in "" compress; do
		awk -v layout="$layout" 'BEGIN {
			print "file pipe\nevent cycles\n" layout
			for (round = 0; round < 30; round++) {
				for (cpu = 3; cpu > 0; cpu--)
					printf "sample time=%d repeat=100 pad=400\n", round * 100000 + cpu
				print "round"
			}
			if (layout)
				print "end"
		}' | mkdata - | "$PERF" script --ns -F time >all
		sort -c -n all
		assert_equal "$(uniq -c all | awk '$1 == 100' | wc -l)" 90
	done
}

@test "AUXTRACE's payload lies outside its record" {
	for container in "" pipe; do
		mkdata <<-END
			file $container
			event cycles
			sample ip=1
			auxtrace size=3000000
			sample ip=2
		END
		assert_equal "$(fields ip -i - < <(cat perf.data))" "1 2"
		assert_equal "$(fields ip)" "1 2"
	done
}

@test "records straddle compressed records of both kinds" {
	need_program zstd
	for how in block=13 "block=13 v2" piece=5 "piece=5 v2"; do
		for container in "" pipe big-endian; do
			mkdata <<-END
				file $container
				event cycles
				sample ip=1
				compress $how
				sample ip=2
				sample ip=3
				end
				round
				sample ip=4
			END
			assert_equal "$(fields ip 2>&1)" "1 2 3 4"
		done
	done
}

@test "compressed data that is damaged is an error" {
	mkdata <<<$'event cycles\nrecord type=81 body=0011223344556677'
	assert_one_line_error "cannot decompress" -F ip
}

@test "unknown records and features, and empty features, are passed over in silence" {
	mkdata <<-END
		feature arch
		feature 33 u64:1
		feature 129 simpleperf
		event named
		record type=40 body=0011223344556677
		record type=84
		record type=86 body=0011223344556677
		record type=32790
		sample ip=1
	END
	assert_equal "$(fields event,ip 2>&1)" "named: 1"
}

@test "an event without a stored name is named from its attr, whatever PMU is in its top bits" {
	mkdata <<-END
		without event_desc
		event unnamed type=0 config=0x400000001
		sample
	END
	assert_contains "$("$PERF" evlist)" instructions
}

@test "build-ids come from the feature, and from MMAP2" {
	mkdata <<-END
		event cycles
		build_id path=/none/a id=aa01
		mmap pid=1 start=0x1000 size=0x1000 path=/none/a
		sample pid=1 ip=0x1000
	END
	assert_equal "$("$PERF" buildid-list | squeeze)" "aa01 /none/a"
	mkdata <<-END
		event cycles
		mmap2 pid=1 start=0x1000 size=0x1000 path=/none/b build_id=bb02
		sample pid=1 ip=0x1000
	END
	assert_equal "$("$PERF" buildid-list | squeeze)" "bb02 /none/b"
}

@test "a leader's sample becomes one for each member that counted, weighted by the change" {
	local attr="sample=ip,tid,time,id,period,read read=id,group,total_time_running,lost"

	mkdata <<-END
		event lead $attr ids=1,2
		event member $attr ids=3,4
		group lead 2
		sample id=1 counts=100,7
		sample id=2 counts=30,5
		sample id=1 counts=250,7
		sample id=1 counts=260,9
	END
	assert_equal "$(fields period,event)" \
		"100 lead: 7 member: 30 lead: 5 member: 150 lead: 10 lead: 2 member:"
}

@test "deferred frames join the samples that share their cookie, in their own thread" {
	mkdata <<-END
		event cycles sample=ip,tid,time,callchain
		sample pid=1 kernel chain=kernel,0xa1,deferred,5
		sample pid=2 kernel chain=kernel,0xa2,deferred,5
		round
		sample pid=1 kernel chain=kernel,0xa3,deferred,5
		round
		round
		deferred pid=2 cookie=5 chain=user,0xc
		deferred pid=1 cookie=5 chain=user,0xb1,0xb2
	END
	assert_equal "$(fields ip)" "a1 b1 b2 a2 c a3 b1 b2"
}

@test "a sample whose deferred frames never come keeps its kernel frames" {
	mkdata <<-END
		event cycles sample=ip,tid,time,callchain
		sample pid=1 kernel chain=kernel,0xa1,0xa2,deferred,5
		sample pid=1 chain=user,0xb
	END
	assert_equal "$(fields ip)" "a1 a2 b"
}

@test "a killed recording keeps its event names and tracepoint formats, and gets a warning" {
	typical "early unfinished"
	assert_typical
	run -0 --separate-stderr "$PERF" script
	assert_contains "$stderr" "unfinished"
}

@test "an unfinished recording without features is read, even when it ends in zeros" {
	mkdata <<<$'file unfinished\nevent cycles\nsample ip=1\nsample ip=2'
	truncate -s +4096 perf.data
	run -0 --separate-stderr fields ip
	assert_equal "$output" "1 2"
	assert_contains "$stderr" "unfinished"
}

@test "a pipe may end in perf's status text" {
	mkdata <<-END
		file pipe
		event cycles
		sample ip=1
		text [ perf record: Woken up 1 times to write data ]
	END
	assert_equal "$(fields ip 2>&1)" "1"
}

@test "any prefix of a file gives its whole records and a warning, or one line of error" {
	mkdata whole.data <<<$'event cycles size=64\nsample ip=1\nsample ip=2\nsample ip=3'
	# The header, one id and one attr come before the samples, which take 40 bytes each.
	local start=$((104 + 8 + 80)) size expected status

	for ((size = $(stat -c %s whole.data) - 1; size >= 0; size--)); do
		head -c $size whole.data >perf.data
		status=0
		"$PERF" script -F ip >out 2>err || status=$?
		mapfile -t samples <out
		mapfile -t messages <err
		expected="0 $(((size - start) / 40 > 3 ? 3 : (size - start) / 40)) 1"
		((size >= start)) || expected="1 0 1"
		assert_equal "$size: $status ${#samples[@]} ${#messages[@]}" "$size: $expected"
	done
}

@test "prefixes of pipes, of compressed data and of early features never crash" {
	for layout in pipe early; do
		mkdata whole.data <<-END
			file $layout
			tracepoint demo:tick size=64
			compress block=30
			demo:tick repeat=3
			end
		END
		for ((size = $(stat -c %s whole.data); size > 0; size -= 11)); do
			head -c $size whole.data >perf.data
			"$PERF" script &>out || (($? == 1)) || fail "$layout cut at $size:" "$(<out)"
		done
	done
}

@test "damaged records, and those of no known event, are counted and left out" {
	mkdata <<-END
		event a sample=identifier,ip,callchain
		event b sample=identifier,ip
		sample event=b ip=1
		record type=9 body=01000000000000000200000000000000ffffffffffffff1f
		sample event=b ip=3 id=99
		sample event=b ip=4
	END
	run -0 --separate-stderr fields ip -G
	assert_equal "$output" "1 4"
	assert_contains "$stderr" "2 records"
}

@test "a record without a size is an error that gives its offset" {
	mkdata <<<$'event cycles\nsample stated_size=0'
	assert_one_line_error "offset 256" -F ip
}

@test "what is no recording gets one line" {
	echo "some text, and more than a header's worth of it" >text
	: >empty
	assert_one_line_error "text is not a perf recording" -i text
	assert_one_line_error "is not a perf recording" -i "$PERF"
	assert_one_line_error "is not a perf recording" -i /dev/zero
	assert_one_line_error "empty is empty" -i empty
	assert_one_line_error "Is a directory" -i .
	assert_one_line_error "No such file" -i absent
	assert_one_line_error "no perf.data here"
}

@test "another user's file needs -f, and root's does not" {
	need_root
	typical
	chmod 644 perf.data
	run -0 as_user "$PERF" evlist
	chown "$ORDINARY_USER" perf.data
	run -0 as_user "$PERF" evlist
	assert_one_line_error "add -f"
	assert_typical -f
}

@test "a large file reads the same with a second thread as without" {
	awk 'BEGIN {
		print "event cycles sample=identifier,ip,tid,time,period,callchain"
		print "event faults sample=identifier,ip,tid,time,addr,period"
		for (i = 1; i <= 60; i++) {
			print "comm pid=1 name=step" i
			print "sample pid=1 ip=" i, "chain=user," i ",7 repeat=300"
			print "sample pid=1 event=faults addr=" i, "repeat=20"
			print "sample pid=1 ip=2 chain=kernel,2,deferred," i
			print "deferred pid=1 cookie=" i, "chain=" i ",9"
			print i % 7 ? "round" : "record type=73 body=0000000000000000"
		}
	}' | mkdata
	cpu=$(taskset -cp $$ | grep -o '[0-9]*$')
	taskset -c "$cpu" "$PERF" script -F comm,time,event,ip >alone
	"$PERF" script -F comm,time,event,ip >together
	cmp alone together
	assert_between "$(stat -c %s perf.data)" 1100000 1e9
	assert_equal "$(grep -c 'step60 .* cycles' together)" 301
	assert_equal "$("$PERF" script | head -1 | awk '{ print $1 }')" step1
}
