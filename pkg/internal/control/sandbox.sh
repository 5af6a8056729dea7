#!/bin/sh
# The agent's `sandbox` command. It hands its arguments to the host's process
# through pipes in HOME, so it needs no socket and works on any engine.
set -eu
request=$(mktemp -d "${SANDBOX_CONTROL_DIR:?no host process is attached}/XXXXXXXX")
trap 'rm -rf "$request"' EXIT
mkfifo "$request/output" "$request/code"
printf '%s\0' "${@:-help}" >"$request/arguments"
echo "${request##*/}" >"$SANDBOX_CONTROL_DIR/requests"
cat "$request/output"
exit "$(cat "$request/code")"
