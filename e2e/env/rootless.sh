#!/usr/bin/env bash
# rootless.sh COMMAND... runs a command against a rootless Engine 28, which it starts and stops.
# The engine belongs to uid 1234, and so do the commands of the tests. Its images stay for the next run.
#
# RootlessKit publishes ports in a closed network namespace, which the command joins. It is connected by a veth
# pair, since the usual slirp4netns needs a /dev/net/tun that any user may open.
set -euo pipefail
export E2E_ENGINE=rootless
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

uid=1234
# Not under the cache, which that user cannot reach.
home=$programs_dir/rootless
log=$cache_dir/engine-rootless.log

# The user, its subordinate ids and its right to a veth pair exist only in the engine's mount namespace.
describe_user() {
	local etc=$run_dir/etc
	mkdir -p "$etc/lxc"
	{ echo "rootless:x:$uid:$uid::$home:/bin/sh" && cat /etc/passwd; } >"$etc/passwd"
	{ echo "rootless:x:$uid:" && cat /etc/group; } >"$etc/group"
	echo 'rootless:3000000:65536' | tee "$etc/subuid" >"$etc/subgid"
	echo 'rootless veth lxcbr0 1' >"$etc/lxc/lxc-usernet"
	echo 'nameserver 127.0.0.1' >"$etc/resolv.conf"
}

start() {
	local programs
	programs=$("$env_dir/engine-programs.sh")
	ln -s "$programs/usr/libexec/docker/cli-plugins" "$run_dir/cli-plugins"
	install -d -o "$uid" -g "$uid" "$home" "$run_dir"
	say "Starting a rootless engine, $("$programs/usr/sbin/dockerd" --version | cut -d , -f 1), in $home"

	setsid unshare --net --mount --propagation slave "$env_dir/rootless-host.sh" "$run_dir" \
		setpriv --reuid="$uid" --regid="$uid" --clear-groups \
		env -i HOME="$home" XDG_RUNTIME_DIR="$run_dir" PATH="$programs/usr/sbin:$programs/usr/bin:/usr/sbin:/usr/bin" \
		DOCKERD_ROOTLESS_ROOTLESSKIT_NET=lxc-user-nic DOCKERD_ROOTLESS_ROOTLESSKIT_FLAGS="--state-dir=$run_dir/kit" \
		/usr/share/docker.io/contrib/dockerd-rootless.sh --host "$engine_host" --feature containerd-snapshotter=true \
		</dev/null >"$log" 2>&1 &
	engine=$!
	echo "$engine" >"$run_dir/dockerd.pid"
	await 90 "$engine" "$log" engine_answers
}

stop() {
	if [[ -n $engine ]]; then
		say "Stopping the rootless engine"
		kill "$engine" "$(cat "$run_dir/dnsmasq.pid")" 2>/dev/null
		wait
	fi
	rm -rf "$run_dir"
}

[[ $# != 0 ]] || die "usage: $0 COMMAND..."
is_debian_root || die "the rootless engine needs root on Debian, to make its user"
need_package dockerd:docker.io iptables:iptables ip:iproute2 rootlesskit:rootlesskit newuidmap:uidmap \
	dnsmasq:dnsmasq-base /usr/libexec/lxc/lxc-user-nic:liblxc-common
need_package docker:docker-cli
claim_engine
engine=''
at_exit stop
describe_user
start

DOCKER_HOST=$engine_host E2E_UNKNOWN_USER=1 "$env_dir/with-engine.sh" "$@"
