#!/usr/bin/env bash
# swarm.sh COMMAND... runs a command against a new Swarm of two nodes, "manager" and "worker", with a registry that has the
# worker image. It builds that on the current engine, from which it also takes the stand-ins. The nodes' images stay for the next run.
#
# All is in a closed network namespace, where the command and the registry have the address 10.77.0.1.
set -euo pipefail
export E2E_ENGINE=swarm
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

[[ $# != 0 ]] || die "usage: $0 COMMAND..."
is_debian_root || die "the Swarm's nodes need root on Debian"
if [[ -z ${E2E_SWARM_DIR:-} ]]; then
	# Sockets' paths must be short.
	export E2E_SWARM_DIR=$programs_dir/swarm
	"$env_dir/engine-programs.sh" >/dev/null
	exec unshare --net --mount --propagation slave "$0" "$@"
fi

registry=10.77.0.1:5000
node=$env_dir/swarm-node.sh
on() { docker --host "unix://$E2E_SWARM_DIR/$1/run/docker.sock" "${@:2}"; }

start_network() {
	mkdir -p /run/netns
	mount -t tmpfs tmpfs /run/netns
	ip link set lo up
	ip link add swarm type bridge
	ip address add 10.77.0.1/24 dev swarm
	ip link set swarm up
}

start_registry() {
	cat >"$run_dir/registry.yml" <<-YAML
		version: 0.1
		storage: {filesystem: {rootdirectory: $E2E_SWARM_DIR/registry}}
		http: {addr: "$registry"}
	YAML
	docker-registry serve "$run_dir/registry.yml" >"$E2E_SWARM_DIR/registry.log" 2>&1 &
	registry_pid=$!
}

has_same_image() { [[ $(on manager images --quiet "$1") == "$(docker images --quiet "$1")" ]]; }

give_manager() { has_same_image "$1" || docker save "$1" | on manager load >/dev/null; }

# publish IMAGE NAME puts an image of the current engine in the registry, from which both nodes must then pull it.
publish() {
	give_manager "$1"
	on manager tag "$1" "$registry/$2"
	on manager push --quiet "$registry/$2" >/dev/null
	on manager rmi "$registry/$2" >/dev/null
}

stop() {
	"$node" kill worker
	"$node" kill manager
	[[ -z $registry_pid ]] || kill "$registry_pid"
	rm -rf "$run_dir"
}

claim_engine
mkdir -p "$E2E_SWARM_DIR"
registry_pid=''
at_exit stop
start_network
start_registry
for name in manager worker; do
	rm -rf "$E2E_SWARM_DIR/$name/data/swarm"
	"$node" start "$name"
	# The janitors of a run that failed may be removing some too.
	for container in $(on "$name" ps --all --quiet); do on "$name" rm --force "$container" >/dev/null 2>&1 || true; done
	on "$name" volume prune --all --force >/dev/null
	on "$name" network prune --force >/dev/null
done
on manager swarm init --advertise-addr 10.77.0.2 >/dev/null
on worker swarm join --token "$(on manager swarm join-token --quiet worker)" 10.77.0.2:2377 >/dev/null

say "Building the worker image, and filling the registry"
make --silent -C "$env_dir/../.." worker-image WORKER_IMAGE=docker-sandbox-e2e/worker >"$E2E_SWARM_DIR/build.log" 2>&1 ||
	die "the worker image did not build; see $E2E_SWARM_DIR/build.log"
publish docker-sandbox-e2e/worker worker
publish "$("$env_dir/stand-ins.sh" base | cut -d = -f 2)" base
# Only the test of a real agent uses these, on the manager.
for image in "${SANDBOX_NODE_IMAGE:-node:22.22.0-bookworm-slim}" "${SANDBOX_DEBIAN_IMAGE:-debian:12.12-slim}"; do give_manager "$image"; done

DOCKER_HOST=unix://$E2E_SWARM_DIR/manager/run/docker.sock "$@"
