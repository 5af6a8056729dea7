#!/bin/sh
# Installs the packages in packages.txt with the image's package manager. The plugin reads the exit code:
# 98 means that there is none, 99 that its lists could not be fetched, and 100 + N that package N, from 0, failed.
set -euf
# shellcheck disable=SC2046 # one name a line, and none with a space
set -- $(cat /opt/sandbox-packages/packages.txt)

manager=$(command -v apt-get || command -v apk || command -v dnf || command -v microdnf || command -v yum) || exit 98
has_lists=true
case ${manager##*/} in
apt-get)
	export DEBIAN_FRONTEND=noninteractive
	# One source may fail while the others have what is needed.
	apt-get update -o APT::Update::Error-Mode=any || has_lists=false
	# apt would take an unknown name for a pattern, and one that ends in a hyphen for a removal.
	add() { apt-get install -y --no-install-recommends --no-remove -o APT::Cmd::Pattern-Only=true "$@"; }
	tidy() { find /var/lib/apt/lists -type f -delete; }
	;;
apk)
	add() { apk add --no-cache "$@"; }
	tidy() { :; }
	;;
*)
	"$manager" makecache || has_lists=false
	# yum would pass over an unknown name among others.
	add() { for name; do "$manager" install -y "$name" || return; done; }
	tidy() { "$manager" clean all; }
	;;
esac

if ! add "$@"; then
	"$has_lists" || exit 99
	code=100
	for package; do
		add "$package" || exit $((code > 255 ? 1 : code))
		code=$((code + 1))
	done
fi
tidy

# Chromium's own sandbox needs privileges that the workspace lacks. The container takes its place.
# shellcheck disable=SC2016 # Chromium's launcher expands it
flags='export CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-sandbox"'
if [ -d /etc/chromium.d ]; then echo "$flags" >/etc/chromium.d/sandbox; fi
if [ -f /etc/chromium/chromium.conf ]; then echo "$flags" >>/etc/chromium/chromium.conf; fi
