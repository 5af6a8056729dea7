#!/bin/sh
# check.sh PROGRAM puts the agent on the PATH, and fails if it cannot run in this image.
set -eu
if [ -e /etc/alpine-release ]; then
	# Native agents need the libraries. The agents run commands with bash, and Claude's own ripgrep needs glibc.
	apk add --no-cache bash libgcc libstdc++ ripgrep
	sed -i '1a export USE_BUILTIN_RIPGREP=0' "/opt/agent/bin/$1"
	# Gemini's module for terminals crashes on musl, at the first command.
	[ "$1" != gemini ] || sed -i '1a export GEMINI_PTY_INFO=child_process' "/opt/agent/bin/$1"
fi
mkdir -p /usr/local/bin
ln -sf "/opt/agent/bin/$1" "/usr/local/bin/$1"
/opt/agent/node/bin/node --version
HOME=$(mktemp -d)
export HOME
"/opt/agent/bin/$1" --version
rm -rf "$HOME"
