#!/bin/sh
# Looks at what a hook does besides filling its volumes.
# Usage: effects.sh WORK_TREE home HOME            prints a digest of the files in HOME
#        effects.sh WORK_TREE before FOLDER...     prints HEAD's tree and any uncommitted path, and notes how things are
#        effects.sh WORK_TREE after FOLDER...      prints the first paths that have changed since, an empty line,
#                                                  and the addresses that the container has talked to
# The FOLDERs are not looked at.
set -eu
code=$1 step=$2
shift 2
cd "$code"
export LC_ALL=C
notes=/tmp/.sandbox-before-hook
tab=$(printf '\t')

# in_code prints a line for each file that differs from HEAD, ignored ones too, and for each of git's settings.
in_code() {
	for folder; do
		shift
		case $folder in "$code"/*) set -- "$@" ":(exclude,literal)${folder#"$code"/}" ;; esac
	done
	git diff --name-only HEAD --
	git ls-files -z --others -- . "$@" | xargs -0 -r stat -c "%n$tab%s %y" --
	{ git rev-parse HEAD && git config --local --list; } | sed "s/^/.git$tab/"
	hooks=$(git rev-parse --git-dir)/hooks
	[ ! -d "$hooks" ] || find "$hooks" ! -type d -exec stat -c ".git/hooks$tab%n %s %y" {} +
}

elsewhere() {
	for folder; do
		shift
		set -- "$@" -path "$folder" -o
	done
	# A folder that the user cannot read is not one that the hook has written. .npm holds only downloads and logs.
	find / \( "$@" -path "$code" -o -name .npm \) -prune -o ! -type d -exec stat -c "%n$tab%s %y" {} + 2>/dev/null || true
}

list() {
	in_code "$@"
	elsewhere "$@" /proc /sys /dev /tmp /run /var/tmp /var/log /sandbox /etc/hosts
}

case $step in
home)
	cd "$1"
	find . -type f -exec sha256sum {} + | sort | sha256sum
	;;
before)
	git rev-parse 'HEAD^{tree}'
	git --no-optional-locks status --porcelain | head -n 1
	list "$@" | sort -u >"$notes"
	;;
after)
	list "$@" | sort -u | sort - "$notes" | uniq -u | cut -f 1 | uniq | head -n 3
	echo
	cut -d ' ' -f 1 /proc/net/arp
	;;
esac
