#!/usr/bin/env bash
# cross.sh [OS/ARCH...] builds the plugin into bin/OS/ARCH/, without cgo.
# bin/cross.mod, which releases use too, swaps out the one dependency that needs cgo; see fsevents/.
set -euo pipefail
mkdir -p bin
cp go.mod bin/cross.mod
cp go.sum bin/cross.sum
go mod edit -replace github.com/fsnotify/fsevents=./e2e/env/fsevents bin/cross.mod
for platform in "$@"; do
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
		go build -modfile bin/cross.mod -trimpath -o "bin/$platform/" \
		-ldflags "-s -w -X github.com/docker-sandbox/docker-sandbox/pkg/internal/about.Version=${VERSION:-}" ./cmd/docker-sandbox
done
