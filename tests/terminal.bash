# For tests that look at a terminal. Each has a tmux server of its own.

setup() {
	common_setup
	need_program tmux
	unset NO_COLOR PAGER PERF_PAGER LESS TMUX
}

teardown() {
	terminal kill-server 2>/dev/null || true
	[[ -z ${BACKGROUND-} ]] || kill "$BACKGROUND" 2>/dev/null || true
	common_teardown
}

terminal() { tmux -u -S "$TEST_DIR/tmux" -f /dev/null "$@"; }
# shellcheck disable=SC2120
screen() { terminal capture-pane -p "$@"; }
press() { terminal send-keys "$@"; }

# show COMMAND...: runs it in a new terminal, and leaves its pid in the file pid. At its end come a
# line with its status, and one that says whether the terminal's modes are as they were.
show() {
	terminal kill-session -t shown 2>/dev/null || true
	# shellcheck disable=SC2016
	terminal set -g exit-empty off \; new-session -d -s shown -x 100 -y 30 bash -c '
		trap : INT; ulimit -c 0; modes=$(stty -g)
		(echo $BASHPID >pid; exec "$@"); echo "status $?"
		[[ $(stty -g) == "$modes" ]] && echo "modes restored"
		read -r' bash "$@"
}

# eventually COMMAND...: waits until it succeeds.
eventually() {
	local deadline=$((SECONDS + 30))

	until "$@"; do
		((SECONDS < deadline)) || fail "never: $*" "$(screen)" || return
		sleep 0.02
	done
}

# These match the screen with one space between words, and lines joined by "|".
flat_screen() { screen | awk '{ $1 = $1; printf "%s|", $0 }'; }
shows() { flat_screen | grep -Eq -- "$1"; }
lacks() { ! shows "$1"; }
see() { eventually shows "$1"; }
see_no() { eventually lacks "$1"; }

ends_with_status() {
	see "status $1\\|modes restored"
	assert_equal "$(terminal display -p '#{alternate_on} #{cursor_flag}')" "0 1"
}
