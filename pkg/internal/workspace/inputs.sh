#!/bin/sh
# Prints a line for each of a hook's inputs: a digest of its files' names and content, or "none".
# Usage: inputs.sh WORK_TREE INPUT...
# Anything on the standard error means that the digests cannot be trusted.
set -eu
cd "$1"
shift

# Reads paths, each ended by a NUL. A folder stands for its files, as a submodule does.
hash_files() {
	# shellcheck disable=SC2016 # the inner shell expands these
	xargs -0 -n 200 sh -c '
		for file; do
			shift
			if [ -e "$file" ]; then set -- "$@" "./$file"; fi
		done
		[ "$#" = 0 ] || find -L "$@" -name .git -prune -o -type f -exec sha256sum {} +' sh
}

for input; do
	sums=$(git ls-files -z --cached --others --exclude-standard -- ":(glob)$input" | hash_files)
	if [ -z "$sums" ]; then
		sums=$(printf '%s\0' "$input" | hash_files) # git may ignore it
	fi
	if [ -z "$sums" ]; then
		echo none
	else
		printf '%s\n' "$sums" | LC_ALL=C sort -u | sha256sum
	fi
done
