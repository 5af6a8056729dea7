#!/bin/sh
# runs.sh PROGRAM prints "yes" if a process of that name runs in this container.
for file in /proc/[0-9]*/comm; do
	if { read -r name <"$file"; } 2>/dev/null && [ "$name" = "$1" ]; then
		echo yes
		exit
	fi
done
