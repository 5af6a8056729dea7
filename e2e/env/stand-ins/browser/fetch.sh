#!/usr/bin/env bash
# A bare Debian in which apt can install a browser, for the tests of workspace.packages.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

offline_debian_root root.tar ca-certificates chromium curl git jq less procps
