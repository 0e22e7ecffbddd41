# For comparing perf script with Debian's. Load it after helpers.

# We name more addresses than it does, and aliases have several right names.
without_symbols() { sed -E 's/^(.* [0-9a-f]+|\s*[0-9a-f]+) [^ ]+ (\([^ ]*\))$/\1 \2/'; }

# agree OPTION...: both print the same, and something.
agree() {
	"$REFERENCE" script "$@" | without_symbols >theirs
	"$PERF" script "$@" | without_symbols >ours
	[[ -s theirs ]]
	diff theirs ours
}
