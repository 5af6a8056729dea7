#!/usr/bin/env bash
# need.sh COMMAND:PACKAGE... installs the Debian package of each missing command, or says what is missing.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

need_package "$@"
