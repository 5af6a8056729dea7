#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

conda_create "$PWD/moto" --relocate-prefix /opt/moto moto=5.1 python=3.12
rm -rf moto/include
