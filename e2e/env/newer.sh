#!/usr/bin/env bash
# newer.sh COMMAND... runs a command with Debian 13's engine and conda-forge's git first on
# the PATH. That engine is a second throwaway one, with data and stand-ins of its own.
set -euo pipefail
export E2E_ENGINE=trixie
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

engine=$cache_dir/tools/docker-trixie
# Not under the cache, since tests run it as other users.
git=/var/cache/docker-sandbox-dev/git-2.56
is_debian_root || die "the newer engine needs root on Debian"
if [[ ! -x $engine/usr/sbin/dockerd ]]; then
	need_package dockerd:docker.io
	work=$(mktemp -d)
	mkdir -p "$work/lists/partial" "$cache_dir/tools"
	# shellcheck disable=SC2016 # apt fills this in
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$work/sources.list"
	private=(-qq -o "Dir::Etc::sourcelist=$work/sources.list" -o Dir::Etc::sourceparts=- -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work"
		-o APT::Sandbox::User=root -o Acquire::Check-Valid-Until=false)
	apt-get "${private[@]}" update
	(cd "$work" && apt-get "${private[@]}" download docker.io/trixie && dpkg -x docker.io_*.deb "$engine")
	rm -rf "$work"
fi
[[ -x $git/bin/git ]] || conda_create "$git" git=2.56

# Only git itself, as its folder also has a curl and a perl.
mkdir -p "$git/only" && ln -sf ../bin/git "$git/only/git"
export PATH=$engine/usr/sbin:$engine/usr/bin:$git/only:$PATH DOCKER_HOST=$engine_host
say "$(dockerd --version); $(git --version)"
"$@"
