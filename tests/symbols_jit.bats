# Names from perf-PID.map. The map is under a --symfs folder, which keeps the tests out of /tmp.
load helpers
load symbols

MAP=root/tmp/perf-99999999.map

setup() {
	common_setup
	mkdir -p root/tmp
	mkdata <<-'END'
		event cycles
		default pid=99999999
		mmap2 start=0x1000 size=0x1000 path=//anon
		sample ip=0x1000
		sample ip=0x1110
		sample ip=0x11ff
	END
}

@test "a process without a map has no names and no warning" {
	assert_names '[unknown],[unknown],[unknown]' --symfs root
}

@test "later lines of a map win where they overlap" {
	printf '%s\n' '1000 10 old' '1110 10 older' '1000 200 big' '1100 20 new' >"$MAP"
	assert_names big,new,big --symfs root
}

@test "a map reads the same however it is spelled" {
	for text in '1000 100 JS:*f a.js:1\n1100 a0 g\n' '1000 100 JS:*f a.js:1\r\n\r\n1100 A0 g\r\n' \
		'0x1000 0x100 JS:*f a.js:1 \n  0X0000000000001100\t00a0\tg' \
		'1000 100 JS:*f a.js:1\r\r1100 a0 g\r' '\n1000 100 JS:*f a.js:1\r1100 a0 g\n11' \
		'\xef\xbb\xbf1000  100  JS:*f a.js:1\n1100 a0 g\n11f0 1'; do
		printf '%b' "$text" >"$MAP"
		assert_names 'JS:*f a.js:1,g,[unknown]' --symfs root
	done
}

@test "a broken line is named, and the others are kept" {
	printf '%s\n' '1000 100 f' 'nonsense' '1100 100 g' >"$MAP"
	assert_warns f,g,g "skipped line 2" --symfs root
	sed -i 's/$/\r/' "$MAP"
	assert_warns f,g,g "skipped line 2" --symfs root
}

@test "a name in a map cannot drive the terminal" {
	printf '1000 1 a\e[2Jb\n' >"$MAP"
	assert_names 'a\x1b[2Jb,[unknown],[unknown]' --symfs root
}

@test "another user's map needs -f" {
	need_root
	echo '1000 200 f' >"$MAP"
	chown "$ORDINARY_USER" "$MAP"
	assert_warns '[unknown],[unknown],[unknown]' "use -f" --symfs root
	assert_names f,f,f --symfs root -f
}
