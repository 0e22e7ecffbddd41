#!/usr/bin/env bats
# perf script on built recordings, whose every line is known beforehand.

load helpers

flat() {
	mkdata <<-'END'
		event cycles sample=ip,tid,time,cpu,period
		feature sample_time u64:1000000000 u64:5000000000
		default pid=10 period=100
		comm name=demo time=0.5s exec
		mmap2 start=0x1000 size=0x1000 offset=0x3000 path=/no/demo major=8 minor=1 inode=7
		mmap2 start=0x8000 size=0x1000 path=/no/lib.so build_id=abcd
		fork pid=20 ppid=10
		comm pid=20 name=child
		sample time=1s ip=0x1010 cpu=0
		sample time=2.000000123s ip=0x8020 cpu=1 tid=11
		sample time=3s ip=0x1030 cpu=2 pid=20
		switch out preempt
		lost count=3
		sample time=5s ip=0x40 cpu=3 pid=20
		exit pid=20 ppid=10
	END
}

stacks() {
	printf '%s\n' 'ffff000000001000 T _text' 'ffff000000001100 T enter' \
		'ffff000000001200 T work' 'ffff000000002000 T _etext' >kallsyms
	mkdata <<-END
		event cycles sample=ip,tid,time,period,callchain
		default pid=10
		mmap kernel pid=-1 tid=0 start=0xffff000000001000 size=0x1000 offset=0xffff000000001000 path=[kernel.kallsyms]_text
		comm name=demo
		mmap2 start=0x1000 size=0x1000 offset=0x3000 path=/no/demo
		$(cat)
	END
}

kernel_stack() {
	stacks <<<'sample time=1s kernel ip=0xffff000000001208 chain=kernel,0xffff000000001208,0xffff000000001110,user,0x1010,0x9999'
}

# The sampled addresses, on one line.
ips() { "$PERF" script -F ip "$@" 2>/dev/null | xargs; }

@test "the default layout" {
	flat
	run -0 --separate-stderr "$PERF" script
	assert_equal "$output" "\
            demo    10 [000]     1.000000:        100 cycles:              1010 [unknown] (/no/demo)
             :11    11 [001]     2.000000:        100 cycles:              8020 [unknown] (/no/lib.so)
           child    20 [002]     3.000000:        100 cycles:              1030 [unknown] (/no/demo)
           child    20 [003]     5.000000:        100 cycles:                40 [unknown] ([unknown])"
}

@test "a thread goes by its tid until it has a name" {
	mkdata <<<$'event cycles\ndefault pid=7\nsample ip=1\ncomm name=late\nsample ip=2'
	assert_equal "$("$PERF" script -F comm | xargs)" ":7 late"
	assert_equal "$(ips --comms late)" 2
}

@test "a stack has a line for each frame and a blank line after it" {
	kernel_stack
	assert_equal "$("$PERF" script --kallsyms kallsyms && echo end)" "\
demo    10     1.000000:          1 cycles: "$'
\tffff000000001208 work+0x8 ([kernel.kallsyms])
\tffff000000001110 enter+0x10 ([kernel.kallsyms])
\t            3010 [unknown] (/no/demo)
\t            9999 [unknown] ([unknown])

end'
	assert_equal "$(ips --max-stack 3)" "ffff000000001208 ffff000000001110 3010"
	assert_equal "$("$PERF" script -G -F comm,ip,sym --kallsyms kallsyms)" \
		"            demo  ffff000000001208 work"
}

@test "shared outer frames are printed anew when their mapping or their mode changes" {
	stacks <<-'END'
		sample chain=user,0x1001,0x1002,0x1003
		sample chain=user,0x1004,0x1005,0x1002,0x1003
		sample chain=user,0x1003
		sample chain=kernel,0x1003
		sample chain=user,0x1003
		mmap2 start=0x1000 size=0x1000 path=/no/other
		sample chain=user,0x1003
	END
	assert_equal "$(ips)" "3001 3002 3003 3004 3005 3002 3003 3003 1003 3003 3"
}

