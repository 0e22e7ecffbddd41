# The columns, order, nesting and reshaping of reports, on built recordings.
load helpers
load report

# In percent: main>walk>walk>leaf 40, main>other>leaf 30, main>other 20, main>unnamed 10.
stacks() {
	names main walk leaf other
	build callchain <<-'END'
		sample time=1.01s period=40 ip=0x1210 chain=user,0x1210,0x1110,0x1110,0x1010
		sample time=1.12s period=10 ip=0x1210 chain=user,0x1210,0x1310,0x1010 repeat=3
		comm name=child pid=10 tid=11 time=1.13s
		sample time=1.25s period=20 tid=11 ip=0x1310 chain=user,0x1310,0x1010
		sample time=1.26s period=10 tid=11 kernel ip=0x9000 chain=kernel,0x9000,user,0x1010
	END
}

# flat OPTION...: the rows without call graphs, on one line.
flat() { rows -g none --no-children "$@" | sed 's/\[[.k]\] //; s/0x0*9000/?/' | paste -sd '|'; }

@test "--fields chooses the columns, and orders the rows by them" {
	stacks
	assert_equal "$(flat -F sample,overhead,sym)" "4 70.00% leaf|1 20.00% other|1 10.00% ?"
	assert_equal "$(flat -F comm,period)" "child 30|demo 70"
	assert_equal "$(flat -F overhead,sym -s comm)" "20.00% other child|10.00% ? child|70.00% leaf demo"
	assert_equal "$(flat -F +period -s comm)" "70.00% 70 demo|30.00% 30 child"
	assert_equal "$(flat -F overhead_children,sym | cut -d'|' -f1-3)" "100.00% main|70.00% leaf|50.00% other"
	assert_equal "$(flat -F 'Overhead, COMM' -n)" "70.00% demo 4|30.00% child 2"
}

@test "a light row does not end the call graphs of heavier ones after it" {
	stacks
	assert_contains "$(report -F comm,overhead -g graph,35)" walk
}

@test "--sort takes measures, and adds to the default after a +" {
	stacks
	assert_equal "$(flat -s comm,sample)" "70.00% demo 4|30.00% child 2"
	assert_equal "$(flat -s overhead,comm)" "70.00% demo|30.00% child"
	assert_matches "$(report -s +tid)" 'Command +Shared Object +Symbol +Tid:Command'
}

@test "unknown keys get a suggestion, and those of Linux perf are refused as such" {
	run -129 report -F overhaed
	assert_contains "$output" "did you mean 'overhead'?"
	run -129 report --sort mem
	assert_contains "$output" "Linux perf's key 'mem' is not supported"
}

@test "--hierarchy nests each key under the one before" {
	stacks
	assert_equal "$(report --hierarchy -s comm,sym -g none | sed -n '/Overhead/,$p')" \
		"#    Overhead  Command / Symbol
# ...........  .........................
#
    70.00%     demo
       70.00%     [.] leaf
    30.00%     child
       20.00%     [.] other
       10.00%     [k] 0x0000000000009000"
	assert_equal "$(flat -H -s sym,comm,tid --percent-limit 15)" \
		"70.00% leaf|70.00% demo|70.00% 10:demo|20.00% other|20.00% child|20.00% 11:child"
	assert_contains "$(rows -H -s comm,sym -g folded)" "20.00% [.] other
20.00% main;other"
	run -129 report --hierarchy -t,
	assert_contains "$output" "--hierarchy cannot be used with -t"
}

@test "--sort time has a row for each quantum" {
	stacks
	assert_equal "$(flat -F time,overhead)" "1.000000 40.00%|1.100000 30.00%|1.200000 30.00%"
	assert_equal "$(flat -s time --time-quantum 0.2s --ns)" "70.00% 1.000000000|30.00% 1.200000000"
	assert_equal "$(flat -s time --time 1.2,)" "100.00% 1.200000"
	run -129 report -s time --time-quantum 0
	run -129 report -s time --wall
}

@test "a recording of tracepoints is sorted by their fields, also when merged" {
	mkdir root
	for file in 1 2; do
		mkdata $file.data <<-END
			tracepoint demo:tick
			field 'int n'
			print '"n=%d", REC->n'
			default pid=10 period=1
			comm name=demo
			demo:tick n=$file
			demo:tick n=7 repeat=3
		END
	done
	assert_equal "$(flat -i 1.data)" "75.00% n=7|25.00% n=1"
	assert_equal "$(flat -i 2.data -i 1.data -s comm,trace)" "75.00% demo n=7|12.50% demo n=1|12.50% demo n=2"
	stacks
	assert_equal "$(flat -s trace)" "100.00% N/A"
}

