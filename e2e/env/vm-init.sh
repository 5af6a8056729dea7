#!/bin/bash
# vm-init.sh SHARE runs in the virtual machine of vm.sh, in place of an init system. It mounts the host's
# folder SHARE at the same path, and serves an engine until a line arrives on the console.
set -euo pipefail
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
share=$1

power_off() {
	sync
	echo o >/proc/sysrq-trigger
	sleep 60
}
trap power_off EXIT

modprobe --all virtio_net virtiofs overlay br_netfilter veth
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkdir -p /data "$share"
mount /dev/vdb /data
mount -t virtiofs share "$share"
mount --make-rshared /

# The address is the one to which qemu forwards ports.
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
ip route add default via 10.0.2.2

# dockerd would give up on a containerd of its own, which starts slowly under emulation.
containerd --root /data/containerd &
containerd=$!
until [[ -S /run/containerd/containerd.sock ]]; do
	kill -0 "$containerd"
	sleep 0.5
done
dockerd --containerd /run/containerd/containerd.sock --data-root /data/docker \
	--feature containerd-snapshotter=true --host tcp://10.0.2.15:2375 --tls=false &
dockerd=$!

read -r _
for pid in "$dockerd" "$containerd"; do
	kill "$pid"
	wait "$pid" || true
done
