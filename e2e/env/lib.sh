# shellcheck shell=bash
# Locations and helpers for the scripts in this folder.

env_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache_dir=${XDG_CACHE_HOME:-$HOME/.cache}/docker-sandbox-dev
# Not under the cache, since tests run these programs as other users.
programs_dir=/var/cache/docker-sandbox-dev
# Not under the cache: socket paths are short, and tests reach this one as other users.
# E2E_ENGINE names a further throwaway engine, with a socket and data of its own.
run_dir=/run/docker-sandbox-dev${E2E_ENGINE:+-$E2E_ENGINE}
engine_host=unix://$run_dir/docker.sock
export env_dir cache_dir programs_dir engine_host

say() { echo "$*" >&2; }

die() {
	say "error: $*"
	exit 1
}

has() { command -v "$1" >/dev/null; }

is_debian_root() { [[ $EUID == 0 && -f /etc/debian_version ]]; }

# need_package COMMAND:PACKAGE... installs the Debian package of each missing command.
need_package() {
	local pair missing=()
	for pair in "$@"; do
		has "${pair%%:*}" || missing+=("${pair#*:}")
	done
	[[ ${#missing[@]} != 0 ]] || return 0
	is_debian_root || die "install ${missing[*]} and try again"
	say "Installing ${missing[*]}"
	apt-get update -qq >&2
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_create PREFIX ARGS... installs conda-forge packages in a new folder.
conda_create() {
	local prefix=$1
	shift
	has micromamba || die "micromamba is needed to get $* from conda-forge; install it and try again"
	micromamba create --quiet --yes --root-prefix "$cache_dir/conda" --prefix "$prefix" \
		--override-channels --channel conda-forge "$@" >&2
}

# debian_root TAR OPTION... makes a root file system with mmdebstrap.
debian_root() {
	# A mirror's index may be older than apt accepts; signatures are still checked.
	mmdebstrap --quiet --aptopt='Acquire::Check-Valid-Until "false"' --aptopt='Acquire::Check-Date "false"' \
		--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' "${@:2}" bookworm "$1"
}

# Prints the pid of the throwaway engine, or fails when it is not running.
engine_pid() {
	local pid
	pid=$(cat "$run_dir/dockerd.pid" 2>/dev/null) &&
		grep -qaF -- "$engine_host" "/proc/$pid/cmdline" 2>/dev/null &&
		echo "$pid"
}
