#!/usr/bin/env bash
# Prints the path of a git that has reftables: the installed one, or else conda-forge's, fetching it once.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

IFS=' .' read -r _ _ major minor _ < <(git version)
if ((major > 2 || minor >= 47)); then
	command -v git
	exit
fi
prefix=$cache_dir/tools/git-2.56
if [[ ! -x $prefix/bin/git ]]; then
	rm -rf "$prefix"
	conda_create "$prefix" git=2.56
fi
echo "$prefix/bin/git"
