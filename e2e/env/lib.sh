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

digest() { git hash-object --stdin | cut -c1-12; }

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

# offline_debian_root TAR PACKAGE... makes a bare Debian whose apt installs those packages from a folder,
# so that the apt-get steps of our Dockerfiles run with no network.
offline_debian_root() {
	need_package mmdebstrap:mmdebstrap apt-ftparchive:apt-utils
	# shellcheck disable=SC2016 # mmdebstrap gives each hook the new root as $1
	debian_root "$1" --variant=apt \
		--customize-hook='mkdir -p "$1/packages/partial"' \
		--customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install -qq --download-only \
			--no-install-recommends -o Dir::Cache::archives="$1/packages" '"${*:2}" \
		--customize-hook='cd "$1/packages" && for deb in *%*; do mv "$deb" "$(echo "$deb" | tr % _)"; done' \
		--customize-hook='cd "$1/packages" && apt-ftparchive packages . >Packages' \
		--customize-hook='rm -f "$1"/etc/apt/sources.list.d/*' \
		--customize-hook='echo "deb [trusted=yes] file:/packages ./" >"$1/etc/apt/sources.list"'
}

# Prints the pid of the throwaway engine, or fails when it is not running.
engine_pid() {
	local pid
	pid=$(cat "$run_dir/dockerd.pid" 2>/dev/null) &&
		grep -qaF -- "$run_dir/" "/proc/$pid/cmdline" 2>/dev/null &&
		echo "$pid"
}

engine_answers() { docker --host "$engine_host" version >/dev/null 2>&1; }

# claim_engine empties run_dir, and holds a lock on it until this script and its children have ended.
claim_engine() {
	exec 8>"$run_dir.lock"
	flock --nonblock 8 || die "another command is using the $E2E_ENGINE engine; wait for it and try again"
	rm -rf "$run_dir"
	mkdir -p "$run_dir" "$cache_dir"
}

# await SECONDS PID LOG COMMAND... waits until the command succeeds. It fails, with the end of
# the log, when the process has ended or the time is up.
await() {
	local deadline=$((SECONDS + $1)) pid=$2 log=$3
	until "${@:4}"; do
		if ! kill -0 "$pid" 2>/dev/null || ((SECONDS > deadline)); then
			kill "$pid" 2>/dev/null || true
			tail -n 20 "$log" >&2
			die "the engine did not start; its log is $log"
		fi
		sleep 0.2
	done
}

# at_exit FUNCTION runs the function to its end when the script exits, even if nobody reads the output any more.
at_exit() {
	# shellcheck disable=SC2064
	trap "trap '' PIPE; set +e; $1" EXIT
}
