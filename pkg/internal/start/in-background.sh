#!/bin/sh
# in-background.sh NAME TENTHS COMMAND... runs a command that may be a server. It waits for that many
# tenths of a second, prints the output so far, and exits as the command did, or with 0 if that still runs.
name=$1 left=$2
shift 2
log=$(mktemp "/tmp/$name.XXXXXX") || exit
("$@"; echo $? >"$log.exit") </dev/null >"$log" 2>&1 &
while [ ! -s "$log.exit" ] && [ "$left" -gt 0 ]; do
	sleep 0.1
	left=$((left - 1))
done
cat "$log"
[ ! -s "$log.exit" ] || exit "$(cat "$log.exit")"
echo "$name goes on in the background; its output is in the workspace's $log"
