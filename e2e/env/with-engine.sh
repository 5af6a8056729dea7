#!/usr/bin/env bash
# with-engine.sh COMMAND... runs a command with DOCKER_HOST naming an engine that has the
# templates' images or stand-ins for them. The engine is the user's when one answers, and
# otherwise the throwaway one, which is stopped again unless it was already up.
# E2E_IMAGES, such as "node redis", limits the images to those named. E2E_LONG adds those that only the long tests use.
# E2E_UPSTREAM makes it an error to need a stand-in.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"

[[ $# != 0 ]] || die "usage: $0 COMMAND..."

# Prints "NAME IMAGE" for the default of each SANDBOX_NAME_IMAGE.
template_images() {
	local name
	grep -rhoE --include='*.yaml' 'SANDBOX_[A-Z]+_IMAGE:-[^}]+' "$env_dir/../../compose-templates" |
		sed -E 's/SANDBOX_([A-Z]+)_IMAGE:-/\1 /' | sort -u
	# Only tests read the first two. Where images can be pulled, all are the same bare Debian.
	for name in APT BROWSER DEBIAN; do
		sed -n "s/^ARG DEBIAN_IMAGE=/$name /p" "$env_dir/../../compose-templates/gateway/Dockerfile"
	done
	grep -rh --include='*.go' 'muslNodeImage *= "' "$env_dir/../../pkg" | sed 's/.*"\(.*\)"/ALPINE \1/'
}

launcher=(env)
if [[ ${DOCKER_HOST:-} != "$engine_host" ]] && docker version >/dev/null 2>&1; then
	# Tests use a private Docker configuration, which has none of the user's contexts.
	DOCKER_HOST=$(docker context inspect --format '{{.Endpoints.docker.Host}}')
else
	if ! engine_pid >/dev/null; then
		trap '"$env_dir/engine.sh" down' EXIT
		"$env_dir/engine.sh" up
	fi
	DOCKER_HOST=$engine_host
	# Published ports exist only in the engine's network namespace.
	launcher=(nsenter --target "$(engine_pid)" --net)
	if [[ -d $run_dir/cli-plugins ]]; then
		# Tests use a private Docker configuration, so buildx must be in a system folder.
		# A mount namespace puts it there for this command only.
		system_plugins=/usr/local/lib/docker/cli-plugins
		mkdir -p "$system_plugins"
		# shellcheck disable=SC2016
		launcher+=(unshare --mount --propagation slave
			sh -c 'mount --bind "$0" "$1" && shift && exec "$@"' "$run_dir/cli-plugins" "$system_plugins")
	else
		# An engine that a test starts or restarts must be of the same kind.
		export E2E_DOCKERD=system
	fi
	launcher+=(env)
fi
export DOCKER_HOST
unset DOCKER_CONTEXT

long_only='apt browser composer elixir gradle php rust'
missing=()
while read -r name image; do
	variable=SANDBOX_${name}_IMAGE
	name=$(tr '[:upper:]' '[:lower:]' <<<"$name")
	if [[ -n ${!variable:-} || " ${E2E_IMAGES:-$name} " != *" $name "* ]]; then continue; fi
	if [[ -z ${E2E_LONG:-}${E2E_IMAGES:-} && " $long_only " == *" $name "* ]]; then continue; fi
	if [[ $DOCKER_HOST != "$engine_host" ]]; then
		if docker image inspect "$image" >/dev/null 2>&1 || docker pull "$image" >&2; then continue; fi
	fi
	missing+=("$name")
done < <(template_images)

if [[ ${#missing[@]} != 0 ]]; then
	[[ -z ${E2E_UPSTREAM:-} ]] || die "these images cannot be pulled, and E2E_UPSTREAM forbids stand-ins: ${missing[*]}"
	say "Using stand-ins for the images that cannot be pulled: ${missing[*]} (see docs/development.md)"
	variables=$("$env_dir/stand-ins.sh" "${missing[@]}")
	while read -r assignment; do launcher+=("$assignment"); done <<<"$variables"
fi

"${launcher[@]}" "$@"
