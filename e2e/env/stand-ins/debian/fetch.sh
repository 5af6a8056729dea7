#!/usr/bin/env bash
# A bare Debian, with the packages that the default workspace, a user's image, the gateway and the worker image install.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

offline_debian_root root.tar ca-certificates curl git git-lfs less libnginx-mod-stream nginx procps socat squid
