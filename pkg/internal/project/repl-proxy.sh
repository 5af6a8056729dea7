#!/bin/bash
# Starts the Clojure template's repl behind a company's proxy. Neither the JVM nor Maven reads the proxy variables.
set -euo pipefail

# as_xml TEXT turns the escapes of a URL into those of XML.
as_xml() {
	local plain=${1//&/%26}
	printf '%b' "${plain//%/\\x}" | sed 's/&/\&amp;/g; s/</\&lt;/g'
}

direct=${NO_PROXY//,/|}
direct=${direct//|./|*.}
direct=${direct/#./*.}
JAVA_TOOL_OPTIONS+=" -Dhttp.nonProxyHosts=$direct"
mkdir -p "$HOME/.m2" /cache/m2/repository
ln -sfn /cache/m2/repository "$HOME/.m2/repository"
{
	echo '<settings><proxies>'
	for scheme in http https; do
		variable=${scheme^^}_PROXY
		[[ ${!variable:-} =~ ^http://(([^:]*):(.*)@)?(.+):([0-9]+)/?$ ]] || continue
		user=${BASH_REMATCH[2]} password=${BASH_REMATCH[3]} host=${BASH_REMATCH[4]} port=${BASH_REMATCH[5]}
		# The JVM prints these options, so they must not hold the password.
		JAVA_TOOL_OPTIONS+=" -D$scheme.proxyHost=$host -D$scheme.proxyPort=$port"
		echo "<proxy><id>$scheme</id><protocol>$scheme</protocol><host>$host</host><port>$port</port>"
		[[ -z $user ]] || echo "<username>$(as_xml "$user")</username><password>$(as_xml "$password")</password>"
		echo "<nonProxyHosts>$direct</nonProxyHosts></proxy>"
	done
	echo '</proxies></settings>'
} >"$HOME/.m2/settings.xml"
exec /opt/sandbox/start.sh
