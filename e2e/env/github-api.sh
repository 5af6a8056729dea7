#!/usr/bin/env bash
# github-api.sh [graphql] prints the path of GitHub's OpenAPI description, or of its GraphQL schema.
# It fetches each from npm once.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

package=openapi version=24.0.0 file=generated/api.github.com.json
if [[ ${1:-} == graphql ]]; then package=graphql-schema version=16.0.0 file=schema.graphql; fi
description=$cache_dir/github-api-$version.${file##*.}
if [[ ! -f $description ]]; then
	need_package npm:npm
	mkdir -p "$cache_dir"
	work=$(mktemp -d "$cache_dir/github-api.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	(cd "$work" && npm pack --silent "@octokit/$package@$version" >/dev/null)
	tar -xzf "$work"/*.tgz -C "$work" "package/$file"
	mv "$work/package/$file" "$description"
fi
echo "$description"
