#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

conda_create "$PWD/node" --relocate-prefix /opt/node nodejs=22
rm -rf node/include
