#!/bin/sh
# evidence.sh list FOLDER... prints all that is at or below each path, each ending with NUL.
# evidence.sh read FILE LIMIT prints the start of a file, and exits with 3 if there is none.
set -eu
if [ "$1" = read ]; then
	[ -f "./$2" ] || exit 3
	exec head -c "$3" "./$2"
fi
shift
for path in "$@"; do
	if [ -e "./$path" ] || [ -L "./$path" ]; then
		find "./$path" -name .git -prune -o -print0
	fi
done
