#!/usr/bin/env bash
# swarm-node.sh start|kill|cut|rejoin manager|worker works on a node of swarm.sh: an Engine 28 with
# its own processes, network, host name and /run.
#
#   kill     ends all its processes at once, as a power cut does
#   cut      keeps it from the manager, and from nothing else, until rejoin
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

name=$2
dir=${E2E_SWARM_DIR:?}/$name
address=10.77.0.3
[[ $name != manager ]] || address=10.77.0.2

answers() { docker --host "unix://$dir/run/docker.sock" version >/dev/null 2>&1; }

connect() {
	ip netns add "$name"
	ip link add "$name" type veth peer name eth0 netns "$name"
	ip link set "$name" master swarm up
	ip -n "$name" link set lo up
	ip -n "$name" address add "$address/24" dev eth0
	ip -n "$name" link set eth0 up
	ip -n "$name" route add default via 10.77.0.1
}

start() {
	local programs
	programs=$("$env_dir/engine-programs.sh")
	rm -rf "$dir/run"
	mkdir -p "$dir/run"
	echo 'nameserver 127.0.0.1' >"$dir/resolv.conf"
	echo '{"features": {"containerd-snapshotter": true}, "insecure-registries": ["10.77.0.1:5000"]}' >"$dir/daemon.json"
	connect
	# shellcheck disable=SC2016 # the inner shell expands these
	PATH=$programs/usr/sbin:$programs/usr/bin:$PATH setsid nsenter "--net=/run/netns/$name" \
		unshare --uts --mount --pid --mount-proc --kill-child sh -ec \
		'hostname "$0"; mount --bind "$1/resolv.conf" /etc/resolv.conf; mount --bind "$1/run" /run; shift; exec "$@"' "$name" "$dir" \
		docker-init -- dockerd --config-file "$dir/daemon.json" --data-root "$dir/data" </dev/null >"$dir/log" 2>&1 8>&- &
	echo $! >"$dir/pid"
	await 90 $! "$dir/log" answers
}

power_off() {
	local pid first
	pid=$(cat "$dir/pid" 2>/dev/null) && grep -qaF -- "$dir" "/proc/$pid/cmdline" 2>/dev/null || return 0
	# The others of a process namespace end before its first does.
	read -r first _ <"/proc/$pid/task/$pid/children" || true
	kill -KILL "$first"
	while [[ -e /proc/$first ]]; do sleep 0.1; done
	ip link delete "$name"
	ip netns delete "$name"
}

case $1 in
start) start ;;
kill) power_off ;;
cut) ip -n "$name" route add blackhole 10.77.0.2 ;;
rejoin) ip -n "$name" route delete blackhole 10.77.0.2 ;;
*) die "usage: $0 start|kill|cut|rejoin manager|worker" ;;
esac
