#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

conda_create "$PWD/gradle" --relocate-prefix /opt/gradle --no-deps gradle=9 openjdk=21 libgcc libstdcxx libzlib
rm -rf gradle/lib/jvm/jmods gradle/lib/jvm/lib/src.zip
