#!/bin/sh
# add-account.sh UID ACCOUNT GIT_SETTING adds each line to its file of /etc, if it is missing there.
# It runs as root, and so starts no program, which the sandbox could have replaced.
set -eu

# append FILE PATTERN LINE
append() {
	last=''
	if [ -f "$1" ]; then
		[ -w "$1" ] || return 0
		while IFS= read -r line || { last=$line && [ -n "$line" ]; }; do
			# shellcheck disable=SC2254 # it is a pattern
			case $line in $2) return 0 ;; esac
			[ -z "$last" ] || break
		done <"$1"
	else
		[ -w /etc ] || return 0
	fi
	[ -z "$last" ] || echo >>"$1" # the file's last line had no end
	printf '%s\n' "$3" >>"$1"
}

append /etc/passwd "*:[x*!]:$1:*" "$2"
append /etc/gitconfig '*safe*directory = [*]' "$3"