@test "--parent names the innermost match, and -x drops the rest" {
	stacks
	assert_equal "$(flat -s parent -p '^(walk|other)$')" "50.00% other|40.00% walk|10.00% [other]"
	assert_equal "$(flat -s sym -p 'main|walk' -x | cut -d'|' -f1-2)" "40.00% leaf walk|30.00% leaf main"
	assert_equal "$(flat -s comm -p other -x)" "30.00% demo other|20.00% child other"
	run -129 report -p '('
	assert_contains "$output" "is not a regular expression"
	run -129 report -x
	build <<<'sample ip=0x1010'
	run -1 report -p main
	assert_contains "$output" "record with -g"
}

@test "--ignore-callees gives a function the samples of its callees" {
	stacks
	assert_equal "$(flat -s sym --ignore-callees 'walk|other')" "50.00% other|40.00% walk|10.00% ?"
	assert_contains "$(rows -s sym --no-children -g folded --ignore-callees walk)" $'40.00% walk;main\n'
}

@test "-U takes the samples without a symbol out of the total" {
	stacks
	assert_equal "$(flat -s comm -U)" "77.78% demo|22.22% child"
	build callchain <<<'sample ip=0x1210 chain=user,0x1210,0x7000,0x1010'
	assert_contains "$(rows --no-children -g folded -U)" "leaf;main"
}

@test "--percentage relative makes 100% of what the filters leave" {
	stacks
	assert_equal "$(flat -s sym -c child --percentage relative)" "66.67% other|33.33% ?"
	assert_equal "$(flat -s sym -c child --percentage absolute)" "20.00% other|10.00% ?"
	assert_equal "$(flat -s sym -S other,walk --percentage relative)" "100.00% other"
	assert_equal "$(flat -s sym -S other,walk --percentage relative --children)" \
		"55.56% 22.22% other|44.44% 0.00% walk"
	assert_equal "$(flat -c nobody --percentage relative)" ""
}

@test "--symbol-filter keeps names that hold some text" {
	stacks
	assert_equal "$(flat -s comm --symbol-filter the)" "20.00% child"
}

@test "--show-cpu-utilization splits each row into kernel and user code" {
	stacks
	assert_equal "$(flat -s comm --show-cpu-utilization)" "70.00% 0.00% 70.00% demo|30.00% 10.00% 20.00% child"
	assert_equal "$(flat -F overhead_sys,comm)" "10.00% child|0.00% demo"
}

@test "-w pads and cuts columns, and --stdio-color colours percentages" {
	stacks
	assert_equal "$(report -q -g none --no-children -s comm,sym -w 10,3,6 | head -1)" "      70.00%  dem  [.] le"
	assert_contains "$(report --stdio-color always)" $'\e[31m  70.00%\e[m'
	assert_lacks "$(report --stdio-color auto)" $'\e'
}

@test "-g address tells the places in a function apart" {
	names main leaf
	build callchain <<-'END'
		sample ip=0x1110 chain=user,0x1110,0x1010 repeat=3
		sample ip=0x1110 chain=user,0x1110,0x1020
	END
	assert_equal "$(rows -s sym --no-children -g folded,address)" "100.00% [.] leaf
75.00% leaf+0x10;main+0x10
25.00% leaf+0x10;main+0x20"
}

@test "-g srcline shows lines, with whole paths on request" {
	need_native
	"$PERF" record -q -e cpu-clock:u -g "$WORKLOADS/split" 100
	assert_matches "$("$PERF" report -g folded,srcline)" ';main split\.c:[0-9]+;a split\.c:[0-9]+;'
	assert_matches "$("$PERF" report -g folded,srcline --full-source-path)" ';main [^;]*/split\.c:'
	assert_matches "$("$PERF" report -g none -s srcfile --full-source-path)" 'workloads/split\.c$'
}

@test "the layouts are those of Debian's perf" {
	need_reference
	"$REFERENCE" record -q -N -e cpu-clock:u "$WORKLOADS/split" 100 || skip "it cannot record here"
	table() { "$1" report --stdio --percent-limit 10 "${@:2}" | sed -n '/Overhead/p; /^ /p' | sed 's/ *$//'; }
	for options in "--hierarchy -n" "-F sample,overhead,sym" "-F +period -s sym" "-w 10,4,4,8" \
		"--show-cpu-utilization -s comm" "-s time --time-quantum 1000s" "-U -d split --percentage relative -s sym"; do
		# shellcheck disable=SC2086
		assert_equal "$(table "$PERF" $options)" "$(table "$REFERENCE" $options)"
	done
}
