#!/usr/bin/env bash
# demo.sh PLUGIN runs two branches of examples/clojure side by side, has an agent take
# one of them to a pull request, and removes both. The agent is a script, so it needs no key.
# The plugin is installed in a private Docker configuration.
set -euo pipefail
# shellcheck source=e2e/env/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=e2e/env/demo-forge.sh
source "$env_dir/demo-forge.sh"

step() {
	local word line=''
	for word in "$@"; do
		if [[ $word == *' '* ]]; then word="'$word'"; fi
		line+=" $word"
	done
	printf '\n$%s\n' "$line"
	"$@"
}

# evaluate BRANCH CODE speaks nREPL from the host, as an editor would.
evaluate() {
	local port reply='' chunk
	port=$(<".worktrees/$1/.nrepl-port")
	printf '\nnREPL at 127.0.0.1:%s> %s\n' "$port" "$2"
	exec 3<>"/dev/tcp/127.0.0.1/$port"
	printf 'd4:code%d:%s2:op4:evale' "${#2}" "$2" >&3
	while [[ $reply != *4:done ]] && IFS= read -r -t 60 -de chunk <&3; do reply+=${chunk}e; done
	exec 3>&-
	[[ $reply =~ 5:value([0-9]+):(.*) ]] || die "nREPL answered $reply"
	echo "${BASH_REMATCH[2]:0:${BASH_REMATCH[1]}}"
}

finish() {
	local branch
	for branch in feature/login feature/search; do
		if [[ -d $work/example/.worktrees/$branch ]]; then step docker sandbox clean "$branch" --worktree || true; fi
	done
	stop_forge
	rm -rf "$work"
}

work=$(mktemp -d)
trap finish EXIT
export DOCKER_CONFIG=$work/docker DOCKER_SANDBOX_HOME=$work/state
"${1:?usage: demo.sh PLUGIN}" install

cp -R "$env_dir/../../examples/clojure" "$work/example"
cd "$work/example"
git init --quiet --initial-branch main
git config user.name Demo
git config user.email demo@example.com
git config commit.gpgSign false
cat >sandbox.yaml <<'END'
agent:
  command:
    - sh
    - -ec
    - |
      echo 'Log in at /login.' >LOGIN.md
      git add LOGIN.md
      git commit --message 'Say how to log in'
      echo '<promise>COMPLETE</promise>'
END
start_forge "$work/forge"
git add .
git commit --quiet --message 'Add the example'
git push --quiet --set-upstream origin main

step docker sandbox start feature/login -d -y
evaluate feature/login '(go)'
step docker sandbox logs feature/login repl --no-follow
step docker sandbox start feature/search -d -y
evaluate feature/search '(go)'
step docker sandbox exec feature/login --service postgres -- psql -c 'create table users (name text)'
for branch in feature/login feature/search; do
	step docker sandbox exec "$branch" --service postgres -- psql -c 'select count(*) as tables from pg_stat_user_tables'
done
step docker sandbox list
step docker sandbox run feature/login --prompt 'Say how to log in' --verify 'test -s LOGIN.md' --publish
step git log --oneline --decorate feature/login
