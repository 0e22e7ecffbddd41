# make install, make uninstall and make deb, and the Makefile's care for which build is which.
load helpers

# Takes the binary under test as built, and nothing from a make that runs the tests.
make_in() {
	env -u MAKEFLAGS make -s -C "$1" PERF="$PERF" BEFORE_INSTALL=docs "${@:2}"
}

setup_file() {
	need_program asciidoctor
	need_program dpkg-shlibdeps
	DPKG_DEB_COMPRESSOR_TYPE=none make_in "$ROOT" deb DEB_DIR="$BATS_FILE_TMPDIR"
	export UNPACKED=$BATS_FILE_TMPDIR/unpacked
	dpkg-deb --extract "$BATS_FILE_TMPDIR"/*.deb "$UNPACKED"
}

field() { dpkg-deb --field "$BATS_FILE_TMPDIR"/*.deb "$1"; }
files() { (cd "$1" && find . ! -type d | cut -c2- | sort); }

with_completion() { bash -c ". /usr/share/bash-completion/bash_completion; $1"; }

# assert_profiles PROGRAM
assert_profiles() {
	"$1" record -q -g -e cpu-clock "$WORKLOADS/split" 300
	assert_matches "$("$1" report --stdio --no-children -g none)" '^ +[0-9.]+% +split +split '
	"$1" flamegraph -o graph.html
	assert_contains "$(<graph.html)" "<script"
	assert_contains "$("$1" help record)" "Usage: perf record"
}

@test "install puts the program, its manual and its completions under DESTDIR and PREFIX" {
	make_in "$ROOT" install DESTDIR="$PWD/a stage"
	cd "a stage/usr/local"
	cmp bin/perf "$PERF"
	assert_equal "$(files . | grep -v ^/share/man/)" "/bin/perf
/share/bash-completion/completions/perf
/share/zsh/site-functions/_perf"
	assert_equal "$(ls share/man/man1)" \
		"$(basename -s .adoc "$ROOT"/Documentation/*.adoc | sed 's/$/.1/' | sort)"
}

@test "uninstall removes what install put there, and nothing else" {
	install -D /dev/null prefix/share/man/man1/perf-other.1
	make_in "$ROOT" install PREFIX="$PWD/prefix"
	make_in "$ROOT" uninstall PREFIX="$PWD/prefix"
	assert_equal "$(files prefix)" /share/man/man1/perf-other.1
}

@test "install and uninstall leave a perf alone that a package owns" {
	mkdir -p dpkg/info dpkg/updates
	printf '%s\n' 'Package: other' 'Status: install ok installed' 'Version: 1' \
		'Architecture: all' >dpkg/status
	echo "$PWD/bin/perf" >dpkg/info/other.list
	echo theirs | install -D /dev/stdin bin/perf
	for target in install uninstall; do
		DPKG_ADMINDIR=$PWD/dpkg run -2 make_in "$ROOT" "$target" PREFIX="$PWD"
		assert_contains "$output" "belongs to a package"
		assert_equal "$(<bin/perf)" theirs
	done
}

@test "installed from a clone, it records and reports with the clone gone" {
	git -C "$ROOT" rev-parse HEAD &>/dev/null || skip "needs a git checkout"
	git clone -q --depth 1 "file://$ROOT" clone
	mkdir clone/build
	cp -r "$ROOT/build/man" clone/build/
	cp "$PERF" clone/perf
	make_in clone install PERF=perf PREFIX="$PWD/prefix"
	rm -rf clone
	assert_profiles prefix/bin/perf
}

@test "the packaged program records and reports" {
	assert_profiles "$UNPACKED/usr/bin/fastperf"
}

@test "the package has no file of linux-perf's, and no command named perf" {
	dpkg-query --listfiles linux-perf >theirs || skip "needs Debian's linux-perf"
	assert_equal "$(files "$UNPACKED" | grep -xFf theirs)" ""
	assert_equal "$(ls "$UNPACKED/usr/bin")" fastperf
}

@test "the package is root's, has no broken link, and names its version and licences" {
	assert_equal "$(dpkg-deb --contents "$BATS_FILE_TMPDIR"/*.deb | grep -v ' root/root ')" ""
	assert_equal "$(find "$UNPACKED" -xtype l)" ""
	assert_equal "perf version $(field Version)" "$("$PERF" version)"
	assert_contains "$(<"$UNPACKED/usr/share/doc/fastperf/copyright")" "protobuf-c authors"
}

@test "the package depends on each library that the program links or loads" {
	local library owner

	for library in $(strings "$PERF" | grep -xE 'lib[a-z0-9-]+\.so\.[0-9]+'); do
		owner=$(dpkg-query --search "*/$library" | cut -d: -f1 | paste -sd'|')
		assert_matches "$(field Depends)" "(^|, )($owner)( |,|$)"
	done
	assert_contains "$(field Depends)" libpfm4
	assert_contains "$(field Built-Using)" elfutils
}

@test "the package's manual and completion answer to its own name" {
	need_program man
	assert_contains "$(man -M "$UNPACKED/usr/share/man" fastperf record)" PERF-RECORD
	XDG_DATA_DIRS=$UNPACKED/usr/share run -0 with_completion \
		'_completion_loader fastperf; complete -p fastperf'
	assert_contains "$output" _perf_complete
	assert_equal "$(head -1 "$UNPACKED/usr/share/zsh/vendor-completions/_fastperf")" \
		"#compdef fastperf"
}

@test "the package's enable script gives a shell our perf, manual and completion" {
	local ours=$UNPACKED/usr/lib/fastperf

	need_program man
	need_program zsh
	sed "s|/usr/lib/fastperf|$ours|g" "$ours/enable" >enable
	run -0 with_completion '. ./enable; command -v perf; man -w perf record; complete -p perf'
	assert_equal "${lines[0]}" "$ours/bin/perf"
	assert_equal "${lines[1]}" "$ours/share/man/man1/perf-record.1.gz"
	assert_contains "${lines[2]}" _perf_complete
	# shellcheck disable=SC2016 # for the inner shell
	run -0 zsh -fc 'autoload compinit; compinit -uD; . ./enable
		autoload +X $_comps[perf]; whence -v perf $_comps[perf]'
	assert_contains "$output" "$ours/bin/perf"
	assert_contains "$output" "$ours/share/zsh/site-functions/_perf"
}

@test "another compiler or other flags rebuild an object, and the same ones do not" {
	local object=$PWD/util/base/log.o

	need_program clang
	compile() { make_in "$ROOT" --no-silent BUILD="$PWD" "$object" "$@"; }
	assert_contains "$(compile CC=gcc)" log.c
	assert_lacks "$(compile CC=gcc)" log.c
	compile CC=clang
	assert_contains "$(readelf -p .comment "$object")" clang
	assert_contains "$(compile CC=clang CPPFLAGS=-DOTHER)" log.c
}
