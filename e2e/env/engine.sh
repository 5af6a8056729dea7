#!/usr/bin/env bash
# Starts, restarts or stops the throwaway engine: a dockerd with its own data, socket and network
# namespace, so that it changes nothing on the machine's network and nothing can leave it.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

network=(unshare --net)

answers() { docker --host "$engine_host" version >/dev/null 2>&1; }

up() {
	if engine_pid >/dev/null && answers; then return; fi
	is_debian_root || die "no Docker engine answers; start Docker and try again (a throwaway engine needs root on Debian)"
	need_package dockerd:docker.io iptables:iptables ip:iproute2
	# A package of its own since Debian 13.
	need_package docker:docker-cli

	say "Starting a throwaway Docker engine in $engine_dir"
	mkdir -p "$run_dir" "$cache_dir"
	rm -f "$run_dir/dockerd.pid"
	# Engines before 23 write a key to /etc/docker unless told otherwise; later ones reject the setting.
	if dockerd --version | grep -q 'version 20\.'; then
		echo "{\"deprecated-key-path\": \"$cache_dir/key.json\"}"
	else
		echo '{}'
	fi >"$run_dir/daemon.json"

	# The tests of containment start a resolver there, which only the engine can ask.
	echo 'nameserver 127.0.0.1' >"$run_dir/resolv.conf"

	# Its own session keeps a Ctrl-C in this terminal from reaching it.
	# shellcheck disable=SC2016
	setsid "${network[@]}" unshare --mount --propagation slave \
		sh -c 'ip link set lo up && mount --bind "$0" /etc/resolv.conf && exec "$@"' "$run_dir/resolv.conf" \
		dockerd --host "$engine_host" --config-file "$run_dir/daemon.json" --pidfile "$run_dir/dockerd.pid" \
		--data-root "$engine_dir" --exec-root "$run_dir/exec" --containerd-namespace docker-sandbox-dev \
		</dev/null >"$engine_dir.log" 2>&1 &
	local pid=$! deadline=$((SECONDS + 90))
	until answers; do
		if ! kill -0 "$pid" 2>/dev/null || ((SECONDS > deadline)); then
			kill "$pid" 2>/dev/null || true
			tail -n 20 "$engine_dir.log" >&2
			die "the engine did not start; its log is $engine_dir.log"
		fi
		sleep 0.2
	done
}

down() {
	local pid deadline=$((SECONDS + 90))
	pid=$(engine_pid) || return 0
	say "Stopping the throwaway engine"
	kill "$pid"
	while engine_pid >/dev/null; do
		((SECONDS < deadline)) || die "the engine (pid $pid) did not stop"
		sleep 0.2
	done
}

case ${1:-} in
up) up ;;
down) down ;;
restart)
	# Whoever has joined the namespace must still reach the published ports.
	exec 9<"/proc/$(engine_pid)/ns/net"
	network=(nsenter --net=/proc/self/fd/9)
	down
	up
	;;
*) die "usage: $0 up|down|restart" ;;
esac
