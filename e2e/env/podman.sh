#!/usr/bin/env bash
# podman.sh COMMAND... runs a command against the Docker API of Debian's Podman, which it starts and stops.
# Podman runs as root, with its own socket, data and closed network namespace. Its images stay for the next run.
set -euo pipefail
export E2E_ENGINE=podman
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

data=$cache_dir/engine-podman
log=$data.log

# Files and not flags, since Podman starts itself again to clean up after a container.
configure() {
	export CONTAINERS_CONF=$run_dir/containers.conf CONTAINERS_STORAGE_CONF=$run_dir/storage.conf
	cat >"$CONTAINERS_STORAGE_CONF" <<-END
		[storage]
		driver = "overlay"
		graphroot = "$data/storage"
		runroot = "$run_dir/storage"
	END
	cat >"$CONTAINERS_CONF" <<-END
		[containers]
		log_driver = "k8s-file"
		# Podman's defaults are above the limits that root may set in a container, such as CI's.
		default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
		[engine]
		# crun refuses a machine that mounts both versions of cgroups.
		runtime = "runc"
		cgroup_manager = "cgroupfs"
		events_logger = "file"
		tmp_dir = "$run_dir/tmp"
		[network]
		network_backend = "netavark"
		network_config_dir = "$data/networks"
	END
	echo 'nameserver 127.0.0.1' >"$run_dir/resolv.conf"
}

start() {
	say "Starting $(podman --version), in $data"
	# It keeps its networks' state in /run/containers, whatever its settings say.
	mkdir -p /run/containers
	# shellcheck disable=SC2016
	setsid unshare --net --mount --propagation slave \
		sh -ec 'ip link set lo up; mount -t tmpfs tmpfs /run/containers; mount --bind "$0" /etc/resolv.conf
			exec "$@"' "$run_dir/resolv.conf" \
		podman system service --time 0 "$engine_host" </dev/null >"$log" 2>&1 8>&- & # its helpers must not hold the lock
	engine=$!
	echo "$engine" >"$run_dir/dockerd.pid"
	await 90 "$engine" "$log" engine_answers
	chmod 660 "$run_dir/docker.sock"
}

# Podman leaves the timing of health checks to systemd. This runs a container's check until it has passed.
check_health() {
	local id podman=(nsenter --net=/proc/self/fd/6 --mount=/proc/self/fd/7 podman)
	# Opened once, since Podman's first thread may move into a container to copy files.
	exec 6<"/proc/$engine/ns/net" 7<"/proc/$engine/ns/mnt"
	while sleep 1 && kill -0 "$engine"; do
		for id in $("${podman[@]}" ps --quiet --filter health=starting --filter health=unhealthy); do
			"${podman[@]}" healthcheck run "$id" || true
		done
	done
}

stop() {
	if [[ -n $engine ]]; then
		say "Stopping Podman"
		# Its containers would outlive it.
		docker --host "$engine_host" ps --all --quiet |
			xargs --no-run-if-empty docker --host "$engine_host" rm --force >/dev/null
		kill "$engine" 2>/dev/null
		wait
		# The monitor of each exec stays for five minutes. Those of this engine have its folder in their arguments.
		pgrep --full "^[^ ]*/conmon .* $run_dir/" | xargs --no-run-if-empty kill -KILL
	fi
	rm -rf "$run_dir"
}

[[ $# != 0 ]] || die "usage: $0 COMMAND..."
is_debian_root || die "the throwaway Podman needs root on Debian"
need_package podman:podman runc:runc catatonit:catatonit iptables:iptables ip:iproute2 docker:docker.io \
	/usr/lib/podman/netavark:netavark /usr/lib/podman/aardvark-dns:aardvark-dns
need_package docker:docker-cli pgrep:procps
claim_engine
engine=''
at_exit stop
configure
start
check_health &>/dev/null &

DOCKER_HOST=$engine_host "$env_dir/with-engine.sh" "$@"
