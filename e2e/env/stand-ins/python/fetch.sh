#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

conda_create "$PWD/python" --relocate-prefix /opt/python python=3.13 pip
rm -rf python/include python/share/{doc,man,terminfo} python/lib/terminfo
