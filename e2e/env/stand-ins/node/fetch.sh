#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "${env_dir:?}/lib.sh"

conda_create "$PWD/node" --relocate-prefix /opt/node nodejs=22
rm -rf node/include

# The agents' layers install these with no network. The versions are those in pkg/internal/agent.
export PATH=$PWD/node/bin:$PATH
npm install --global --prefix "$PWD/installed" --cache "$PWD/npm-cache" --ignore-scripts --no-audit --no-fund \
	@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
rm -rf installed npm-cache/_logs
# The cache is keyed by address.
printf 'offline=true\nregistry=%s\n' "$(npm config get registry)" >npmrc
