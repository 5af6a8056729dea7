#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

conda_create "$PWD/redis" --relocate-prefix /opt/redis redis-server=8
rm -rf redis/include
