#!/usr/bin/env bash
# Prints a folder that holds Debian 14's dockerd, containerd and buildx, fetching them once.
# They are unpacked and not installed, so the machine's packages stay as they are.
# That release's runc is left out, since it needs a newer libc than Debian 12 has.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

release=forky
programs=$programs_dir/docker-$release

if [[ ! -d $programs ]]; then
	say "Fetching the engine and buildx of Debian $release"
	mkdir -p "$programs_dir"
	work=$(mktemp -d "$programs_dir/fetch.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	cd "$work"

	apt-get update -qq >&2
	# shellcheck disable=SC2016 # apt fills this in
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" >sources.list
	mkdir -p lists/partial
	apt=(apt-get -qq -o "Dir::Etc::sourcelist=$work/sources.list" -o Dir::Etc::sourceparts=-
		-o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work"
		-o APT::Sandbox::User=root -o Acquire::Check-Valid-Until=false)
	"${apt[@]}" update >&2
	"${apt[@]}" download {docker.io,containerd,docker-buildx}/"$release" >&2
	for package in *.deb; do dpkg --extract "$package" root; done

	# A later build may need a newer libc too.
	root/usr/sbin/dockerd --version >/dev/null
	root/usr/bin/containerd --version >/dev/null
	root/usr/libexec/docker/cli-plugins/docker-buildx version >/dev/null
	mv --no-target-directory root "$programs"
fi
echo "$programs"
