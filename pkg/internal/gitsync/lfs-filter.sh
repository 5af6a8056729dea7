#!/bin/sh
# A Git LFS filter for images without git-lfs. It uses the same object folder,
# and never the network.
set -eu
store=$(dirname "$0")/lfs
mkdir -p "$store/tmp"
content=$(mktemp "$store/tmp/XXXXXX")
trap 'rm -f "$content"' EXIT
cat >"$content"
size=$(($(wc -c <"$content")))

object() { echo "$store/objects/$(echo "$1" | cut -c1-2)/$(echo "$1" | cut -c3-4)/$1"; }

pointed=''
if [ "$size" -lt 1024 ] && head -n 1 "$content" | grep -q '^version https://git-lfs'; then
	pointed=$(sed -n 's/^oid sha256:\([0-9a-f]\{64\}\)$/\1/p' "$content")
fi

if [ "$1" = smudge ] && [ -n "$pointed" ] && [ -f "$(object "$pointed")" ]; then
	cat "$(object "$pointed")"
elif [ "$1" = clean ] && [ -z "$pointed" ] && [ "$size" -gt 0 ]; then
	oid=$(sha256sum <"$content" | cut -c1-64)
	mkdir -p "$(dirname "$(object "$oid")")"
	mv -f "$content" "$(object "$oid")"
	printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %s\n' "$oid" "$size"
else
	cat "$content"
fi
