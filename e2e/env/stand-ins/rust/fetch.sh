#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

conda_create "$PWD/rust" --relocate-prefix /opt/rust rust
rm -rf rust/share/doc