@test "a system call's user frames are in the old program during exec, and then in the new" {
	stacks <<-'END'
		comm name=next exec
		mmap2 start=0x7000 size=0x1000 path=/no/next
		sample kernel chain=user,0x1001
		sample kernel chain=user,0x7002
	END
	assert_equal "$("$PERF" script -F ip,dso | xargs)" "3001 (/no/demo) 2 (/no/next)"
}

@test "more distinct frames than the cache holds" {
	awk 'BEGIN {
		path = "/no/"; for (i = 0; i < 1000; i++) path = path "x"
		print "mmap2 start=0x100000 size=0x100000 path=" path
		for (round = 0; round < 2; round++) for (i = 0; i < 40000; i += 100) {
			printf "sample chain=user"
			for (j = i; j < i + 100; j++) { printf ",%d", 1048576 + j; printf "%x\n", j >"wanted" }
			print ""
		}
	}' | stacks
	"$PERF" script -F ip,dso | awk 'NF { print length($2) == 1006 ? $1 : $0 }' | cmp - wanted
}

@test "fields are replaced, added and removed, for all events or for one type" {
	flat
	first() { "$PERF" script "$@" 2>/dev/null | head -1; }
	assert_equal "$(first -F 'IP, pid,tid')" "   10/10                 1010"
	assert_equal "$(first -F +pid,-cpu,-event -F -ip)" "            demo    10/10        1.000000:        100 "
	assert_equal "$(first -F comm -F hw:misc,period -F sw:tid)" "U            100 "
	assert_equal "$(first -F hw:)" ""
}

@test "a bad field is refused by name before anything is printed" {
	flat
	refused() {
		run ! "$PERF" script -F "$1"
		assert_contains "$output" "$2"
		assert_equal "${#lines[@]}" 1
	}
	refused pid,event,addr,ip "cannot print 'addr'"
	refused +weight "cannot print 'weight'"
	refused ip,insn "'insn' is not supported"
	refused perod "did you mean 'period'"
	refused comm,+pid "every field"
	refused ip,symoff "needs the field 'sym'"
	refused disk:ip "'disk' is not one of the event types"
	refused '' "empty"
}

@test "times" {
	flat
	stamps() { "$PERF" script -F time "$@" 2>/dev/null | xargs; }
	assert_equal "$(stamps --ns --tid 11)" "2.000000123:"
	assert_equal "$(stamps --reltime)" "0.000000: 1.000000: 2.000000: 4.000000:"
	assert_equal "$(stamps --deltatime)" "0.000000: 1.000000: 0.999999: 2.000000:"
	run -129 "$PERF" script --reltime --deltatime
}

@test "filters" {
	flat
	assert_equal "$(ips --comms child)" "1030 40"
	assert_equal "$(ips --pid 10)" "1010 8020"
	assert_equal "$(ips --tid '11, 20')" "8020 1030 40"
	assert_equal "$(ips -C 0,2-3 --pid 20)" "1030 40"
	assert_equal "$(ips --dsos demo)" "1010 1030"
	assert_equal "$(ips --dsos '/no/lib.so,[unknown]')" "8020 40"
	kernel_stack
	assert_equal "$(ips -G --kallsyms kallsyms -S work)" ffff000000001208
	assert_equal "$(ips -G --kallsyms kallsyms -S enter)" ""
	assert_equal "$(ips -G --kallsyms kallsyms -S 0xffff000000001208)" ffff000000001208
	assert_equal "$(ips -G --kallsyms kallsyms -S 'enter, 0XFFFF000000001200')" ffff000000001208
	assert_equal "$(ips -G --kallsyms kallsyms -S 0xffff000000001204)" ""
	run -1 "$PERF" script -C 0
	assert_contains "$output" --sample-cpu
}

