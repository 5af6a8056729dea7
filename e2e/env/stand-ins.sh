#!/usr/bin/env bash
# stand-ins.sh NAME... makes the named stand-in images on the current engine, unless it has
# them, and prints the VARIABLE=VALUE lines that make the templates use them.
#
# A recipe is a folder of stand-ins/: a Dockerfile that needs no network, an optional fetch.sh
# that downloads packages into the build context, and optional extra `variables`. The tag is a
# hash of the recipe, so a changed recipe is made again. The name `base` stands for the image that most recipes
# start from: Debian with git and curl.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

recipes=$env_dir/stand-ins
base_packages=ca-certificates,curl,git,procps

exists() { docker image inspect "$1" >/dev/null 2>&1; }

make_base() {
	is_debian_root || die "the images cannot be pulled, and making stand-ins for them needs root on Debian"
	need_package mmdebstrap:mmdebstrap
	say "Making the stand-ins' Debian base"
	debian_root "$work/base.tar" --variant=essential --include="$base_packages"
	docker import --change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
		"$work/base.tar" "$base" >/dev/null
}

make_image() {
	local name=$1 image=$2 context=$work/$1
	exists "$base" || make_base
	say "Making the stand-in $image"
	cp -R "$recipes/$name" "$context"
	if [[ -f $context/fetch.sh ]]; then (cd "$context" && bash fetch.sh >&2); fi
	DOCKER_BUILDKIT=0 docker build --force-rm --build-arg "BASE=$base" --tag "$image" "$context" >"$work/log" 2>&1 || {
		cat "$work/log" >&2
		die "cannot make the stand-in for $name"
	}
	rm -rf "$context"
}

# Beside the package cache, so that packages are linked and not copied.
mkdir -p "$cache_dir"
work=$(mktemp -d "$cache_dir/build.XXXXXX")
trap 'rm -rf "$work"' EXIT
base=docker-sandbox-stand-in/base:$(echo "$base_packages" | digest)

for name in "$@"; do
	if [[ $name == base ]]; then
		image=$base
		exists "$image" || make_base
	else
		image=docker-sandbox-stand-in/$name:$(cat - "$recipes/$name"/* <<<"$base" | digest)
		exists "$image" || make_image "$name" "$image"
	fi
	echo "SANDBOX_$(tr '[:lower:]' '[:upper:]' <<<"$name")_IMAGE=$image"
	if [[ -f $recipes/$name/variables ]]; then grep -v '^#' "$recipes/$name/variables"; fi
done
