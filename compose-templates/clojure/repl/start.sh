#!/bin/bash
# Sets up AWS, then becomes the project's nREPL on port 7888.
set -euo pipefail

link_caches() {
	local name
	for name in m2 gitlibs; do
		mkdir -p "/cache/$name"
		[[ -d $HOME/.$name ]] || ln -s "/cache/$name" "$HOME/.$name"
	done
}

# Neither the JVM nor the Clojure CLI's Maven reads the proxy variables.
use_gateway() {
	local host=sandbox-gateway port=${HTTPS_PROXY##*:} scheme
	JAVA_TOOL_OPTIONS+=" -Dhttp.nonProxyHosts=${NO_PROXY//,/|}"
	# The settings are this sandbox's own, unlike the cache.
	if [[ -L $HOME/.m2 ]]; then rm "$HOME/.m2"; fi
	mkdir -p "$HOME/.m2" /cache/m2/repository
	ln -sfn /cache/m2/repository "$HOME/.m2/repository"
	{
		echo '<settings><proxies>'
		for scheme in http https; do
			JAVA_TOOL_OPTIONS+=" -D$scheme.proxyHost=$host -D$scheme.proxyPort=$port"
			echo "<proxy><id>$scheme</id><protocol>$scheme</protocol><host>$host</host><port>$port</port></proxy>"
		done
		echo '</proxies></settings>'
	} >"$HOME/.m2/settings.xml"
}

# A text match, to save starting a JVM. A false match costs one warning from the CLI.
has_dev_alias() {
	sed 's/;.*//' deps.edn | tr '\n,' '  ' | grep -E ':aliases\b.*[[:space:]{}]:dev[[:space:]]*\{' >/dev/null
}

start_deps() {
	local aliases=$REPL_ALIASES deps="nrepl/nrepl {:mvn/version \"$REPL_NREPL_VERSION\"}"
	local options=(--bind 0.0.0.0 --port 7888)
	if [[ $REPL_CIDER_VERSION != none ]]; then
		deps+=" cider/cider-nrepl {:mvn/version \"$REPL_CIDER_VERSION\"}"
		options+=(--middleware '[cider.nrepl/cider-middleware]')
	fi
	if [[ -f deps.edn ]]; then
		# The CLI's cache would otherwise count as uncommitted work.
		mkdir -p .cpcache
		echo '*' >.cpcache/.gitignore
		if [[ -z $aliases ]] && has_dev_alias; then aliases=:dev; fi
	fi
	echo "Starting nREPL with the Clojure CLI${aliases:+ and $aliases}"
	# The last alias's :main-opts win, so ours goes last.
	exec clojure -Sdeps "{:aliases {:sandbox/nrepl {:extra-deps {$deps} :main-opts [\"/opt/sandbox/nrepl.clj\"]}}}" \
		"-M$aliases:sandbox/nrepl" "${options[@]}"
}

start_lein() {
	local args=(update-in :dependencies conj "[nrepl/nrepl \"$REPL_NREPL_VERSION\"]" --)
	if [[ $REPL_CIDER_VERSION != none ]]; then
		args+=(update-in :plugins conj "[cider/cider-nrepl \"$REPL_CIDER_VERSION\"]" --)
	fi
	if [[ -n $REPL_ALIASES ]]; then
		local profiles=${REPL_ALIASES//:/,+}
		args=(with-profile "${profiles#,}" "${args[@]}")
	fi
	echo "Starting nREPL with Leiningen"
	exec lein "${args[@]}" repl :headless :host 0.0.0.0 :port 7888
}

if [[ -n $REPL_ALIASES ]]; then REPL_ALIASES=:${REPL_ALIASES#:}; fi
# From JDK 20 on, nREPL attaches to its own JVM to stop a busy evaluation. This way reaches REPL_COMMAND's too.
export JAVA_TOOL_OPTIONS+=" -Djdk.attach.allowAttachSelf"
link_caches
if [[ ${HTTPS_PROXY:-} == http://sandbox-gateway:* ]]; then use_gateway; fi
/opt/sandbox/aws-setup.sh

if [[ -n $REPL_COMMAND ]]; then
	exec bash -c "$REPL_COMMAND"
elif [[ -f project.clj && ! -f deps.edn ]]; then
	start_lein
else
	start_deps
fi
