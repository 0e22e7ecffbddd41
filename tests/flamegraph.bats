#!/usr/bin/env bats
# Flame graphs, as pictures and in a browser.

load helpers
load report
load flamegraph

flame() { "$PERF" flamegraph --symfs root "$@"; }

# main calls a and b, which both call spin. Thread 11 runs b, ten seconds later.
calls() {
	names main a b spin
	build callchain <<-END
		comm tid=11 name=worker
		sample time=1s ip=0x1310 chain=user,0x1310,0x1110,0x1010 period=30 repeat=2
		sample time=11s tid=11 ip=0x1320 chain=user,0x1320,0x1210,0x1020 period=30
		sample tid=11 ip=0x1220 chain=user,0x1220,0x1020 period=10
	END
}

hostile() {
	names '</script><script>document.title=1</script>' '<!--<script>' $'"a";\'b\'&\e[1m\xff\xef\xbf\xbf'
	build callchain <<-END
		comm name='<img src=x>'
		sample ip=0x1210 chain=user,0x1210,0x1110,0x1010
	END
}

@test "a picture weighs boxes by period, either way up" {
	calls
	flame -o up.svg
	assert_equal "$(boxes up.svg | xargs)" "all (100, 100.00%) demo (60, 60.00%) \
main (60, 60.00%) a (60, 60.00%) spin (60, 60.00%) worker (40, 40.00%) main (40, 40.00%) \
b (40, 40.00%) spin (30, 30.00%)"
	flame -o down.SVG --inverted --comms worker
	assert_equal "$(boxes down.SVG | xargs)" "all (40, 100.00%) b (10, 25.00%) main (10, 25.00%) \
spin (30, 75.00%) b (30, 75.00%) main (30, 75.00%)"
}

@test "a filter on symbols keeps the whole stacks of their samples" {
	calls
	flame -o out.svg --symbols b -i perf.data -i perf.data
	assert_equal "$(boxes out.svg | xargs)" \
		"all (20, 100.00%) worker (20, 100.00%) main (20, 100.00%) b (20, 100.00%)"
}

@test "thin frames are merged and keep their total" {
	names main a b spin
	build callchain <<-END
		sample ip=0x1110 chain=user,0x1110,0x1010 period=3
		sample ip=0x1310 chain=user,0x1310,0x1210,0x1010 period=4
		sample ip=0x1310 chain=user,0x1310,0x1010 period=99993
	END
	flame -o out.svg
	assert_equal "$(boxes out.svg | tail -n 2)" $'spin (99993, 99.99%)\n[thin frames] (7, 0.01%)'
}

@test "the page is private, and names nothing to fetch" {
	calls
	install -m 644 /dev/null flamegraph.html
	flame
	assert_equal "$(stat -c %a flamegraph.html)" 600
	assert_contains "$(<flamegraph.html)" "default-src 'none'"
	run ! grep -E 'https?:|src=|href=|url\(' flamegraph.html
	flame -o - | cmp - flamegraph.html
}

@test "mistakes are named, and leave no file" {
	calls
	run -129 flame -o perf.data
	assert_contains "$output" "must end in .html or .svg"
	run -129 flame -F 99
	assert_contains "$output" "-F needs a command"
	run -129 flame -i perf.data true
	assert_contains "$output" "either -i or a command"
	run -1 flame --show-event faults
	assert_contains "$output" "only of cycles"
	run -1 flame -o missing/out.html
	assert_contains "$output" "cannot create missing/out.html"
	build callchain </dev/null
	run -1 flame
	assert_contains "$output" "no samples"
	assert_equal "$(echo *)" "perf.data root"
}

@test "a command is recorded first, and its status kept" {
	need_native
	run -3 "$PERF" flamegraph -o out.svg -e cpu-clock -F 2000 -- \
		sh -c "$WORKLOADS/split 200; exit 3"
	assert_matches "$(boxes out.svg)" '^main \([0-9]+ ns, (9[0-9]|100)\.'
	assert_matches "$("$PERF" evlist -v)" 'cpu-clock.*2000'
}

@test "the page zooms, searches, inverts and sorts" {
	need_program chromium
	calls
	flame
	assert_equal "$(browse flamegraph.html <<-'END'
		say(boxes(), rows());
		press('ArrowUp', 'ArrowUp', 'ArrowRight', 'ArrowUp', 'Enter');
		say(text('status'), boxes(), location.hash);
		press('Backspace');
		say(boxes());
		press('0', 'i');
		say(boxes());
		enter('search', '^b$|spin');
		say(text('matched'), rows());
		enter('search', 'spin(');
		say(text('matched'));
		press('Escape');
		get('columns').querySelectorAll('button')[1].click();
		say(rows());
	END
	)" "\
demo 60.00%, worker 40.00% | 90.00% 90.00% spin, 10.00% 40.00% b, 0.00% 100.00% main, 0.00% 60.00% a
main · 40.00%, 40 · JIT, [JIT] | b 40.00% | #zoom=6
main 40.00%
b 10.00%, spin 90.00%
Matched 100.00% | 90.00% 90.00% spin, 10.00% 40.00% b
Matched 0.00%
0.00% 100.00% main, 90.00% 90.00% spin, 0.00% 60.00% a, 10.00% 40.00% b"
}

@test "the page filters by time and by thread" {
	need_program chromium
	calls
	flame
	assert_equal "$(browse 'flamegraph.html#range=0-9' <<-'END'
		say(text('summary'), rows());
		press('0');
		enter('thread', [...get('thread').options].find(o => o.text == 'worker 11 (40.0%)').value);
		say(text('summary'), rows());
		press('i');
		say(boxes());
	END
	)" "\
