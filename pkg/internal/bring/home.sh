#!/bin/sh
# home.sh HOME read BOUNDARY LIMIT   prints the files whose names are on stdin, each after its kind and before BOUNDARY
# home.sh HOME write SIZE            makes the changes on stdin: "ACTION SIZE", a name, and then that many bytes
set -eu
cd "$1"

if [ "$2" = read ]; then
	while IFS= read -r name; do
		if [ -f "./$name" ] && [ -r "./$name" ]; then
			printf f
			head -c "$4" "./$name"
		elif [ -e "./$name" ]; then
			printf o
		fi
		printf %s "$3"
	done
	exit
fi

# dd reads exactly one file's bytes from a file, and not from a pipe.
changes=./.docker-sandbox-changes.$$
trap 'rm -f "$changes" "$changes.new"' EXIT
(umask 077 && cat >"$changes")
[ "$(wc -c <"$changes")" -eq "$3" ]

while read -r action size && IFS= read -r name; do
	name=./$name
	if [ "$action" = remove ]; then
		rm -f "$name"
		rmdir -p "${name%/*}" 2>/dev/null || true
		continue
	fi
	[ -d "${name%/*}" ] || mkdir -p "${name%/*}"
	# An agent may be reading a file that exists, so that is replaced in one step.
	new=$name
	if [ -e "$name" ] || [ -L "$name" ]; then new=$changes.new; fi
	: >"$new"
	[ "$size" -eq 0 ] || dd bs="$size" count=1 2>/dev/null >"$new"
	[ "$action" = write ] || chmod +x "$new"
	[ "$new" = "$name" ] || mv -f "$new" "$name"
done <"$changes"
