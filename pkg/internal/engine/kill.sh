#!/bin/sh
# Ends every process that has the variable $1 (NAME=value) in its environment.
# The engine has no way to signal an exec, which would outlive its client.
marked() {
	for process in /proc/[0-9]*; do
		if { tr '\0' '\n' <"$process/environ"; } 2>/dev/null | grep -qxF "$1"; then
			echo "${process#/proc/}"
		fi
	done
}

for signal in TERM 0 0 0 0 0 0 0 0 0 KILL; do
	processes=$(marked "$1")
	[ -n "$processes" ] || break
	# shellcheck disable=SC2086 # a list of numbers
	kill -s "$signal" $processes 2>/dev/null
	sleep 0.2 2>/dev/null || sleep 1
done
