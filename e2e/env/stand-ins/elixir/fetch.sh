#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

conda_create "$PWD/elixir" --relocate-prefix /opt/elixir elixir=1.19
rm -rf elixir/include