@test "--time takes spans and slices" {
	flat
	assert_equal "$(ips --time 2,3)" "8020 1030"
	assert_equal "$(ips --time '2, 3')" "8020 1030"
	assert_equal "$(ips --time ,2.000000122)" "1010"
	assert_equal "$(ips --time 2.000000123,)" "8020 1030 40"
	assert_equal "$(ips --time ',1 4,')" "1010 40"
	assert_equal "$(ips --time 50%/1)" "1010 8020"
	assert_equal "$(ips --time 50%/2)" "1030 40"
	assert_equal "$(ips --time 0%-10%,90%-100%)" "1010 40"
	for bad in 3,2 a,b 1,2,3 50%/0 50%/3 20%-10% 0%-101%; do
		run -129 "$PERF" script --time "$bad"
	done
	kernel_stack
	run -1 "$PERF" script --time 10%
	assert_contains "$output" "in seconds"
}

@test "mappings, tasks, switches and losses are shown on request" {
	flat
	shown() { "$PERF" script -F comm,misc "--show-$1-events" 2>/dev/null | grep PERF_ | squeeze; }
	assert_equal "$(shown mmap)" "\
demo U PERF_RECORD_MMAP2 10/10: [0x1000(0x1000) @ 0x3000 08:01 7 0]: r-xp /no/demo
demo U PERF_RECORD_MMAP2 10/10: [0x8000(0x1000) @ 0 <abcd>]: r-xp /no/lib.so"
	assert_equal "$(shown task)" "\
demo UE PERF_RECORD_COMM exec: demo:10/10
demo U PERF_RECORD_FORK(20:20):(10:10)
child U PERF_RECORD_COMM: child:20/20
child U PERF_RECORD_EXIT(20:20):(10:10)"
	assert_equal "$(shown switch)" "demo USp PERF_RECORD_SWITCH OUT preempt"
	assert_equal "$(shown lost)" "demo U PERF_RECORD_LOST lost 3"
}

@test "branches" {
	mkdata <<-'END'
		event cycles sample=ip,tid,time,branch_stack
		default pid=10
		mmap2 start=0x1000 size=0x1000 path=/no/demo
		sample ip=0x1010 branches=0x1020/0x1030/0x72,0x1040/0x5/0x40000d
	END
	assert_equal "$("$PERF" script -F pid,ip,brstack)" \
		"   10              1010 0x1020/0x1030/P/-/-/7/  0x1040/0x5/M/X/A/0/CALL "
	assert_equal "$("$PERF" script -F brstackoff,dso)" \
		" 0x20(/no/demo)/0x30(/no/demo)/P/-/-/7/  0x40(/no/demo)/0x5([unknown])/M/X/A/0/CALL "
	assert_equal "$("$PERF" script -F brstacksym)" \
		"[unknown]/[unknown]/P/-/-/7/ [unknown]/[unknown]/M/X/A/0/CALL "
}

@test "memory accesses and registers" {
	mkdata <<-'END'
		event cycles sample=ip,addr,weight,data_src,phys_addr,data_page_size,code_page_size,regs_user regs_user=0x100000001
		feature arch aarch64
		sample addr=0x20 weight=5 data_src=0x68100142 phys_addr=0xf0 data_page_size=0x200000 regs_user=1,2
	END
	assert_equal "$("$PERF" script -F addr,weight,data_src,uregs,phys_addr,data_page_size,code_page_size | squeeze)" \
		"20 68100142 |OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK N/A 5 ABI:2 x0:0x1 pc:0x2 f0 2M N/A"
}

@test "tracepoints are printed by their stored format, in every kind of file" {
	for kind in '' pipe big-endian early; do
		mkdata <<-END
			file $kind
			tracepoint demo:step
			field 'char what[8]' 'int delta' 'long state' '__data_loc char[] file'
			print '"%s %d %s %s", REC->what, REC->delta, __print_flags(REC->state, "|", {1, "S"}, {2, "D"}), __get_str(file)'
			tracepoint demo:dump
			field 'char data[4]'
			print '"%s", __print_hex(REC->data, 2)'
			demo:step pid=5 what=walk delta=-3 state=3 file=/a
			demo:dump pid=5 .data=AB
			demo:step pid=5 raw=0100
		END
		assert_equal "$("$PERF" script | squeeze)" "\
:5 5 [000] 0.000001: demo:step: walk -3 S|D /a
:5 5 [000] 0.000002: demo:dump: 41 42
:5 5 [000] 0.000003: demo:step: [fields are cut short]"
	done
}

