# Completion of perf for bash, with bash-completion. Every word comes from the program that is being
# completed, as perf(1) describes under Completion.
# shellcheck shell=bash

# Runs the program with the subcommands found so far, and a --list-* option.
_perf_ask() { "$program" "${commands[@]}" "$1" 2>/dev/null </dev/null; }

_perf_enter() {
	local option rest

	commands+=("$@")
	subcommands=$(_perf_ask --list-cmds)
	values=()
	while read -r option rest; do
		[[ $option != -* ]] || values[$option]=$rest
	done < <(_perf_ask --list-values)
}

# Sets `option` if a word ends with one that takes a value, and `attached` to what it has of that.
_perf_find_option() {
	local i

	option='' attached=''
	if [[ $1 == --* ]]; then
		[[ -z ${values[${1%%=*}]-} ]] || option=${1%%=*}
		[[ $1 != *=* ]] || attached=${1#*=}
		return
	fi
	for ((i = 1; i < ${#1}; i++)); do
		if [[ ${values[-${1:i:1}]-} ]]; then
			option=-${1:i:1} attached=${1:i+1}
			return
		fi
	done
}

# _perf_offer TYPED CANDIDATE...: for the end of the current word. A candidate with a colon is
# offered only up to there until that has been typed.
_perf_offer() {
	local typed=$1 candidate kept=${cur%"$1"} replaced=${cur##*["${COMP_WORDBREAKS//[^:=]/} "]}
	local -A offered=()

	for candidate in "${@:2}"; do
		[[ $candidate == "$typed"* ]] || continue
		[[ $candidate != *:* || $typed == *:* ]] || candidate=${candidate%%:*}:
		offered[$kept$candidate]=1
	done
	# Readline replaces only what follows the last of its word breaks.
	for candidate in "${!offered[@]}"; do
		COMPREPLY+=("${candidate:${#cur}-${#replaced}}")
	done
	[[ ${COMPREPLY[0]-} != *: ]] || compopt -o nospace
}

_perf_offer_words() {
	local -a candidates

	read -ra candidates <<<"$2"
	_perf_offer "$1" "${candidates[@]}"
}

# _perf_value OPTION TYPED
_perf_value() {
	local kind known

	read -r kind known <<<"${values[$1]}"
	if [[ $kind == events ]]; then
		_perf_offer_words "${2##*[,\{]}" "$("$program" list --raw-dump 2>/dev/null)"
	elif [[ $known ]]; then
		_perf_offer_words "${2##*[,:+-]}" "$known"
	else
		cur=$2 _filedir
	fi
}

_perf_complete() {
	# shellcheck disable=SC2034
	local cur prev words cword
	local program subcommands option attached i
	local -a commands=()
	local -A values

	_init_completion -n =: || return
	program=${words[0]/#\~\//$HOME/}
	_perf_enter
	for ((i = 1; i < cword; i++)); do
		if [[ ${words[i]} == -?* && ${words[i]} != -- ]]; then
			_perf_find_option "${words[i]}"
			[[ $option && -z $attached && ${words[i]} != *= ]] || continue
			((++i < cword)) || { _perf_value "$option" "$cur"; return; }
		elif [[ ${values[--]-} ]]; then
			[[ ${words[i]} != -- ]] || ((i++))
			_perf_workload "$i"
			return
		elif [[ $subcommands && ${commands[0]-} != help ]]; then
			_perf_enter "${words[i]}"
		fi
	done
	if [[ $cur == -* ]]; then
		_perf_find_option "$cur"
		if [[ $option && ($attached || $cur == *=) ]]; then
			_perf_value "$option" "$attached"
		else
			_perf_offer_words "$cur" "$(_perf_ask --list-opts)"
		fi
	elif [[ $subcommands ]]; then
		_perf_offer_words "$cur" "$subcommands"
	elif [[ ${values[--]-} ]]; then
		_perf_workload "$cword"
	elif [[ ${commands[0]-} == list ]]; then
		_perf_offer_words "$cur" "$(_perf_ask --raw-dump)"
	else
		_filedir
	fi
}

# Hands over from a position in `words` on. COMP_WORDS differs, as it is also split at : and =.
_perf_workload() {
	local before offset=0

	printf -v before %s "${words[@]:0:$1}"
	while [[ $before ]] && ((offset < COMP_CWORD)); do
		before=${before#"${COMP_WORDS[offset++]}"}
	done
	_command_offset "$offset"
}

# bash-completion loads this file by the program's name, whatever that is. Without
# bash-completion, bash is left to complete files.
_perf_register() { complete -F _perf_complete "${1%.bash}"; }
! declare -F _init_completion >/dev/null || _perf_register "${BASH_SOURCE[0]##*/}"
