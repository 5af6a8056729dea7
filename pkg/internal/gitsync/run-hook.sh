#!/bin/sh
# Git runs this under the name of a hook. It does what the host's hook of that name does,
# with the sandbox's own files and tools. hooks.list has a line "HOOK RUNNER PATH" for each.
hook=${0##*/}
folder=${0%/*}
while read -r name runner file; do
	[ "$name" != "$hook" ] || break
done <"$folder/../hooks.list"
[ "$name" = "$hook" ] || exit 0

works() { "$@" >/dev/null 2>&1 </dev/null; }

skip() {
	echo "docker sandbox: the $hook hook was skipped, since $runner is not installed in the sandbox;" \
		"add it to the project's dependencies, or to workspace.setup in sandbox.yaml" >&2
	exit 0
}

case $runner in
husky)
	[ -f "$file" ] && [ "${HUSKY:-}" != 0 ] || exit 0
	# Before version 9, a script begins by loading a generated file.
	PATH=node_modules/.bin:$PATH exec sh -ec "$(sed -E 's,^(\.|source) .*_/husky\.sh.*,,' "$file")" "$file" "$@"
	;;
script)
	[ -f "$file" ] || exit 0
	[ ! -x "$file" ] || exec "./$file" "$@"
	# Only the host's copy was made executable.
	read -r first <"$file"
	case $first in
	'#!'*) ;;
	*) first='#!sh' ;;
	esac
	# shellcheck disable=SC2086 # the interpreter may have an argument
	exec ${first#??} "./$file" "$@"
	;;
lefthook)
	for tool in node_modules/.bin/lefthook lefthook .venv/bin/lefthook 'bundle exec lefthook' 'go tool lefthook'; do
		# shellcheck disable=SC2086 # some are several words
		! works $tool version || exec $tool run "$hook" "$@"
	done
	skip
	;;
pre-commit)
	[ -f "$file" ] || exit 0
	for tool in pre-commit .venv/bin/pre-commit 'python3 -m pre_commit'; do
		# shellcheck disable=SC2086 # some are several words
		! works $tool --version || exec $tool hook-impl "--config=$file" "--hook-type=$hook" --hook-dir "$folder" -- "$@"
	done
	skip
	;;
esac
