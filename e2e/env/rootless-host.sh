#!/usr/bin/env bash
# rootless-host.sh DIR COMMAND... makes the new network and mount namespaces of rootless.sh into a host
# for RootlessKit, and becomes the command. The files in DIR/etc cover those in /etc.
set -euo pipefail
dir=$1
shift

mount -t overlay overlay -o "lowerdir=$dir/etc:/etc" /etc
# lxc-user-nic counts a user's veth pairs here.
mkdir -p /run/lxc
mount -t tmpfs tmpfs /run/lxc
# It looks for the bridge in /sys, which shows the network of whoever mounted it.
mkdir "$dir/sys"
mount -t sysfs sysfs "$dir/sys"
mount --rbind /sys/fs/cgroup "$dir/sys/fs/cgroup"
mount --move "$dir/sys" /sys

ip link set lo up
ip link add lxcbr0 up type bridge
ip address add 192.0.2.1/24 dev lxcbr0
# RootlessKit asks for its address by DHCP.
dnsmasq --conf-file=/dev/null --pid-file="$dir/dnsmasq.pid" --port=0 --interface=lxcbr0 --no-ping --leasefile-ro \
	--dhcp-range=192.0.2.2,192.0.2.9 --dhcp-option=option:dns-server,192.0.2.1

exec "$@"
