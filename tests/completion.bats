#!/usr/bin/env bats
# Completion, by pressing Tab in real shells. The program has another name and is not on PATH.

load helpers
load terminal

start() {
	mkdir bin functions
	ln -s "$PERF" bin/other
	touch sample.data
	if [[ $1 == bash ]]; then
		[[ -r /usr/share/bash-completion/bash_completion ]] || skip "needs bash-completion"
		cp "$ROOT/completion/perf.bash" functions/other
		echo "PS1='> '; . /usr/share/bash-completion/bash_completion; . functions/other" >rc
		show bash --rcfile rc
	else
		need_program zsh
		sed 1s/perf/other/ "$ROOT/completion/_perf" >functions/_other
		echo "PS1='> '; fpath=($PWD/functions \$fpath); autoload compinit; compinit -uD; bindkey -e" \
			>"$HOME/.zshrc"
		show zsh -d
	fi
	see '^>'
}

first_line_is() { [[ $(screen | head -1) == "$1" ]]; }

# completes TYPED ADDED: the @ that is typed after Tab shows whether a space came too.
completes() {
	press C-u C-l
	press -l "bin/other $1"
	press Tab @
	eventually first_line_is "> bin/other $1$2@"
}

completes_everything() {
	start "$1"
	completes 'rec' 'ord '
	completes '--no-pager do' 'ctor '
	completes '--ver' 'sion '
	completes 'help fla' 'megraph '
	completes 'sched -i x timeh' 'ist '
	completes 'sched lat --hist' 'ogram '
	completes 'sched latency -s avg,runt' 'ime '
	completes 'bench -f json futex lock' '-pi '
	completes 'bench mem memcpy --swe' 'ep '
	completes 'record -o x --off' '-cpu '
	completes 'record -ge cpu-cl' 'ock '
	completes 'stat -etask-cl' 'ock '
	completes 'stat --event=cs,minor' '-faults '
	completes 'list major' '-faults '
	completes 'report --sort comm,srcl' 'ine '
	completes 'script -F sw:+per' 'iod '
	completes 'record --call-graph dw' 'arf '
	completes 'export --format spee' 'dscope '
	completes 'report -i sam' 'ple.data '
	completes 'report --input=sam' 'ple.data '
	completes 'diff sam' 'ple.data '
	completes 'record -e cs:u sha256s' 'um '
	completes 'stat -e cs:u -- cat sam' 'ple.data '
	completes 'record bin/other versi' 'on '
	[[ ! -e perf.data ]]
}

completes_tracepoints() {
	need_tracepoints
	start "$1"
	completes 'record -e cs,raw_sysc' 'alls:'
	completes 'record -e cs,sched:sched_swi' 'tch '
	completes 'stat --event=sched:sched_switch,sched:sched_waki' 'ng '
}

@test "bash completes commands, options, values, files and the workload" { completes_everything bash; }
@test "zsh completes commands, options, values, files and the workload" { completes_everything zsh; }
@test "bash completes tracepoints" { completes_tracepoints bash; }
@test "zsh completes tracepoints" { completes_tracepoints zsh; }

@test "--list-cmds and --list-opts name what the help does" {
	assert_equal "$("$PERF" --list-cmds)" "$("$PERF" | awk '/^   [a-z]/ { print $1 }' | xargs)"
	for command in $("$PERF" --list-cmds | sed 's/ help / /'); do
		assert_equal "$("$PERF" "$command" --list-opts | tr ' ' '\n' | grep -vx -e --help | sed s/--no-/--/ | sort -u)" \
			"$("$PERF" "$command" -h | sed -nE 's/^ {4,8}(-., )?--(\[no-\]|no-)?([A-Za-z0-9_-]+).*/--\3/p' | sort -u)"
	done
}

@test "Linux perf's completion script works with this program" {
	[[ -r /usr/share/bash-completion/completions/perf ]] || skip "needs Linux perf's completion"
	mkdir bin
	ln -s "$PERF" bin/perf
	echo "PS1='> '; PATH=$PWD/bin:\$PATH; . /usr/share/bash-completion/bash_completion
		. /usr/share/bash-completion/completions/perf" >rc
	show bash --rcfile rc
	see '^>'
	press 'perf flameg' Tab '; perf sched wh' Tab ' --js' Tab
	see 'perf flamegraph ?; perf sched why --json'
}
