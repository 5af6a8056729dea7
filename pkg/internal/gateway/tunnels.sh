#!/bin/sh
# tunnels.sh [SOCKET HOST:PORT]... is pass.sh, with a socket that leads to each API by way of Squid.
set -eu
tunnels=''
# shellcheck disable=SC2086 # a list of process ids
trap 'kill $tunnels' EXIT
trap exit HUP PIPE TERM
while [ $# -gt 0 ]; do
	socat "UNIX-LISTEN:$1,fork" "PROXY:127.0.0.1:$2,proxyport=$GATEWAY_TUNNEL_PORT" </dev/null >/dev/null 2>&1 &
	tunnels="$tunnels $!"
	until [ -S "$1" ]; do kill -0 $! && sleep 0.02 || exit; done
	shift 2
done
/gateway/pass.sh
