#!/bin/sh
# Prints the environment, a line "--", and the environment of the image user's own shell, with NUL between entries.
set -u
if read -r home 2>/dev/null </opt/sandbox-user/home; then export HOME="$home"; fi
cat /proc/self/environ
printf '\0--\0'
limit=$(command -v timeout) && limit="$limit -s KILL 20"
# A shell's start-up files print what they like.
$limit "$(command -v bash || echo sh)" -lic 'cat /proc/self/environ >/tmp/shell-env' </dev/null >/dev/null 2>&1
cat /tmp/shell-env 2>/dev/null || true
