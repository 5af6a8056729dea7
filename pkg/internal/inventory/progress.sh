#!/bin/sh
# progress.sh GIT_DIR WORK_TREE BASE... prints how HEAD and the files stand to those of the bases that exist.
# It takes no lock and writes nothing. Each value ends with a NUL: HEAD, the last commit in common,
# the commits since then, "dirty" or nothing, and then each file that has changed since then.
set -eu
export GIT_DIR="$1" GIT_WORK_TREE="$2" GIT_OPTIONAL_LOCKS=0 GIT_NO_LAZY_FETCH=1
cd "$2"
shift 2
git() { command git -c core.fsmonitor=false -c core.untrackedCache=false "$@"; }

bases=$(git rev-list --no-walk --ignore-missing "$@" --)
head=$(git rev-parse --verify HEAD)
# shellcheck disable=SC2086 # a list of ids
fork=$(git merge-base "$head" $bases 2>/dev/null) || fork=$head
# shellcheck disable=SC2086
ahead=$(git rev-list --count "$head" --not "$fork" $bases)
edits=$(git status --porcelain --untracked-files=normal --ignore-submodules=dirty)
printf '%s\0' "$head" "$fork" "$ahead" "${edits:+dirty}"
git diff-tree -r -z --name-only "$fork" "$head"
if [ -n "$edits" ]; then
	git diff-index -z --name-only --cached "$head"
	git ls-files -z --modified --others --exclude-standard
fi
