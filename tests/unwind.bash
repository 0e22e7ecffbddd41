# What the tests of unwinding share. Load it after helpers.

# A line for each sample, as in "main a b spin". A cut one starts with "CUT".
stacks() {
	"$PERF" script -F ip,sym --no-inline | awk -v RS= -F'\n' '{
		line = ""
		for (i = 1; i <= NF; i++) {
			if (split($i, words, " ") < 2)
				continue
			name = words[1] == "7fffffffffffffff" ? "CUT" : words[2]
			line = line == "" ? name : name " " line
		}
		print line
	}'
}

# repeated WORD COUNT
repeated() { yes "$1" | head -n "$2" | paste -sd' '; }

# assert_stacks LEAF PATTERN: there are samples in that function, and the stack of each matches.
assert_stacks() {
	local found

	found=$(stacks | grep -E "(^| )$1\$" | sort -u)
	[[ $found ]] || fail "no sample is in $1" || return
	assert_equal "$(grep -Ev "^$2\$" <<<"$found")" ""
}

# whole_percent [PATTERN]: of the samples whose stacks match.
whole_percent() {
	stacks | awk -v pattern="${1:-.}" '$0 ~ pattern { all++; whole += $1 != "CUT" }
		END { print (all >= 20 ? 100 * whole / all : "too few samples") }'
}
