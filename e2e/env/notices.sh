#!/usr/bin/env bash
# Writes bin/NOTICES: the licences and notices of the modules that a released binary links in.
set -euo pipefail
shopt -s nullglob
mkdir -p bin
for system in linux darwin windows; do
	GOOS=$system CGO_ENABLED=0 go list -modfile bin/cross.mod -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/docker-sandbox
done | sort -u | while read -r module dir; do
	for file in "$dir"/{LICEN[CS]E,[Ll]icense,COPYING,NOTICE}*; do
		printf '==== %s: %s\n\n%s\n\n' "$module" "${file##*/}" "$(cat "$file")"
	done
done >bin/NOTICES
