# Recordings with one sample at each chosen place, and the names that perf gives those places.
# The places come from binutils, so the answers owe nothing to the product.

export SOME_ID=0123456789abcdef0123456789abcdef01234567

# address FILE SYMBOL
address() {
	readelf -sW "$1" | awk -v name="$2" '$8 == name && !seen++ { print "0x" $2 }'
}

# file_offset FILE ADDRESS
file_offset() {
	local type offset start size

	while read -r type offset start _ size _; do
		if [[ $type == LOAD ]] && (($2 >= start && $2 < start + size)); then
			echo $(($2 - start + offset))
		fi
	done < <(readelf -lW "$1")
}

# offset FILE SYMBOL [DISTANCE]
offset() { file_offset "$1" $(($(address "$1" "$2") + ${3:-0})); }

# sample_file PATH BUILD_ID OFFSET...: the id may be empty. No process can have the pid, since
# Debian's perf would look for the file in that process's mount namespace.
sample_file() {
	local at

	{
		printf '%s\n' 'event cycles' 'default pid=5000000' 'comm name=demo'
		echo "mmap2 start=0x7f0000000000 size=0x10000000 path='$1' ${2:+build_id=$2}"
		for at in "${@:3}"; do
			echo "sample ip=$((0x7f0000000000 + at))"
		done
	} | mkdata
}

# names [OPTION...]: the symbol of each sample, with commas between.
names() { "$PERF" script -F ip,sym "$@" | sed -E 's/^ *[0-9a-f]+ //' | paste -sd,; }

# assert_names EXPECTED [OPTION...]: and that there is no warning.
assert_names() { assert_equal "$(names "${@:2}" 2>&1)" "$1"; }

# assert_warns NAMES WARNING [OPTION...]
assert_warns() {
	assert_equal "$(names "${@:3}" 2>warnings)" "$1" && assert_contains "$(<warnings)" "$2"
}

# build_program OUTPUT [FLAG...]: it has the functions main and hidden, which is static.
build_program() {
	cc -o "$@" -x c - <<-'END'
		#include <stdio.h>
		static int hidden(void) { return puts("hello"); }
		int main(void) { return hidden(); }
	END
}

embed() { "$PERF" inject --embed "$@" -i perf.data -o stored && mv stored perf.data; }

# The types of our feature sections, in hexadecimal. `sized` takes that too.
hex() { printf '%b' "$1" | od -An -v -tx1 | tr -d ' \n'; }
number() {
	local value=$1

	for (( ; value > 127; value >>= 7)); do printf %02x $((value & 127 | 128)); done
	printf %02x "$value"
}
sized() { echo "$(number $((${#1} / 2)))$1"; }