cycles · 60 · from 0 to 640 ms | 100.00% 100.00% spin, 0.00% 100.00% main, 0.00% 100.00% a
cycles · 40 · in worker | 75.00% 75.00% spin, 25.00% 100.00% b, 0.00% 100.00% main
b 25.00%, spin 75.00%"
}

@test "the page switches events, tells kinds apart and counts recursion once" {
	need_program chromium
	names main wait
	mkdata <<-END
		event cycles sample=identifier,ip,tid,time,period,callchain
		event offcpu-time type=1 config=10 sample=identifier,ip,tid,time,period,callchain
		default pid=10 period=5000
		comm name=demo
		mmap2 start=0x1000 size=0x1000 path=//anon
		sample kernel ip=-4096 chain=kernel,-4096,user,0x1010,0x1020
		sample event=offcpu-time time=0xffffffff00000000 ip=0x1110 chain=user,0x1110,0x1010
	END
	flame
	assert_equal "$(browse flamegraph.html <<-'END'
		say(text('legend'), rows());
		press('e');
		say(text('legend'), text('summary'));
	END
	)" "\
kernelJITthread | 100.00% 100.00% [unknown], 0.00% 100.00% main
blockedthread | offcpu-time · 5 µs · 1 sample recorded"
}

@test "a page that would be too large loses its lightest names, and no weight" {
	need_program chromium
	mkdir -p root/tmp
	awk 'BEGIN { for (i = 0; i < 4000; i++) printf "%x 1 f%d_%03000d\n", 4096 + i, i, 0 }' \
		>root/tmp/perf-10.map
	{
		echo "sample ip=4096 chain=user,4096 period=$((100000000 - 3999 * 250))"
		seq -f 'sample ip=%g chain=user period=250' 4097 8095
	} | build callchain
	flame
	assert_between "$(stat -c %s flamegraph.html)" 1 10000000
	assert_equal "$(browse flamegraph.html#invert=1 <<-'END'
		say(text('summary'), boxes().replace(/_0+/, ''), text('left-out'));
	END
	)" "cycles · 100 M · 4,000 samples recorded | f0 99.00%, [thin frames] 1.00% | \
The 3,999 lightest functions are left out."
}

@test "a differential graph shows what grew, came and went" {
	need_program chromium
	names main grew came went
	build callchain <<-END
		sample ip=0x1110 chain=user,0x1110,0x1010 repeat=200
		sample ip=0x1310 chain=user,0x1310,0x1010 repeat=200
	END
	mv perf.data old
	build callchain <<-END
		sample ip=0x1110 chain=user,0x1110,0x1010 repeat=450
		sample ip=0x1210 chain=user,0x1210,0x1010 repeat=50
	END
	"$PERF" diff --symfs root -o out.svg old perf.data
	assert_equal "$(boxes out.svg | tail -n 3 | xargs)" \
		"main (500, 100.00%; +25.0%) came (50, 10.00%; new) grew (450, 90.00%; +125.0%)"
	assert_matches "$(<out.svg)" "grew .*#f4695c"
	"$PERF" diff --symfs root -o out.html old perf.data
	assert_equal "$(browse 'out.html#zoom=1' <<-'END'
		say(text('summary'), rows());
		enter('widths', 'old');
		say(boxes());
	END
	)" "cycles · 400 → 500, +25.0% | 90.00% 90.00% +125.0% grew, 0.00% 0.00% gone went, \
10.00% 10.00% new came, 0.00% 100.00%  main
grew 50.00%, went 50.00%"
}

@test "hostile names stay text in a picture" {
	hostile
	flame -o out.svg --title $'</text>\n\e'
	assert_equal "$(boxes out.svg | sed 's/ (1, 100.00%)//')" "all
<img src=x>
</script><script>document.title=1</script>
<!--<script>
\"a\";'b'&\\x1b[1m\\xff\\xef\\xbf\\xbf"
}

@test "hostile names and fragments stay text in the page" {
	need_program chromium
	hostile
	flame --title '</title><b>'
	assert_equal "$(browse 'flamegraph.html#zoom=99&event=-1&range=x&sort=constructor' <<-'END'
		say(document.title, document.images.length, document.scripts.length, boxes());
		for (const row of get('rows').rows)
			say(row.cells[2].childNodes[1].data);
	END
	)" "</title><b> | 0 | 3 | <img src=x> 100.00%
\"a\";'b'&\\x1b[1m\\xff\\xef\\xbf\\xbf
</script><script>document.title=1</script>
<!--<script>"
}

@test "the output is checked before anything is recorded or lost" {
	calls
	cp perf.data in.svg
	run -129 flame -i in.svg -o in.svg
	assert_contains "$output" "would replace the input"
	run -129 "$PERF" diff perf.data in.svg -o in.svg
	run -1 flame -o missing/out.svg touch ran
	cmp perf.data in.svg
	flame -o in.svg
	assert_equal "$(ls -A)" $'in.svg\nperf.data\nroot'
}

@test "filters that leave nothing are pointed out" {
	calls
	run -0 flame -c nobody
	assert_contains "$output" "the filters leave no sample"
	run -0 "$PERF" export --format folded -S missing
	assert_contains "$output" "not its callers"
	assert_lacks "$(flame 2>&1)" "filters"
}
