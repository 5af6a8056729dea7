#!/bin/sh
# Squid asks, a line at a time, whether a running agent's pass names a host and port.
while read -r host port _; do
	if grep -qsxF -- "$host $port" /tmp/pass.*/hosts; then echo OK; else echo ERR; fi
done
