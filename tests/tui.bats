#!/usr/bin/env bats
# perf report's browser and the pager, seen through tmux.

load helpers
load report
load terminal

# main calls parse and draw, and both call copy. A second thread runs 漢字 and a kernel function.
profile() {
	names main parse draw copy 漢字関数
	build callchain <<-'END'
		sample ip=0x1310 chain=user,0x1310,0x1110,0x1010 repeat=50
		sample ip=0x1310 chain=user,0x1310,0x1210,0x1010 repeat=10
		sample ip=0x1210 chain=user,0x1210,0x1010 repeat=15
		comm tid=11 name=helper
		sample tid=11 ip=0x1410 chain=user,0x1410 repeat=20
		sample tid=11 kernel ip=0xffffffff81000000 chain=kernel,0xffffffff81000000 repeat=5
	END
}

browse() {
	profile
	show "$PERF" report --symfs root "$@"
	see 'Samples: 100 of'
}

@test "the table opens on a terminal, with the quality line, and q restores it" {
	browse
	see "Quality: .*\|.Children Self Command Shared Object Symbol\|\+ 75.00% 0.00% demo [^|]* main\|\+ 60.00% 60.00% demo [^|]* copy\|"
	press '?'
	see 'annotate the function'
	press q q
	ends_with_status 0
}

@test "rows fold open to callers and callees" {
	browse
	press Down Enter
	see 'copy\|- callers\|\+ 50.00% parse\|\+ 10.00% draw\|no callees\|'
	press Down Down Enter
	see '- 50.00% parse\|50.00% main\|'
	press C Home Enter
	see 'main\|no callers\|- callees\|\+ 50.00% parse\|\+ 25.00% draw\|\+ 60.00%'
	press E
	see '- 25.00% draw\|10.00% copy\|'
}

@test "columns sort, and a search narrows the rows" {
	browse
	press '>'
	see 'Symbol\|[^|]* copy\|[^|]* 漢字関数\|[^|]* draw\|'
	press / A Enter
	see 'Symbol\|[^|]* draw\|[^|]* main\|[^|]* parse\|\|'
	press / 漢 字 x BSpace Enter
	see 'Search: 漢字\|.*Symbol\|[^|]* 漢字関数\|\|'
	press / zzz Enter
	see 'Nothing matches'
	press Down Enter a t d Escape
	see ' main\|'
}

@test "zooms keep a command, a thread, an object or the kernel" {
	browse
	press End t
	see 'Samples: 25 of .*Command: helper.*Symbol\|\+ 20.00% [^|]*\|\+ 5.00% [^|]*\|\|'
	press F
	see '80.00% 80.00% helper'
	press F t T
	see '75.00% 0.00% 10:demo'
	press Home t
	see 'Samples: 75 of .*Thread: 10'
	press t k
	see 'Symbol\|\+ 5.00% [^|]*\[k\][^|]*\|\|'
	press k
	see ' main\|'
	press Home d
	see 'Object: \[JIT\] tid 10'
	see_no '\[k\]'
}

@test "Tab switches between the events that have samples" {
	mkdata <<-'END'
		event cycles sample=identifier,ip,tid,time,period
		event instructions sample=identifier,ip,tid,time,period
		event page-faults sample=identifier,ip,tid,time,period
		default pid=10 period=1
		sample ip=0x10 repeat=3
		sample event=page-faults ip=0x20 repeat=7
	END
	show "$PERF" report
	see "Samples: 3 of event 'cycles'"
	press Tab
	see "Samples: 7 of event 'page-faults'.*0x0+20"
}

@test "the flame graph has widths by weight, and zooms and inverts" {
	browse
	press g
	see 'all\|demo helper\|'
	assert_matches "$(screen)" '^demo {71}helper'
	press Down Down Down
	see '50.00% parse'
	press Left Enter
	see '25.00% draw.*\|main\|draw\|copy\|'
	press I
	see '\|all\|[^|]*copy draw'
}

