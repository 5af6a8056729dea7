#!/usr/bin/env bash
# A bare Debian, with the packages that the default workspace, a user's image and the gateway install.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

offline_debian_root root.tar ca-certificates curl git less libnginx-mod-stream nginx procps socat squid
