#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

conda_create "$PWD/postgres" --relocate-prefix /opt/postgres postgresql=17
rm -rf postgres/include