@test "a format that libtraceevent cannot survive is listed by field, or else left out" {
	mkdata <<-'END'
		tracepoint demo:bad
		field 'int state'
		print '"%d", REC->state + 1 / 0'
		tracepoint demo:leaky
		field 'int state'
		print '"%d", (REC->state ? 1'
		tracepoint demo:worse
		field 'int state'
		demo:bad state=1
		demo:leaky state=2
		demo:worse
	END
	# Spoils the last list of fields.
	sed -i '/name: worse/,$s/^format:/forgot:/' perf.data
	run -0 "$PERF" script -F event,trace
	if [[ $PERF_MACHINE == aarch64 ]]; then
		# Dividing by zero does not trap there, and gives zero.
		assert_matches "$output" 'demo:bad: 1$'
	else
		assert_matches "$output" 'demo:bad: \[FAILED TO PARSE\] state=1$'
	fi
	assert_matches "$output" 'demo:leaky: \[FAILED TO PARSE\] state=2$'
	assert_contains "$output" "no usable format for demo:worse"
	assert_matches "$output" '^demo:worse: $'
}

@test "control characters in names do not reach the terminal" {
	printf '%b\n' 'event cycles' 'comm name=a\033b' 'mmap2 start=0 size=9 path=/c\007d' 'sample ip=1' | mkdata
	run -0 "$PERF" script --show-task-events --show-mmap-events
	assert_contains "$output" 'a\x1bb:0/0'
	assert_contains "$output" '(/c\x07d)'
	assert_lacks "$output" $'\033'
	assert_lacks "$output" $'\007'
}

@test "the header" {
	mkdata <<<$'event cycles\nfeature hostname box\nsample ip=0xabc'
	run -0 "$PERF" script --header -F ip
	assert_matches "$output" '^# hostname : box$'
	assert_equal "$(squeeze <<<"$output")" abc
	assert_equal "$("$PERF" script --header-only)" "$(grep '^#' <<<"$output")"
}

@test "a hardware trace is said to be left out" {
	mkdata <<<$'event cycles\nfeature auxtrace u64:0\nauxtrace size=64\nsample ip=0xabc'
	assert_contains "$("$PERF" script 2>&1)" "not decoded"
	assert_equal "$("$PERF" script -F ip --no-itrace --no-inline 2>&1 | xargs)" abc
}

@test "lines from a pipe appear while it is still open" {
	mkdata <<<$'file pipe\nevent cycles\nsample ip=0xabc\nround\nsample ip=0xdef\nround\nround'
	# shellcheck disable=SC2094 # The writer waits for the reader's output.
	{
		cat perf.data
		for _ in {1..300}; do
			grep -qs abc out && touch seen && break
			sleep 0.1
		done
	} | "$PERF" script -F ip >out
	[[ -e seen ]]
}

@test "a write error ends the run" {
	flat
	to_full_disk() { "$PERF" script >/dev/full; }
	run -1 to_full_disk
	assert_contains "$output" "No space left"
}

@test "a member of a group has only the registers that its leader took" {
	local attr="read=id,group sample=identifier,ip,tid,time,read"

	mkdata <<-END
		feature arch x86_64
		event cycles $attr,regs_user regs_user=1
		event page-faults $attr,regs_user,regs_intr regs_user=0xffffff regs_intr=0xff
		group cycles 2
		sample pid=1 ip=1 counts=5,6 regs_user=7
	END
	assert_equal "$("$PERF" script -F hw:event -F sw:event,iregs,uregs | squeeze)" \
		$'cycles:\npage-faults: ABI:2 AX:0x7'
}

@test "a cut stack ends in a frame that says so" {
	mkdata <<-'END'
		event cycles sample=ip,tid,time,period,callchain
		sample pid=10 ip=0x1010 chain=user,0x1010,0x7fffffffffffffff
	END
	run -0 "$PERF" script
	assert_equal "${lines[-1]}" $'\t7fffffffffffffff [truncated] ([unknown])'
}
