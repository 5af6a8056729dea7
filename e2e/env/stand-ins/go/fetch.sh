#!/usr/bin/env bash
set -euo pipefail

# The toolchain that builds the plugin, without its own tests and the compiler's source.
mkdir go
tar --create --dereference --directory "$(go env GOROOT)" --exclude=testdata --exclude='*_test.go' --exclude=src/cmd \
	VERSION go.env bin lib pkg src | tar --extract --directory go
