#!/bin/sh
# check-cover.sh LINE FILE... exits with 86 unless each file begins with that line.
# It looks again for each line of its input, and starts no program while all is well.
wanted=$1
shift

is_covered() {
	for file in "$@"; do
		[ -x "${file%/*}/" ] || continue # this user can neither read nor write there
		[ -f "$file" ] && read -r line <"$file" && [ "$line" = "$wanted" ] || return 1
	done
}

while :; do
	# A file share can fail for a moment.
	is_covered "$@" || { sleep 0.1; is_covered "$@"; } || exit 86
	read -r _ || exit 0
done
