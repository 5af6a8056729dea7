#!/usr/bin/env bash
# released.sh REVISION prints the path of the plugin as it was at that tag or commit, building it once.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

[[ $# == 1 ]] || die "usage: $0 REVISION"
root=$env_dir/../..
commit=$(git -C "$root" rev-parse --quiet --verify "$1^{commit}") ||
	die "this clone lacks the release $1; run 'git fetch --unshallow --tags' and try again"
plugin=$cache_dir/releases/$commit/docker-sandbox
if [[ ! -x $plugin ]]; then
	say "Building the release $1"
	mkdir -p "$(dirname "$plugin")"
	work=$(mktemp -d "$plugin.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	git -C "$root" archive "$commit" | tar -x -C "$work"
	go build -C "$work" -buildvcs=false -o built \
		-ldflags "-s -w -X $(go list -C "$work" -m)/pkg/internal/about.Version=$1" ./cmd/docker-sandbox
	mv "$work/built" "$plugin"
fi
echo "$plugin"
