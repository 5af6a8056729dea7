#!/usr/bin/env bash
# newer.sh COMMAND... runs a command with conda-forge's git first on the PATH.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

git=$programs_dir/git-2.56
is_debian_root || die "the newer git needs root on Debian"
[[ -x $git/bin/git ]] || conda_create "$git" git=2.56

# Only git itself, as its folder also has a curl and a perl.
mkdir -p "$git/only" && ln -sf ../bin/git "$git/only/git"
export PATH=$git/only:$PATH
say "Using $(git --version)"
"$@"
