#!/usr/bin/env bash
# Prints the path of a buildx plugin for the tests: the user's, or else conda-forge's.
set -euo pipefail

installed=$(docker info --format '{{range .ClientInfo.Plugins}}{{if eq .Name "buildx"}}{{.Path}}{{end}}{{end}}' 2>/dev/null || true)
if [[ -x $installed ]]; then
	echo "$installed"
else
	"$(dirname "$0")/tool.sh" docker-buildx 0.34.1
fi
