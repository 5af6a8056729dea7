#!/usr/bin/env bash
# tool.sh NAME VERSION prints the path of that program, from conda-forge, fetching it once.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

[[ $# == 2 ]] || die "usage: $0 NAME VERSION"
prefix=$cache_dir/tools/$1-$2
if [[ ! -x $prefix/bin/$1 ]]; then
	rm -rf "$prefix"
	conda_create "$prefix" --no-deps "$1=$2"
fi
echo "$prefix/bin/$1"
