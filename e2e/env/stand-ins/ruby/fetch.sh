#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

conda_create "$PWD/ruby" --relocate-prefix /opt/ruby ruby=3.4
rm -rf ruby/include ruby/share/{doc,man,ri,terminfo} ruby/lib/terminfo
