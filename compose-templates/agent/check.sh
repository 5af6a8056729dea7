#!/bin/sh
# check.sh PROGRAM puts the agent on the PATH, and fails if it cannot run in this image.
set -eu
if ! /opt/agent/node/bin/node --version >/dev/null 2>&1 && command -v apk >/dev/null; then
	apk add --no-cache bash libgcc libstdc++
fi
mkdir -p /usr/local/bin
ln -sf "/opt/agent/bin/$1" "/usr/local/bin/$1"
/opt/agent/node/bin/node --version
HOME=$(mktemp -d)
export HOME
"/opt/agent/bin/$1" --version
rm -rf "$HOME"
