#!/usr/bin/env bash
# eval.sh FORM evaluates a form in the sandbox's nREPL, and prints the replies as they
# come, in bencode. The workspace has no JDK to evaluate it in.
set -euo pipefail
export LC_ALL=C # bencode counts bytes
exec 3<>"/dev/tcp/$NREPL_HOST/$NREPL_PORT"
printf 'd4:code%d:%s2:op4:evale' "${#1}" "$1" >&3
replies=
while [[ $replies != *4:done* ]] && IFS= read -r -d e -u 3 part; do replies+=${part}e; done
printf '%s\n' "$replies"
