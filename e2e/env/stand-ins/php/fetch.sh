#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

conda_create "$PWD/php" --relocate-prefix /opt/php php=8 unzip
rm -rf php/include
