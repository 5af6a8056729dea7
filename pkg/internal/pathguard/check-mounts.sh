#!/bin/sh
# check-mounts.sh FOLDER... checks that /held/N is the Nth of these folders of /worktree.
# A link leads no further than this container, and the kernel says where it has led.
n=0
for folder in "$@"; do
	cd -P "/worktree/$folder" || exit 1
	case $(readlink /proc/$$/cwd) in
	/worktree/*) [ "$(stat -c %d:%i .)" = "$(stat -c %d:%i "/held/$n")" ] || exit 1 ;;
	*) exit 1 ;;
	esac
	n=$((n + 1))
done
