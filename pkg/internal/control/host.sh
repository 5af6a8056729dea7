#!/bin/sh
# The host's end of the agent's `sandbox` command, run in the workspace.
#   host.sh listen DIR                prints "ready", then each request's name and each report, until stdin closes
#   host.sh read|output|code REQUEST  reads its arguments, or writes stdin to one of its pipes
set -eu
case $1 in
listen)
	mkdir -p "$2"
	mkfifo "$2/requests" "$2/lifeline"
	exec 3<>"$2/requests" 4<>"$2/lifeline"
	echo ready
	cat <&3 4>&- &
	while read -r _; do :; done
	kill $!
	rm -rf "$2"
	;;
read) head -c 1048577 "$2/arguments" ;;
*) cat >"$2/$1" ;;
esac
