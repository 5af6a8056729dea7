#!/usr/bin/env bash
# vm.sh COMMAND... runs a command against Engine 28 in an emulated virtual machine, which it boots and stops.
# As with Docker Desktop, the engine has another kernel, and sees the host's files only through virtiofs.
#
# TMPDIR is the one shared folder, and E2E_UNSHARED names a folder that the engine cannot see.
# The engine's images stay on a disk in the cache. Published ports do not reach the host.
set -euo pipefail
export E2E_ENGINE=vm
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

# On Debian 12's usual kernel, 6.1, this engine fails to copy any file into a container.
packages=linux-image-6.12-cloud-amd64,iproute2,iptables,kmod,mount,runc,tini
vm_dir=$cache_dir/vm
log=$vm_dir/console.log

# make_system DIR PROGRAMS makes the guest's kernel, initrd and root disk, with the engine from the folder PROGRAMS.
make_system() {
	local system=$1 programs=$2 new=$vm_dir/new
	say "Making the virtual machine"
	rm -rf "$new" "$vm_dir"/system-*
	mkdir -p "$new"
	debian_root "$new/root" --variant=essential --include="$packages"
	cp "$programs"/usr/sbin/{dockerd,docker-proxy} "$programs"/usr/bin/containerd{,-shim-runc-v2} "$new/root/usr/bin/"
	ln -s tini-static "$new/root/usr/bin/docker-init"
	: >"$new/root/etc/resolv.conf"
	mv "$new"/root/boot/vmlinuz-* "$new/kernel"
	mv "$new"/root/boot/initrd.img-* "$new/initrd"
	mke2fs -q -t ext4 -d "$new/root" "$new/root.img" 2G >/dev/null
	rm -rf "$new/root"
	mv "$new" "$system"
}

# prepare_disks sets system, and makes whatever the cache lacks.
prepare_disks() {
	local programs
	programs=$("$env_dir/engine-programs.sh")
	system=$vm_dir/system-$({ echo "$packages" && "$programs/usr/sbin/dockerd" --version; } | digest)
	[[ -d $system ]] || make_system "$system" "$programs"
	[[ -f $vm_dir/data.img ]] || mke2fs -q -t ext4 "$vm_dir/data.img" 16G >/dev/null
	# At each boot, so that a changed script needs no new disk.
	debugfs -w -f - "$system/root.img" >/dev/null 2>&1 <<-END
		rm vm-init.sh
		write "$env_dir/vm-init.sh" vm-init.sh
	END
	ln -s "$programs/usr/libexec/docker/cli-plugins" "$run_dir/cli-plugins"
}

# Each program has a session of its own, which keeps a Ctrl-C from reaching it before the guest has stopped.
boot() {
	say "Booting the virtual machine; its log is $log"
	setsid /usr/lib/qemu/virtiofsd --socket-path="$run_dir/share.sock" -o source="$share" -o cache=auto \
		</dev/null >"$vm_dir/virtiofsd.log" 2>&1 &
	helpers+=($!)
	await 30 $! "$vm_dir/virtiofsd.log" test -S "$run_dir/share.sock"

	# The engine's TCP port asks for no password, so it exists only in a closed network namespace.
	: >"$log"
	setsid unshare --net sh -c 'ip link set lo up && exec "$@"' sh \
		qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 2G -nodefaults -display none -no-reboot \
		-object memory-backend-memfd,id=memory,size=2G,share=on -machine q35,memory-backend=memory \
		-kernel "$system/kernel" -initrd "$system/initrd" \
		-append "console=ttyS0 quiet panic=-1 mitigations=off net.ifnames=0 root=/dev/vda rw \
			init=/usr/bin/tini -- /vm-init.sh $share" \
		-drive "file=$system/root.img,format=raw,if=virtio,snapshot=on" \
		-drive "file=$vm_dir/data.img,format=raw,if=virtio,cache=unsafe,discard=unmap" \
		-chardev "socket,id=share,path=$run_dir/share.sock" -device vhost-user-fs-pci,chardev=share,tag=share \
		-netdev user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:2375-:2375 -device virtio-net-pci,netdev=net,romfile= \
		-device virtio-rng-pci -serial chardev:console \
		-chardev "socket,id=console,path=$run_dir/console.sock,server=on,wait=off,logfile=$log,logappend=on" \
		</dev/null >>"$log" 2>&1 &
	qemu=$!
	echo "$qemu" >"$run_dir/dockerd.pid"
	await 300 "$qemu" "$log" grep -q 'API listen on' "$log"

	# -t keeps a connection open for a command's output after its input has ended.
	setsid nsenter --target "$qemu" --net socat -t 600 \
		"UNIX-LISTEN:$run_dir/docker.sock,fork,mode=660" TCP:127.0.0.1:2375,nodelay </dev/null >>"$log" 2>&1 &
	helpers+=($!)
	await 60 $! "$log" engine_answers
}

stop() {
	local pid deadline=$((SECONDS + 60))
	if [[ -n $qemu ]]; then
		say "Stopping the virtual machine"
		echo stop | socat -t 1 - "UNIX-CONNECT:$run_dir/console.sock" >/dev/null 2>&1
		while kill -0 "$qemu" 2>/dev/null && ((SECONDS < deadline)); do sleep 0.2; done
		kill "$qemu" 2>/dev/null
	fi
	for pid in "${helpers[@]}"; do kill -- "-$pid" 2>/dev/null || true; done
	wait
	rm -rf "$run_dir" "$folders"
}

[[ $# != 0 ]] || die "usage: $0 COMMAND..."
if ! is_debian_root || [[ $(uname -m) != x86_64 ]]; then die "the virtual machine needs root on Debian, on x86-64"; fi
need_package qemu-system-x86_64:qemu-system-x86 socat:socat mmdebstrap:mmdebstrap mke2fs:e2fsprogs ip:iproute2 \
	docker:docker.io
# Each is a package of its own since Debian 13.
need_package /usr/lib/qemu/virtiofsd:virtiofsd docker:docker-cli
claim_engine
mkdir -p "$vm_dir"

qemu='' helpers=()
# A short path, since tests make sockets below it.
folders=$(mktemp -d /tmp/vm.XXXX)
at_exit stop
share=$folders/in
mkdir -m 1777 "$share" "$folders/out"
chmod 755 "$folders"

prepare_disks
boot

# An image loads slowly under emulation, and a workspace needs only git, bash and curl.
export DOCKER_HOST=$engine_host
base=$("$env_dir/stand-ins.sh" base)
SANDBOX_NODE_IMAGE=${base#*=} E2E_IMAGES=node \
	"$env_dir/with-engine.sh" env TMPDIR="$share" E2E_UNSHARED="$folders/out" "$@"