@test "annotation opens from the table and from perf annotate" {
	need_native
	"$PERF" record -q "$WORKLOADS/split" 100
	show "$PERF" report
	see 'Symbol\|[^|]* heavy'
	press a
	see 'heavy split [0-9]+ samples.*value = value \* value.*imul'
	press s
	see '\|[^|]*imul'
	see_no 'value = value'
	show "$PERF" annotate light
	see 'light split [0-9]+ samples.*imul'
	press q
	see 'Symbol\|[^|]* heavy'
}

@test "merged recordings are annotated, and show the first header" {
	need_native
	"$PERF" record -q "$WORKLOADS/split" 100
	cp perf.data copy.data
	show "$PERF" report -i perf.data -i copy.data
	see 'Symbol\|[^|]* heavy'
	press a
	see 'heavy split [0-9]+ samples.*imul'
	press q i
	see 'hostname'
}

@test "every page survives any size, and wide characters keep the columns" {
	browse -s symbol,comm
	see '漢字関数 helper'
	assert_matches "$(screen)" '漢字関数 {8,}helper'
	assert_equal "$(screen | sed -n 's/helper$//p; s/demo$//p' | while IFS= read -r line; do wc -L <<<"$line"; done | sort -u | wc -l)" 1
	for size in '1 1' '7 3' '23 6'; do
		terminal resize-window -x "${size% *}" -y "${size#* }"
		press E Right Right Right End Left Left Left g Down Down Enter '?' NPage q q
	done
	terminal resize-window -x 120 -y 40
	see 'q quit\|$'
	assert_equal "$(screen | wc -l)" 40
}

@test "escapes in names stay text" {
	names $'evil\e[2J\xff'
	build <<<'sample ip=0x1010'
	show "$PERF" report --symfs root
	see 'evil\\x1b\[2J\\xff'
}

@test "NO_COLOR and monochrome terminals get no colour, but still a cursor" {
	local colour=$'\e''\[([0-9]+;)*[34][0-8][;m]'

	browse
	assert_matches "$(screen -e)" "$colour"
	for setting in NO_COLOR=1 TERM=vt100; do
		show env "$setting" "$PERF" report --symfs root
		see ' main\|'
		run ! grep -Eq "$colour" <<<"$(screen -e)"
		assert_matches "$(screen -e)" $'\e''\[(0;)?7m.*75.00%'
	done
}

@test "signals restore the terminal" {
	for signal in INT TERM HUP QUIT USR1; do
		browse
		kill -"$signal" "$(<pid)"
		ends_with_status $((128 + $(kill -l "$signal")))
	done
}

@test "text is printed for text options and for terminals that cannot do more" {
	profile
	for words in 'TERM=dumb' 'TERM=no-such-terminal'; do
		show env "$words" "$PERF" --no-pager report --symfs root -g none
		see 'Printing text, since .*# Samples: 100.*status 0'
	done
	show "$PERF" report --symfs root -t , -g none
	see '# Children,Self.*status 0'
	run -1 "$PERF" report --tui
	assert_contains "$output" "needs a terminal"
	run -129 "$PERF" report --tui -q
}

@test "long text goes through the pager, and warnings outlast it" {
	build <<-'END'
		sample ip=0x1010 repeat=5000
		lost count=7
	END
	show env PAGER=false PERF_PAGER='sed s/^/paged/' "$PERF" report --stdio
	see 'paged# Samples: 5K.*\|Warning: 7 samples'
	show env PAGER='head -n 1' "$PERF" script
	see '^demo.*status 0'
	assert_equal "$(screen | grep -c cycles)" 1
	show env PAGER=false "$PERF" --no-pager evlist
	see '^cycles\|status 0'
	show env PAGER=no-such-pager "$PERF" evlist
	see 'cycles\|status 0'
	need_program less
	show "$PERF" script
	see 'demo.*\|:\|$'
	press q
	ends_with_status 0
}

@test "a command line is shortened to its column, and keeps its file" {
	need_native
	# shellcheck disable=SC2016
	echo 'i=0; while [ $i -lt 60000 ]; do i=$((i + 1)); done' >spin
	"$PERF" record -q -e cpu-clock --cmdlines -o perf.data sh spin --option-{10..40} long.c -g
	show "$PERF" report -s cmdline,dso
	see 'sh spin [^|]*\.\.\. long\.c'
}
