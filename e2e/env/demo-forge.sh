# shellcheck shell=bash
# Gives the demo's repository a remote: a real Gitea on loopback if E2E_GITEA names that program.

# start_forge DIR adds the remote "origin", with its files in DIR.
start_forge() {
	local dir=$1 port=$((30000 + RANDOM % 2000))
	mkdir -p "$dir"
	if [[ ! -x ${E2E_GITEA:-} ]]; then
		say "No Gitea could be fetched, so the remote is a plain repository and the demo ends with a push, not a pull request."
		git init --quiet --bare --initial-branch main "$dir/example.git"
		git remote add origin "$dir/example.git"
		return
	fi
	cat >"$dir/app.ini" <<-END
		I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
		[server]
		HTTP_ADDR = 127.0.0.1
		HTTP_PORT = $port
		ROOT_URL = http://127.0.0.1:$port/
		DISABLE_SSH = true
		OFFLINE_MODE = true
		[database]
		DB_TYPE = sqlite3
		[security]
		INSTALL_LOCK = true
		[repository]
		ENABLE_PUSH_CREATE_USER = true
		[cron.update_checker]
		ENABLED = false
	END
	local gitea=(env -i PATH="$PATH" HOME="$dir" USER=gitea "$E2E_GITEA" --config "$dir/app.ini" --work-path "$dir")
	"${gitea[@]}" migrate >"$dir/log" 2>&1
	"${gitea[@]}" admin user create --username demo --random-password --email demo@example.com --must-change-password=false >>"$dir/log" 2>&1
	GITEA_TOKEN=$("${gitea[@]}" admin user generate-access-token --username demo --scopes all --raw | tail -n 1)
	export GITEA_TOKEN
	"${gitea[@]}" web >>"$dir/log" 2>&1 &
	forge_pid=$!
	local deadline=$((SECONDS + 60))
	until (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do
		((SECONDS < deadline)) || die "Gitea did not start: $(tail -n 5 "$dir/log")"
		sleep 0.2
	done
	git config credential.helper '' # so that no keychain stores this token
	git remote add origin "http://demo:$GITEA_TOKEN@127.0.0.1:$port/demo/example.git"
	echo "forge: {type: gitea, url: 'http://127.0.0.1:$port'}" >>sandbox.yaml
}

stop_forge() {
	[[ -n ${forge_pid:-} ]] || return 0
	kill "$forge_pid"
	wait "$forge_pid" || true
}
