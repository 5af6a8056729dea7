#!/usr/bin/env bash
# A bare Debian whose apt installs from a folder, so that our Dockerfiles' apt-get steps run with no network.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

need_package mmdebstrap:mmdebstrap apt-ftparchive:apt-utils
# shellcheck disable=SC2016 # mmdebstrap gives each hook the new root as $1
debian_root root.tar --variant=apt \
	--customize-hook='mkdir -p "$1/packages/partial"' \
	--customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install -qq --download-only --no-install-recommends \
		-o Dir::Cache::archives="$1/packages" ca-certificates git libnginx-mod-stream nginx squid' \
	--customize-hook='cd "$1/packages" && for deb in *%*; do mv "$deb" "$(echo "$deb" | tr % _)"; done && apt-ftparchive packages . >Packages' \
	--customize-hook='rm -f "$1"/etc/apt/sources.list.d/* && echo "deb [trusted=yes] file:/packages ./" >"$1/etc/apt/sources.list"'
