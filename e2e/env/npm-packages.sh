#!/usr/bin/env bash
# Prints the path of a folder with a package.json, its lock file and, in cache/, npm's downloads for them.
# They are those of a web app as create-react-app made it, and are fetched once.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

packages=(react-scripts@5.0.1 react@18.3.1 react-dom@18.3.1 typescript@4.9.5)
folder=$cache_dir/npm-packages-$(digest <<<"${packages[*]}")
if [[ ! -d $folder ]]; then
	need_package npm:npm
	mkdir -p "$cache_dir"
	work=$(mktemp -d "$cache_dir/npm-packages.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	echo '{"name": "app", "private": true, "scripts": {"test": "node --test"}}' >"$work/package.json"
	# With each package's address in the lock file, npm needs nothing else of a registry.
	(cd "$work" && npm install --silent --save-exact --ignore-scripts --no-audit --no-fund --cache cache \
		--omit-lockfile-registry-resolved=false "${packages[@]}" >&2)
	rm -rf "$work/node_modules"
	mv "$work" "$folder"
fi
echo "$folder"
