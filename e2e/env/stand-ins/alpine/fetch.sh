#!/usr/bin/env bash
# BusyBox alone, and the files of each package that our Dockerfiles add with apk.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

need_package mmdebstrap:mmdebstrap
# shellcheck disable=SC2016 # mmdebstrap sets the variable
debian_root root.tar --variant=extract --include=busybox --aptopt='APT::Sandbox::User "root"' \
	--extract-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get download -qq \
		bash git libgcc-s1 libpcre2-8-0 libstdc++6 libtinfo6 ripgrep zlib1g'

# package NAME DEBIAN_PACKAGE...
package() {
	local deb
	mkdir -p "packages/$1"
	for deb in "${@:2}"; do dpkg -x "$deb"_*.deb "packages/$1"; done
}
package bash bash libtinfo6
package git git libpcre2-8-0 zlib1g
package libgcc libgcc-s1
package libstdc++ libstdc++6
package ripgrep ripgrep libpcre2-8-0
