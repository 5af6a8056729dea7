#!/bin/sh
# apk add --no-cache PACKAGE... installs from a folder.
set -eu
[ "$1 $2" = "add --no-cache" ]
shift 2
for package in "$@"; do cp -af "/packages/$package/." /; done
