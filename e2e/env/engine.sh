#!/usr/bin/env bash
# Starts, restarts or stops the throwaway engine: a dockerd with its own data, socket and network
# namespace, so that it changes nothing on the machine's network and nothing can leave it.
#
# It is Engine 28 with the containerd image store and buildx. With E2E_DOCKERD=system, or where
# that one cannot be had, it is the machine's own package: on Debian 12, Engine 20.10 without buildx.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

network=(unshare --net)

# choose_engine sets engine_dir and the PATH, and writes the engine's settings to run_dir.
choose_engine() {
	local programs
	engine_dir=$cache_dir/engine${E2E_ENGINE:+-$E2E_ENGINE}
	rm -f "$run_dir/cli-plugins"
	if [[ ${E2E_DOCKERD:-} != system ]]; then
		if programs=$("$env_dir/engine-programs.sh"); then
			# Neither engine can read the other's data.
			engine_dir+=-containerd
			PATH=$programs/usr/sbin:$programs/usr/bin:$PATH
			ln -s "$programs/usr/libexec/docker/cli-plugins" "$run_dir/cli-plugins"
			echo '{"features": {"containerd-snapshotter": true}}' >"$run_dir/daemon.json"
			return
		fi
		say "warning: Engine 28 cannot be had here, so this run uses $(dockerd --version), with neither the containerd image store nor buildx"
	fi
	# Engines before 23 write a key to /etc/docker unless told otherwise; later ones reject the setting.
	if dockerd --version | grep -q 'version 20\.'; then
		echo "{\"deprecated-key-path\": \"$cache_dir/key.json\"}"
	else
		echo '{}'
	fi >"$run_dir/daemon.json"
}

up() {
	if engine_pid >/dev/null && engine_answers; then return; fi
	is_debian_root || die "no Docker engine answers; start Docker and try again (a throwaway engine needs root on Debian)"
	# Engine 28 runs on this package's runc and init.
	need_package dockerd:docker.io iptables:iptables ip:iproute2
	# A package of its own since Debian 13.
	need_package docker:docker-cli

	mkdir -p "$run_dir" "$cache_dir"
	rm -f "$run_dir/dockerd.pid"
	choose_engine
	say "Starting a throwaway engine, $(dockerd --version | cut -d , -f 1), in $engine_dir"

	# The tests of containment start a resolver there, which only the engine can ask.
	echo 'nameserver 127.0.0.1' >"$run_dir/resolv.conf"

	# Its own session keeps a Ctrl-C in this terminal from reaching it.
	# shellcheck disable=SC2016
	setsid "${network[@]}" unshare --mount --propagation slave \
		sh -c 'ip link set lo up && mount --bind "$0" /etc/resolv.conf && exec "$@"' "$run_dir/resolv.conf" \
		dockerd --host "$engine_host" --config-file "$run_dir/daemon.json" --pidfile "$run_dir/dockerd.pid" \
		--data-root "$engine_dir" --exec-root "$run_dir/exec" --containerd-namespace docker-sandbox-dev \
		</dev/null >"$engine_dir.log" 2>&1 &
	await 90 $! "$engine_dir.log" engine_answers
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
