#!/bin/sh
# Stops a push while a changed file has no scenario, or one that was not updated with it.
# Install: cp pre-push.sh "$(git rev-parse --git-path hooks)/pre-push"
set -eu

# check reads the checkout, so it says nothing about a push of tags or of other branches.
current=$(git symbolic-ref --quiet HEAD) || exit 0
case $current in
refs/heads/main | refs/heads/master) exit 0 ;; # check refuses the base branch; add yours
esac

while read -r ref _; do
	if [ "$ref" = "$current" ] || [ "$ref" = HEAD ]; then
		exec docker sandbox check --no-run --fail-on stale,unmapped </dev/null
	fi
done
