#!/usr/bin/env bash
# Prints the path of GitHub's OpenAPI description, from npm, fetching it once.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

version=24.0.0
description=$cache_dir/github-api-$version.json
if [[ ! -f $description ]]; then
	need_package npm:npm
	mkdir -p "$cache_dir"
	work=$(mktemp -d "$cache_dir/github-api.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	(cd "$work" && npm pack --silent "@octokit/openapi@$version" >/dev/null)
	tar -xzf "$work"/*.tgz -C "$work" package/generated/api.github.com.json
	mv "$work/package/generated/api.github.com.json" "$description"
fi
echo "$description"
