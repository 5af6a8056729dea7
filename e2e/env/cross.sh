#!/usr/bin/env bash
# cross.sh LDFLAGS OS/ARCH... builds the plugin into bin/OS/ARCH/, without cgo.
# A copy of go.mod swaps out the one dependency that needs cgo; see fsevents/.
set -euo pipefail
ldflags=$1
shift
mkdir -p bin
cp go.mod bin/cross.mod
cp go.sum bin/cross.sum
go mod edit -replace github.com/fsnotify/fsevents=./e2e/env/fsevents bin/cross.mod
for platform in "$@"; do
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
		go build -modfile bin/cross.mod -ldflags "$ldflags" -o "bin/$platform/" ./cmd/docker-sandbox
done
