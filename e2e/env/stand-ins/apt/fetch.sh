#!/usr/bin/env bash
# A bare Debian, with the packages that the languages' Dockerfiles install. They are too large for the debian stand-in.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

offline_debian_root root.tar build-essential ca-certificates curl git leiningen less libatomic1 procps unzip \
	libgmp-dev libicu-dev libjpeg-dev libpng-dev libpq-dev libzip-dev
