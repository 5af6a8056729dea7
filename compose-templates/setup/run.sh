#!/bin/sh
# Runs command.txt in an empty folder, with the NAME=value lines of variables.txt.
set -eu
here=/opt/sandbox-setup
while IFS= read -r variable; do export "${variable?}"; done <"$here/variables.txt"
export HOME=/root DEBIAN_FRONTEND=noninteractive
folder=$(mktemp -d)
cd "$folder"
"$(command -v bash || echo sh)" -e "$here/command.txt"
cd /
rm -rf "$folder"

# The workspace's user, who is not known here, runs these browsers and may add others.
if [ -d /opt/sandbox-browsers ]; then chmod -R a+rwX /opt/sandbox-browsers; fi
