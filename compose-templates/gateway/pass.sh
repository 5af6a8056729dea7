#!/bin/sh
# Opens the way to one agent's APIs for as long as stdin stays open. Keys arrive on
# stdin, so they are in no container's configuration, and they go with this process.
set -eu
dir=$(mktemp -d /tmp/pass.XXXXXXXX)
close() {
	if [ -s "$dir/nginx.pid" ]; then kill "$(cat "$dir/nginx.pid")" || true; fi
	rm -rf "$dir"
}
trap close EXIT
trap exit HUP PIPE TERM

section() { while IFS= read -r line && [ "$line" != . ]; do printf '%s\n' "$line"; done; }
section >"$dir/hosts"
section >"$dir/nginx.conf"
if [ -s "$dir/nginx.conf" ]; then nginx -e stderr -p "$dir/" -c nginx.conf; fi
rm "$dir/nginx.conf"
echo open
cat >/dev/null
